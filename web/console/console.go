// Package console is the operators' web console: pages that are rendered on the
// server, and work without their one script.
package console

import (
	"net/http"

	"parley/admin"
	"parley/store"
)

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; frame-ancestors 'none'; base-uri 'none'"

// page is what one path shows, and what its forms can do.
type page struct {
	// role is needed to see it. With none, nobody need sign in.
	role store.Role
	show func(*visit) error
	// actions are posted to the page's own path, and named by the field "do".
	actions map[string]action
}

// action returns a notice for the page that follows. After an error, or if it calls
// stay, its own page is shown with what was posted.
type action struct {
	role store.Role
	do   func(*visit) (notice string, err error)
}

func pages() map[string]page {
	const anyone, reviewer, admin = "", store.Reviewer, store.Admin
	type actions = map[string]action
	decide, retry := action{reviewer, (*visit).decide}, action{reviewer, (*visit).retry}
	return map[string]page{
		"/signin":              {anyone, (*visit).signInPage, actions{"signin": {anyone, (*visit).signIn}}},
		"/link/{secret}":       {anyone, (*visit).followLink, nil},
		"/invitation/{secret}": {anyone, (*visit).invitationPage, actions{"accept": {anyone, (*visit).acceptInvitation}}},
		"/account": {reviewer, (*visit).accountPage, actions{
			"password": {reviewer, (*visit).changePassword}, "signout": {reviewer, (*visit).signOut},
		}},
		"/operators": {admin, (*visit).operatorsPage, actions{
			"add": {admin, (*visit).addOperator}, "role": {admin, (*visit).setRole}, "invite": {admin, (*visit).invite}, "remove": {admin, (*visit).removeOperator},
		}},

		"/{$}": {reviewer, (*visit).overviewPage, nil},
		"/playground": {reviewer, (*visit).playgroundPage, actions{
			"say": {reviewer, (*visit).play}, "new": {reviewer, (*visit).newChat},
			"save": {reviewer, (*visit).saveInput}, "forget": {reviewer, (*visit).forgetInput},
		}},
		"/inbox": {reviewer, (*visit).inboxPage, nil},
		"/inbox/{thread}": {reviewer, (*visit).threadPage, actions{
			"say": {reviewer, (*visit).intervene}, "takeover": {reviewer, (*visit).intervene}, "handback": {reviewer, (*visit).intervene},
			"approve": decide, "reject": decide, "retry": retry,
		}},
		"/inbox/{thread}/test": {reviewer, (*visit).downloadTest, nil},
		"/attachments/{file}":  {reviewer, (*visit).downloadFile, nil},
		"/todo":                {reviewer, (*visit).toDoPage, actions{"approve": decide, "reject": decide, "retry": retry}},
		"/cases":               {reviewer, (*visit).casesPage, actions{"close": {reviewer, (*visit).closeCase}}},
		"/why":                 {reviewer, (*visit).whyPage, actions{"retry": retry}},

		"/people": {reviewer, (*visit).peoplePage, nil},
		"/people/{person}": {reviewer, (*visit).personPage, actions{
			"remember": {reviewer, (*visit).saveMemory}, "pin": {reviewer, (*visit).pinMemory}, "unpin": {reviewer, (*visit).pinMemory},
			"forget": {reviewer, (*visit).deleteMemory}, "link": {admin, (*visit).link}, "unlink": {admin, (*visit).unlink},
			"optout": {reviewer, (*visit).setOptOut}, "optin": {admin, (*visit).setOptOut},
			"preferences": {admin, (*visit).changePreferences}, "erase": {admin, (*visit).erase},
		}},
		"/people/{person}/export": {admin, (*visit).export, nil},

		"/agents": {admin, (*visit).agentsPage, actions{"add": {admin, (*visit).addAgent}}},
		"/agents/{agent}": {admin, (*visit).agentPage, actions{
			"prompt": onAgent((*visit).savePrompt), "improve": onAgent((*visit).improvePrompt), "try": onAgent((*visit).tryPrompt),
			"equip": onAgent((*visit).equip), "upload": onAgent((*visit).upload), "unload": onAgent((*visit).removeUpload),
			"grant": onAgent((*visit).grant), "revoke": onAgent((*visit).grant), "remove": onAgent((*visit).removeAgent),
		}},
		"/tools/{tool}":         {admin, (*visit).serverPage, actions{"enable": {admin, (*visit).enableTools}}},
		"/workflows/{workflow}": {admin, (*visit).workflowPage, actions{"try": {admin, (*visit).tryWorkflow}}},
		"/channels":             {admin, (*visit).channelsPage, nil},
		"/channels/new/{type}":  {admin, (*visit).channelPage, actions{"save": {admin, (*visit).saveChannel}}},
		"/channels/{channel}": {admin, (*visit).channelPage, actions{
			"save": {admin, (*visit).saveChannel}, "check": {admin, (*visit).checkChannel}, "remove": {admin, (*visit).removeChannel},
		}},
		"/": {anyone, func(*visit) error { return errNoPage }, nil},
	}
}

// New returns the console of a service.
func New(service *admin.Service) http.Handler {
	views, mux := newViews(), http.NewServeMux()
	mux.HandleFunc("GET /static/{file}", views.serveStatic)
	for path, p := range pages() {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{node: service.Node(), views: views, w: w, r: r, ctx: r.Context(), db: service.Store.Read(r.Context())}
			if err := v.serve(p); err != nil {
				v.fail(err)
			}
		})
	}
	guarded := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", policy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		guarded.ServeHTTP(w, r)
	})
}
