package api

import (
	"encoding/json"
	"slices"

	"parley/gateway"
	"parley/people"
)

// routes is the table of calls under /v1, from which the mux and the OpenAPI document are built.
func routes() []route {
	return slices.Concat(runRoutes(), threadRoutes(), peopleRoutes(), staffRoutes(), caseRoutes(), setupRoutes())
}

func runRoutes() []route {
	result, run := jsonOf[gateway.Result](), jsonOf[WorkflowRun]()
	ran := answers{200: run, 429: run, 502: run, 504: run}
	input := query("input", "object", "The members of the input, each as a parameter of its own")
	return []route{
		{
			method: "POST", path: "/v1/run", name: "run", handle: api.run,
			summary:    "Run a turn. A stream has the events delta, reset, and result or error; a webhookUrl is posted the Result",
			parameters: []parameter{idempotencyKey()},
			request:    jsonOf[gateway.RunRequest](), answers: answers{200: result.or(media(eventStream)), 202: result, 429: result, 502: result, 504: result}, refusals: []int{422},
		},
		{
			method: "POST", path: "/v1/send", name: "send", handle: api.send,
			summary:    "Send someone a message",
			parameters: []parameter{idempotencyKey()},
			request:    jsonOf[gateway.SendRequest](), answers: answers{202: jsonOf[Queued]()}, refusals: []int{409, 422},
		},
		{
			method: "GET", path: "/v1/workflows/{name}/run", name: "runWorkflowByQuery", handle: api.runWorkflow,
			summary:    "Run a workflow on a query",
			parameters: []parameter{input, idempotencyKey()},
			answers:    ran, refusals: []int{404, 422},
		},
		{
			method: "POST", path: "/v1/workflows/{name}/run", name: "runWorkflow", handle: api.runWorkflow,
			summary:    "Run a workflow on a body, laid over any query",
			parameters: []parameter{input, idempotencyKey()},
			request:    jsonOf[map[string]json.RawMessage](), optional: true, answers: ran, refusals: []int{404, 422},
		},
		{
			method: "POST", path: "/v1/workflows/{name}/trial", name: "tryWorkflow", handle: api.tryWorkflow,
			summary: "Show the route that a workflow would take, and send and change nothing",
			request: jsonOf[gateway.TrialRequest](), answers: answers{200: run}, refusals: []int{404},
		},
	}
}

func threadRoutes() []route {
	return []route{
		{
			method: "GET", path: "/v1/threads", name: "listThreads", handle: api.listThreads,
			summary: "List threads, the most recently active first",
			parameters: []parameter{
				query("user", "string", "Only those of this user or room"),
				query("waiting", "boolean", "Only those that staff have, or that wait for them"),
				limitParameter("How many at most: 50 unless given"),
			},
			answers: answers{200: jsonOf[Threads]()},
		},
		{
			method: "GET", path: "/v1/threads/{id}/messages", name: "listMessages", handle: api.listMessages,
			summary:    "Read a thread's history",
			parameters: []parameter{limitParameter("How many of the newest: 1000 unless given"), sortParameter(), query("compiled", "boolean", "Answer with one text")},
			answers:    answers{200: jsonOf[Messages]().or(jsonOf[Compiled]())}, refusals: []int{404},
		},
		{
			method: "GET", path: "/v1/threads/{id}/test", name: "recordThread", handle: api.recordThread,
			summary: "Make a conversation test of a thread",
			answers: answers{200: media("application/yaml")}, refusals: []int{404, 409},
		},
		{
			method: "GET", path: "/v1/turns/{id}", name: "getTurn", handle: api.getTurn,
			summary: "Read a turn's execution log and usage",
			answers: answers{200: jsonOf[Turn]()}, refusals: []int{404},
		},
		{
			method: "GET", path: "/v1/users/{userId}/inbox", name: "listInbox", handle: api.listInbox,
			summary:    "List a sender's newest messages, and what became of each",
			parameters: []parameter{limitParameter("How many at most: 50 unless given")},
			answers:    answers{200: jsonOf[Inbox]()},
		},
		{
			method: "GET", path: "/v1/inbox/{id}/original", name: "getOriginal", handle: api.getOriginal,
			summary: "Download a mail as it arrived",
			answers: answers{200: media("*/*")}, refusals: []int{404},
		},
		{
			method: "GET", path: "/v1/files/{fileId}", name: "getFile", handle: api.getFile,
			summary: "Download a file",
			answers: answers{200: media("*/*")}, refusals: []int{404},
		},
		{
			method: "POST", path: "/v1/sends/{id}/retry", name: "retrySend", handle: api.resend,
			summary: "Try a failed, blocked or uncertain send again",
			answers: answers{202: jsonOf[Delivery]()}, refusals: []int{404, 409},
		},
	}
}

