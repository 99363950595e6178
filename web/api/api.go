// Package api is the HTTP API under /v1, as docs/api.md describes it. Its
// exported types are the bodies of its answers.
package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"parley/admin"
	"parley/gateway"
)

type api struct{ *admin.Node }

// New returns the API of a service.
func New(service *admin.Service) http.Handler {
	mux := http.NewServeMux()
	for path, handlers := range map[string]methods{
		"/v1/run":                               {"POST": api.run},
		"/v1/send":                              {"POST": api.send},
		"/v1/users/{user}":                      {"GET": onPerson(nil), "DELETE": api.erase},
		"/v1/users/{user}/export":               {"GET": api.export},
		"/v1/users/{user}/links":                {"POST": onPerson(api.link), "DELETE": onPerson(api.unlink)},
		"/v1/users/{user}/preferences":          {"POST": onPerson(api.changePreferences)},
		"/v1/users/{user}/opt-outs/{channel}":   {"PUT": onPerson(api.setOptOut), "DELETE": onPerson(api.setOptOut)},
		"/v1/threads":                           {"GET": api.listThreads},
		"/v1/threads/{id}/messages":             {"GET": api.listMessages, "POST": intervene(gateway.Say)},
		"/v1/threads/{id}/takeover":             {"POST": intervene(gateway.TakeOver)},
		"/v1/threads/{id}/handback":             {"POST": intervene(gateway.HandBack)},
		"/v1/threads/{id}/test":                 {"GET": api.recordThread},
		"/v1/token/rotate":                      {"POST": api.rotateToken},
		"/v1/operators":                         {"GET": api.listOperators},
		"/v1/operators/{name}":                  {"PUT": api.saveOperator, "DELETE": api.removeOperator},
		"/v1/sign-in-links":                     {"POST": api.signInLink},
		"/v1/proposals":                         {"GET": api.listProposals},
		"/v1/proposals/{id}":                    {"GET": api.getProposal},
		"/v1/proposals/{id}/approve":            {"POST": decide(true)},
		"/v1/proposals/{id}/reject":             {"POST": decide(false)},
		"/v1/trust":                             {"GET": api.listTrust},
		"/v1/trust/{agent}/{topic}":             {"PUT": api.grant, "DELETE": api.grant},
		"/v1/workflows/{name}/run":              {"GET": api.runWorkflow, "POST": api.runWorkflow},
		"/v1/workflows/{name}/trial":            {"POST": api.tryWorkflow},
		"/v1/cases":                             {"GET": api.listCases},
		"/v1/cases/{id}":                        {"GET": api.getCase},
		"/v1/cases/{id}/close":                  {"POST": api.closeCase},
		"/v1/users/{user}/cases":                {"POST": api.openCase},
		"/v1/files/{id}":                        {"GET": api.getFile},
		"/v1/turns/{id}":                        {"GET": api.getTurn},
		"/v1/sends/{id}/retry":                  {"POST": api.resend},
		"/v1/channels":                          {"GET": api.listChannels},
		"/v1/users/{user}/inbox":                {"GET": api.listInbox},
		"/v1/users/{user}/memories":             {"GET": api.listMemories, "POST": api.saveMemory, "DELETE": api.clearMemories},
		"/v1/users/{user}/memories/{sortField}": {"DELETE": api.deleteMemory},
		"/v1/inbox/{id}/original":               {"GET": api.getOriginal},
		"/v1/agents/{agent}/knowledge":          {"GET": api.knowledgeStatus},
		"/v1/agents/{agent}/knowledge/{name}":   {"PUT": api.uploadKnowledge, "DELETE": api.removeKnowledge},
	} {
		mux.Handle(path, serve(service, handlers.dispatch))
	}
	mux.Handle("/", serve(service, func(api, http.ResponseWriter, *http.Request) error {
		return refusal{http.StatusNotFound, "the API has no such call"}
	}))
	return mux
}

// handler answers a request, or returns the error to answer with.
type handler func(a api, w http.ResponseWriter, r *http.Request) error

// methods are the handlers of one path.
type methods map[string]handler

func (m methods) dispatch(a api, w http.ResponseWriter, r *http.Request) error {
	if handle, ok := m[r.Method]; ok {
		return handle(a, w, r)
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	w.Header().Set("Allow", allowed)
	return refusal{http.StatusMethodNotAllowed, "this call takes " + allowed}
}

// serve puts the check of the token before a handler.
func serve(service *admin.Service, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a := api{service.Node()}
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !a.Admits(r.Context(), token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			a.fail(w, r, refusal{http.StatusUnauthorized, `send the API token as "Authorization: Bearer <token>"`})
		} else if err := handle(a, w, r); err != nil {
			a.fail(w, r, err)
		}
	}
}
