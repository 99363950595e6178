package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"parley/channels/channeltest"
	"parley/channels/telegram/telegramtest"
	"parley/people"
	"parley/web/api"
)

func TestAgentInheritsNothingFromOneOfItsName(t *testing.T) {
	d := newDesk(t, nil, "{id: answer, use: agent.reply, agent: helper}")
	d.start()
	admin, without := d.operator("owner", "admin"), d.read("parley.yaml")
	add := func(name, prompt string) int {
		return admin.post("/agents", "add", "name", name, "prompt", prompt).status
	}
	endow := func(name string) {
		equal(t, "a grant", admin.post("/agents/"+name, "grant", "topic", "general").status, http.StatusSeeOther)
		d.write("prices.md", "A bell costs nine euros.")
		d.run("knowledge", "add", "--agent", name, "prices.md")
	}
	holdings := func(name string) []bool {
		page := admin.get("/agents/" + name).body
		return []bool{strings.Contains(page, ">granted<"), strings.Contains(page, "prices.md")}
	}
	reloadWith := func(config string, status int) {
		d.write("parley.yaml", config)
		d.eventually("the file was in force", func() bool { return admin.get("/agents/sales").status == status })
	}
	endow("helper")
	equal(t, "adding", add("sales", "You sell."), http.StatusSeeOther)
	with := d.read("parley.yaml")

	endow("sales")
	equal(t, "removing", admin.post("/agents/sales", "remove").status, http.StatusSeeOther)
	reloadWith(with, http.StatusOK)
	equal(t, "after removal in the console", holdings("sales"), []bool{false, false})

	endow("sales")
	reloadWith(without, http.StatusNotFound)
	equal(t, "adding with no prompt", add("sales", ""), http.StatusUnprocessableEntity)
	reloadWith(with, http.StatusOK)
	equal(t, "after removal in the file", holdings("sales"), []bool{true, true})
	reloadWith(without, http.StatusNotFound)
	equal(t, "adding", add("sales", "You rent."), http.StatusSeeOther)
	equal(t, "after creation in the console", holdings("sales"), []bool{false, false})

	equal(t, "adding one that is there", add("helper", "You sell."), http.StatusUnprocessableEntity)
	equal(t, "removing one that is needed", admin.post("/agents/helper", "remove").status, http.StatusUnprocessableEntity)
	equal(t, "the other agent's", holdings("helper"), []bool{true, true})
}

func TestOnlyAnAdminRehearsesToolsAsAPerson(t *testing.T) {
	var calls channeltest.Queue[string]
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(r.URL.Path + " " + r.Header.Get("X-Parley-User"))
		fmt.Fprint(w, "owes 70 euros")
	}))
	defer shop.Close()
	s, _ := newChatSite(t, obedient)
	s.agent = "tools: [balance, refund], sources: [{tool: profile}]"
	s.top = fmt.Sprintf(`tools:
  balance: {type: http, description: Look up, url: %s/balance, read_only: true, as_user: true}
  profile: {type: http, description: Look up, url: %[1]s/profile, read_only: true, as_user: true}
  refund: {type: http, description: Pay, url: %[1]s/refund, approval: true, as_user: true}
workflows: {desk: {trigger: message, steps: [{id: look, use: tool.call, tool: balance}]}}`, shop.URL)
	s.start()
	say := func(c client, answerer string) string {
		c.post("/playground", "say", "answerer", answerer, "channel", "tg", "person", "telegram:5", "text", "call balance {}\ncall refund {}")
		return c.get("/playground").body
	}
	const why = "It acts as the person"
	reviewer := s.operator("desk", "reviewer")
	contains(t, say(reviewer, "workflow:desk"), why)
	contains(t, say(reviewer, "helper"), why, "which staff would have to approve")
	equal(t, "a reviewer's trial", reviewer.post("/workflows/desk", "try", "text", "hi").status, http.StatusForbidden)
	equal(t, "calls for a reviewer", calls.All(), nil)

	s.run("operators", "set", "desk", "admin")
	page := say(s.operator("desk", "admin"), "helper")
	contains(t, page, "owes 70 euros")
	lacks(t, page, why)
	equal(t, "calls for an admin", calls.All(), []string{"/profile telegram:5", "/balance telegram:5"})
}