func peopleRoutes() []route {
	person := answers{200: jsonOf[Person]()}
	return []route{
		{
			method: "GET", path: "/v1/users/{userId}", name: "getPerson", handle: onPerson(nil),
			summary: "Show a person's ids, preferences and reminders",
			answers: person,
		},
		{
			method: "DELETE", path: "/v1/users/{userId}", name: "erasePerson", handle: api.erase,
			summary:    "Erase all that is held on a person",
			parameters: []parameter{query("compact", "boolean", "false leaves the database's files uncompacted")},
			answers:    answers{200: jsonOf[Erased]()},
		},
		{
			method: "GET", path: "/v1/users/{userId}/export", name: "exportPerson", handle: api.export,
			summary: "Export all that is held on a person",
			answers: answers{200: jsonOf[Export]()},
		},
		{
			method: "POST", path: "/v1/users/{userId}/links", name: "link", handle: onPerson(api.link),
			summary: "Make two ids one person",
			request: jsonOf[Link](), answers: person, refusals: []int{409},
		},
		{
			method: "DELETE", path: "/v1/users/{userId}/links", name: "unlink", handle: onPerson(api.unlink),
			summary: "Part an id from those linked to it",
			answers: person,
		},
		{
			method: "POST", path: "/v1/users/{userId}/preferences", name: "changePreferences", handle: onPerson(api.changePreferences),
			summary: "Change how and when a person may be contacted",
			request: jsonOf[people.Change](), answers: person,
		},
		{
			method: "PUT", path: "/v1/users/{userId}/opt-outs/{channel}", name: "optOut", handle: onPerson(api.setOptOut),
			summary: "Record an opt-out, as after STOP",
			answers: person,
		},
		{
			method: "DELETE", path: "/v1/users/{userId}/opt-outs/{channel}", name: "optIn", handle: onPerson(api.setOptOut),
			summary: "Lift an opt-out, as after START",
			answers: person,
		},
		{
			method: "GET", path: "/v1/users/{userId}/memories", name: "listMemories", handle: api.listMemories,
			summary:    "List the memories of a user, room or group, oldest first",
			parameters: []parameter{query("compiled", "boolean", "Answer with one text")},
			answers:    answers{200: jsonOf[Memories]().or(jsonOf[Compiled]())},
		},
		{
			method: "POST", path: "/v1/users/{userId}/memories", name: "saveMemory", handle: api.saveMemory,
			summary: "Add a memory, or with sortField change one",
			request: jsonOf[Memory](), answers: answers{200: jsonOf[Memory]()}, refusals: []int{404},
		},
		{
			method: "DELETE", path: "/v1/users/{userId}/memories", name: "clearMemories", handle: api.clearMemories,
			summary: "Delete all of a user's memories",
			answers: answers{204: nil},
		},
		{
			method: "DELETE", path: "/v1/users/{userId}/memories/{sortField}", name: "deleteMemory", handle: api.deleteMemory,
			summary: "Delete a memory",
			answers: answers{204: nil}, refusals: []int{404},
		},
	}
}
