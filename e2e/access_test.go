package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"parley/admin/access"
	"parley/channels/telegram/telegramtest"
)

// client uses the console without a browser, and follows no redirect.
type client struct {
	*site
	http *http.Client
}

func (s *site) client() client {
	jar, _ := cookiejar.New(nil)
	return client{s, &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
}

// operator returns a client that is signed in as a new operator.
func (s *site) operator(name, role string) client {
	s.run("operators", "set", name, role)
	c := s.client()
	c.get(regexp.MustCompile(`/link/\w+`).FindString(s.run("console", name)))
	return c
}

type loaded struct {
	status int
	header http.Header
	body   string
}

func (c client) load(method, path string, form url.Values, headers ...string) loaded {
	c.t.Helper()
	req, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(form.Encode()))
	equal(c.t, "request", err, nil)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := c.http.Do(req)
	if err != nil {
		c.t.Fatal(err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return loaded{resp.StatusCode, resp.Header, string(body)}
}

func (c client) get(path string) loaded { c.t.Helper(); return c.load("GET", path, nil) }

// form returns the fields of an action, with the session's token.
func (c client) form(action string, fields ...string) url.Values {
	form := url.Values{"do": {action}}
	if token := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(c.get("/account").body); token != nil {
		form.Set("csrf", token[1])
	}
	for i := 0; i < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	return form
}

func (c client) post(path, action string, fields ...string) loaded {
	c.t.Helper()
	return c.load("POST", path, c.form(action, fields...))
}

var (
	reviewersPages = []string{"/", "/playground", "/inbox", "/todo", "/cases", "/why", "/people", "/people/x", "/account"}
	adminsPages    = []string{"/agents", "/agents/helper", "/channels", "/channels/tg", "/channels/new/slack", "/operators", "/people/x/export"}
)

func TestConsoleIsClosedToStrangersAndInPartToReviewers(t *testing.T) {
	s, _ := newChatSite(t, nil)
	s.start()
	stranger, reviewer, admin := s.client(), s.operator("desk", "reviewer"), s.operator("owner", "admin")
	for i, path := range append(reviewersPages, adminsPages...) {
		want := http.StatusOK
		if i >= len(reviewersPages) {
			want = http.StatusForbidden
		}
		equal(t, path, []int{stranger.get(path).status, reviewer.get(path).status, admin.get(path).status}, []int{http.StatusSeeOther, want, http.StatusOK})
	}
	equal(t, "a stranger's download", stranger.get("/attachments/x").status, http.StatusSeeOther)
	stranger.post("/people/x", "remember", "text", "planted")
	equal(t, "a reviewer's erasure", reviewer.post("/people/x", "erase", "confirm", "x").status, http.StatusForbidden)
	equal(t, "the API with a session", admin.get("/v1/threads").status, http.StatusUnauthorized)

	equal(t, "with no token", admin.load("POST", "/people/x", url.Values{"do": {"remember"}, "text": {"planted"}}).status, http.StatusForbidden)
	equal(t, "with another's token", admin.load("POST", "/people/x", reviewer.form("remember", "text", "planted")).status, http.StatusForbidden)
	equal(t, "from another site", admin.load("POST", "/people/x", admin.form("remember", "text", "planted"), "Sec-Fetch-Site", "cross-site").status, http.StatusForbidden)
	reviewer.post("/people/x", "remember", "text", "meant")
	equal(t, "memories", s.memories("x"), []string{"meant"})
	contains(t, stranger.get("/signin").header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")

	s.run("operators", "remove", "desk")
	s.run("operators", "remove", access.FirstAdmin)
	equal(t, "after removal", reviewer.get("/inbox").status, http.StatusSeeOther)
	output, err := s.try("", "operators", "set", "owner", "reviewer")
	equal(t, "demoting the last admin fails", err != nil, true)
	contains(t, output, "at least one admin")
}

func TestSignInIsLimitedAndItsCookieIsGuarded(t *testing.T) {
	s := newSite(t, nil)
	s.start()
	first, second := s.operator("owner", "admin"), s.operator("owner", "admin")
	first.post("/account", "password", "password", password)
	equal(t, "other sessions after a new password", second.get("/").status, http.StatusSeeOther)
	equal(t, "a change without the current one", first.post("/account", "password", "password", "another password").status, http.StatusBadRequest)

	signIn := func(password string) loaded {
		form := url.Values{"do": {"signin"}, "name": {"owner"}, "password": {password}}
		return s.client().load("POST", "/signin?next=//example.com", form, "X-Forwarded-Proto", "https")
	}
	admitted := signIn(password)
	contains(t, admitted.header.Get("Set-Cookie"), "HttpOnly", "Secure", "SameSite=Lax")
	equal(t, "leaves the console", strings.HasPrefix(admitted.header.Get("Location"), "//"), false)
	for range 7 {
		equal(t, "a wrong password", signIn("a wrong guess").status, http.StatusBadRequest)
	}
	equal(t, "the right one, too late", signIn(password).status, http.StatusTooManyRequests)
	equal(t, "by a link", s.operator("owner", "admin").get("/").status, http.StatusOK)
	s.stop()
	lacks(t, s.read("parley.db"), password)
}

func TestFormsAreOffWhileTheConfigIsReadOnly(t *testing.T) {
	s := newSite(t, nil)
	s.start()
	admin, before := s.operator("owner", "admin"), s.read("parley.yaml")
	equal(t, "chmod", os.Chmod(s.dir+"/parley.yaml", 0o400), nil)
	contains(t, admin.get("/agents").body, "read-only here", "disabled")
	contains(t, admin.post("/agents", "add", "name", "sales", "prompt", "You sell.").body, "read-only here")
	equal(t, "the config", s.read("parley.yaml"), before)
}

func TestStarterBecomesAFileOnItsFirstChange(t *testing.T) {
	s := newSite(t, nil)
	s.launch()
	admin := s.operator("owner", "admin")
	contains(t, admin.get("/playground").body, "OPENAI_API_KEY")
	equal(t, "status", admin.post("/agents", "add", "name", "sales", "prompt", "You sell.").status, http.StatusSeeOther)
	admin.post("/playground", "new", "answerer", "sales")
	contains(t, admin.get("/playground").body, "give its model a <code>provider</code>")
	contains(t, s.read("parley.yaml"), "assistant:", "sales:", "You sell.")
	contains(t, admin.post("/agents/sales", "prompt", "was", "You buy.", "prompt", "You rent.").body, "Someone has changed the prompt")
	s.run("check", "--offline")
}

func TestChannelFormKeepsSecretsAndOthersChanges(t *testing.T) {
	s, tg := newChatSite(t, nil)
	s.start()
	admin := s.operator("owner", "admin")
	opened := regexp.MustCompile(`name="version" value="(\w+)"`).FindStringSubmatch(admin.get("/channels/tg").body)[1]
	contains(t, admin.post("/channels/tg", "save", "allow", "@x", "key.token", telegramtest.Token).body, "Enter it again")

	equal(t, "status", admin.post("/channels/tg", "save", "version", opened, "allow", "telegram:5").status, http.StatusSeeOther)
	contains(t, admin.post("/channels/tg", "save", "version", opened, "allow", "*").body, "Someone has changed the channel")
	contains(t, s.read("parley.yaml"), "telegram:5")

	// The allow list is at fault too, so that nothing could be saved with the provider's own URL.
	contains(t, admin.post("/channels/tg", "save", "key.api_url", "", "allow", "@x").body, "enter token again")

	guarded := strings.Replace(tg.URL, "://", "://proxy:open-sesame@", 1)
	equal(t, "status", admin.post("/channels/tg", "save", "key.api_url", guarded, "key.token", telegramtest.Token).status, http.StatusSeeOther)
	contains(t, s.read(".env"), guarded)
	lacks(t, s.read("parley.yaml"), "open-sesame")
	s.write("parley.yaml", strings.Replace(s.read("parley.yaml"), "${TG_API_URL}", guarded, 1))
	page := admin.get("/channels/tg").body
	contains(t, page, `name="clear.api_url"`)
	lacks(t, page, "open-sesame")
}

func TestPagesWorkWhileTheConfigIsBroken(t *testing.T) {
	s, _ := newChatSite(t, nil)
	s.start()
	admin, good := s.operator("owner", "admin"), s.read("parley.yaml")
	s.write("parley.yaml", good+"\nbroken: [")
	contains(t, admin.get("/agents/helper").body, "You help.", "The config cannot be read")
	contains(t, admin.post("/channels/tg", "check").body, "The connection works.", "The config cannot be read")

	template, err := os.ReadFile("../examples/template/workshop.xml")
	equal(t, "the example", err, nil)
	s.write("parley.yaml", strings.Replace(good, "You help.", strconv.Quote(string(template)), 1)+"\nunknown: 1")
	page := admin.get("/agents/helper").body
	contains(t, page, "You help.")
	lacks(t, page, "example-shop-key")
}

func TestTriedPromptIsTheOneThatWouldBeSavedAndIsKept(t *testing.T) {
	s, _ := newChatSite(t, nil)
	s.agent, s.env = `prompt: "You work at ${SHOP}."`, []string{"SHOP=Spokes"}
	s.start()
	admin, typed := s.operator("owner", "admin"), "You sing at ${SHOP} of ${MODEL_KEY}."
	admin.post("/agents/helper", "try", "prompt", typed)
	admin.post("/playground", "say", "answerer", "helper", "channel", "tg", "text", "hi")
	contains(t, s.lastRequest().System, "You sing at Spokes of ${MODEL_KEY}.")
	contains(t, admin.get("/playground").body, "/agents/helper?tried=1")
	contains(t, admin.get("/agents/helper?tried=1").body, typed+"</textarea>", "<ins>")
	equal(t, "where saving leads", admin.post("/agents/helper?tried=1", "prompt", "was", "You work at ${SHOP}.", "prompt", typed).header.Get("Location"), "/agents/helper")

	saved := admin.post("/playground", "save", "answerer", "helper", "channel", "slack", "text", "keep me")
	contains(t, saved.body, `value="slack" selected`, "keep me</textarea>")
}