func TestQuietHoursAndZoneGoBackToTheDefault(t *testing.T) {
	s := newSite(t, nil)
	s.top = "links: [[ana, bea]]"
	s.start()
	admin := s.operator("owner", "admin")
	want := func(what, quiet, zone string) {
		t.Helper()
		equal(t, what, call[api.Person](s, 200, "GET", "/v1/users/bea", "").Preferences, people.Preferences{Never: []string{}, QuietHours: quiet, TimeZone: zone})
	}
	choose := func() {
		call[api.Person](s, 200, "POST", "/v1/users/ana/preferences", `{"quietHours": "22:00-08:00", "timeZone": "Asia/Tokyo"}`)
	}
	choose()
	admin.post("/people/ana", "preferences", "quiet", "", "was-quiet", "", "zone", "", "was-zone", "")
	want("after a form from before their choice", "22:00-08:00", "Asia/Tokyo")
	admin.post("/people/ana", "preferences", "quiet", "", "was-quiet", "22:00-08:00", "zone", "Asia/Tokyo", "was-zone", "Asia/Tokyo")
	want("in the console", "", "Asia/Tokyo")
	choose()
	call[api.Person](s, 200, "POST", "/v1/users/ana/preferences", `{"timeZone": "default"}`)
	want("in the API", "22:00-08:00", "")
	s.run("people", "set", "ana", "--quiet-hours", "default", "--time-zone", "Europe/Oslo")
	want("in the terminal", "", "Europe/Oslo")
}

func TestReplacedSecretChangesForOneChannel(t *testing.T) {
	for name, channels := range map[string]string{
		"named twice":    "  a: {%[1]s, token: '${SHARED}'}\n  b: {%[1]s, token: '${SHARED}'}\n",
		"a value":        "  a: {%[1]s, token: &token '${SHARED}'}\n  b: {%[1]s, token: *token}\n",
		"a merged block": "  a: &a {%s, token: '${SHARED}'}\n  b:\n    <<: *a\n",
	} {
		for edited, other := range map[string]string{"a": "b", "b": "a"} {
			t.Run(name+" "+edited, func(t *testing.T) {
				const replacement = "654321:another-token-of-the-usual-length-0"
				s, tg := newSite(t, nil), telegramtest.New(t)
				s.configure()
				s.write(".env", s.read(".env")+"SHARED="+telegramtest.Token+"\n")
				s.write("parley.yaml", s.read("parley.yaml")+fmt.Sprintf(channels, "type: telegram, allow: '*', api_url: '"+tg.URL+"'"))
				s.launch()
				admin := s.operator("owner", "admin")
				equal(t, "status", admin.post("/channels/"+edited, "save", "key.token", replacement).status, http.StatusSeeOther)
				contains(t, s.read(".env"), telegramtest.Token, replacement)
				contains(t, admin.post("/channels/"+other, "check").body, "The connection works.")
				lacks(t, admin.post("/channels/"+edited, "check").body, "The connection works.")
			})
		}
	}
}

func TestEditsOutlastTheButtonsOfOtherForms(t *testing.T) {
	d := newDesk(t, nil, proposing)
	d.start()
	for n := range 3 {
		d.tg.Write(n, "Where is my bell?")
	}
	drafts := d.pending(3)
	b := d.console()
	draft := func(n int, part string) string { return "#proposal-" + drafts[n].ID + " " + part }
	value := func(selector string) string {
		return evaluate[string](b, "document.querySelector("+jsString(selector)+").value")
	}
	b.open("/todo")
	b.fill(draft(2, "textarea"), "It ships on Monday.")
	b.follow(draft(0, "[value=reject]"))
	b.follow(draft(1, "[value=reject]"))
	b.follow(draft(2, "[value=approve]"))
	equal(t, "reply", d.tg.Sent().Next(t).Text, "It ships on Monday.")

	// What was refused is unsaved too, and what was saved is not carried on.
	b.open("/people/x")
	b.fill("[name=zone]", "Europe/Olso")
	b.press("preferences")
	b.fill("input[name=text]", "likes plums")
	b.press("remember")
	equal(t, "the fields", []string{value("[name=zone]"), value("input[name=text]")}, []string{"Europe/Olso", ""})
	b.fill(".memory textarea", "likes pears")
	b.press("pin")
	b.press("remember")
	equal(t, "memories", d.memories("x"), []string{"likes pears"})

	// A kept edit is still checked against the prompt that it began from.
	b.open("/agents/helper")
	b.fill("[name=prompt]", "You sing.")
	equal(t, "another's change", d.operator("owner", "admin").post("/agents/helper", "prompt", "was", "You help.", "prompt", "You dance.").status, http.StatusSeeOther)
	b.press("grant")
	equal(t, "the prompt", value("[name=prompt]"), "You sing.")
	b.press("prompt")
	contains(t, b.text("[role=alert]"), "Someone has changed the prompt")

	// A secret is not kept, so the operator is asked first.
	b.open("/channels/tg")
	b.fill(`[name="key.token"]`, "typed-secret")
	b.do(chromedp.Evaluate[chromedp.Void](`confirm = (question) => { document.title = question }`), chromedp.Click(chromedp.CSS("[value=check]")))
	contains(t, evaluate[string](b, "document.title"), "will be lost")
	b.do(chromedp.Evaluate[chromedp.Void](`confirm = () => true`))
	b.press("check")
	equal(t, "the secret", value(`[name="key.token"]`), "")
	equal(t, "what the browser stores", evaluate[int](b, "sessionStorage.length"), 0)
}
