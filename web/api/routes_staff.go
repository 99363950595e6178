package api

import (
	"parley/agent/knowledge"
	"parley/gateway"
)

func staffRoutes() []route {
	act := jsonOf[StaffAct]()
	proposal, intervened, trust := answers{200: jsonOf[Proposal]()}, answers{202: jsonOf[Intervened]()}, answers{200: jsonOf[Trust]()}
	return []route{
		{
			method: "POST", path: "/v1/threads/{id}/messages", name: "say", handle: intervene(gateway.Say),
			summary: "Write in a thread as staff, which pauses the agent there",
			request: act, answers: intervened, refusals: []int{404, 409},
		},
		{
			method: "POST", path: "/v1/threads/{id}/takeover", name: "takeOver", handle: intervene(gateway.TakeOver),
			summary: "Pause the agent in a thread",
			request: act, optional: true, answers: intervened, refusals: []int{404, 409},
		},
		{
			method: "POST", path: "/v1/threads/{id}/handback", name: "handBack", handle: intervene(gateway.HandBack),
			summary: "Give a thread back to the agent",
			request: act, optional: true, answers: intervened, refusals: []int{404, 409},
		},
		{
			method: "GET", path: "/v1/proposals", name: "listProposals", handle: api.listProposals,
			summary:    "List the drafts and actions that wait for a decision",
			parameters: []parameter{query("all", "boolean", "The decided ones too"), limitParameter("How many at most: 1000 unless given")},
			answers:    answers{200: jsonOf[Proposals]()},
		},
		{
			method: "GET", path: "/v1/proposals/{id}", name: "getProposal", handle: api.getProposal,
			summary: "Show a proposal",
			answers: proposal, refusals: []int{404},
		},
		{
			method: "POST", path: "/v1/proposals/{id}/approve", name: "approve", handle: decide(true),
			summary: "Approve a proposal, with text as an edit of it",
			request: act, optional: true, answers: proposal, refusals: []int{404, 409},
		},
		{
			method: "POST", path: "/v1/proposals/{id}/reject", name: "reject", handle: decide(false),
			summary: "Reject a proposal, with text as the reason",
			request: act, optional: true, answers: proposal, refusals: []int{404, 409},
		},
		{
			method: "GET", path: "/v1/trust", name: "listTrust", handle: api.listTrust,
			summary: "Show how each agent's drafts have been decided, by topic",
			answers: trust,
		},
		{
			method: "PUT", path: "/v1/trust/{agent}/{topic}", name: "grant", handle: api.grant,
			summary: "Let an agent send by itself on a topic",
			request: act, optional: true, answers: trust, refusals: []int{404},
		},
		{
			method: "DELETE", path: "/v1/trust/{agent}/{topic}", name: "revoke", handle: api.grant,
			summary: "Take a grant back",
			answers: trust, refusals: []int{400, 404},
		},
	}
}

func caseRoutes() []route {
	return []route{
		{
			method: "GET", path: "/v1/cases", name: "listCases", handle: api.listCases,
			summary:    "List the cases that are not closed",
			parameters: []parameter{limitParameter("How many at most: 1000 unless given")},
			answers:    answers{200: jsonOf[Cases]()},
		},
		{
			method: "GET", path: "/v1/cases/{id}", name: "getCase", handle: api.getCase,
			summary: "Show a case",
			answers: answers{200: jsonOf[Case]()}, refusals: []int{404},
		},
		{
			method: "POST", path: "/v1/users/{userId}/cases", name: "openCase", handle: api.openCase,
			summary: "Open a case for a person",
			request: jsonOf[NewCase](), answers: answers{201: jsonOf[Case]()},
		},
		{
			method: "POST", path: "/v1/cases/{id}/close", name: "closeCase", handle: api.closeCase,
			summary: "Close a case",
			answers: answers{200: jsonOf[Case]()}, refusals: []int{404},
		},
	}
}

func setupRoutes() []route {
	return []route{
		{
			method: "GET", path: "/v1/channels", name: "listChannels", handle: api.listChannels,
			summary: "Show each channel's health",
			answers: answers{200: jsonOf[Channels]()},
		},
		{
			method: "GET", path: "/v1/agents/{agent}/knowledge", name: "listKnowledge", handle: api.knowledgeStatus,
			summary: "List an agent's files, and how far each is indexed",
			answers: answers{200: jsonOf[knowledge.Status]()}, refusals: []int{404},
		},
		{
			method: "PUT", path: "/v1/agents/{agent}/knowledge/{name}", name: "uploadKnowledge", handle: api.uploadKnowledge,
			summary: "Store the body as a file that the agent knows",
			request: media("*/*"), answers: answers{200: jsonOf[knowledge.FileStatus]()}, refusals: []int{404, 409, 415},
		},
		{
			method: "DELETE", path: "/v1/agents/{agent}/knowledge/{name}", name: "removeKnowledge", handle: api.removeKnowledge,
			summary: "Remove an upload",
			answers: answers{204: nil}, refusals: []int{400, 404},
		},
		{
			method: "GET", path: "/v1/operators", name: "listOperators", handle: api.listOperators,
			summary: "List those who can sign in to the console",
			answers: answers{200: jsonOf[Operators]()},
		},
		{
			method: "PUT", path: "/v1/operators/{name}", name: "saveOperator", handle: api.saveOperator,
			summary: "Add an operator, or change their role",
			request: jsonOf[Operator](), answers: answers{200: jsonOf[Operators]()},
		},
		{
			method: "DELETE", path: "/v1/operators/{name}", name: "removeOperator", handle: api.removeOperator,
			summary: "Remove an operator, and sign them out",
			answers: answers{204: nil}, refusals: []int{400, 404},
		},
		{
			method: "POST", path: "/v1/sign-in-links", name: "makeSignInLink", handle: api.signInLink,
			summary: "Make a one-time link to the console",
			request: jsonOf[SignIn](), answers: answers{201: jsonOf[SignInLink]()}, refusals: []int{404},
		},
		{
			method: "POST", path: "/v1/token/rotate", name: "rotateToken", handle: api.rotateToken,
			summary: "Replace the API token, if Parley generated it",
			request: jsonOf[Rotation](), answers: answers{200: jsonOf[Token]()}, refusals: []int{409},
		},
	}
}
