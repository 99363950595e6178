package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"parley/agent/model/modeltest"
	"parley/agent/tools/mcptool/mcptest"
	"parley/channels/channeltest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/store"
	"parley/web/api"
)

const password = "correct horse battery"

func TestBrowserSignsInByLinkThenByPassword(t *testing.T) {
	s := newSite(t, nil)
	s.launch()
	b := s.browser()
	b.open("/inbox")
	mustBeAt(t, b, "/signin")

	b.do(chromedp.Navigate(s.firstLink()))
	mustBeAt(t, b, "/playground")
	b.fill("textarea", "How do I connect Telegram?")
	b.press("say")
	contains(t, b.text(".assistant .bubble"), "BotFather")
	equal(t, "cookies that a script can read", evaluate[string](b, "document.cookie"), "")

	b.open("/account")
	b.fill("[name=password]", password)
	b.press("password")
	b.press("signout")
	b.do(chromedp.Navigate(s.firstLink()))
	contains(t, b.text("main"), "has been used")

	b.open("/inbox")
	b.fill("[name=name]", "Admin")
	b.fill("[name=password]", "not the password")
	b.press("signin")
	contains(t, b.text("[role=alert]"), "wrong")
	b.fill("[name=password]", password)
	b.press("signin")
	mustBeAt(t, b, "/inbox")
	b.leadOn(chromedp.KeyEvent("gt"))
	mustBeAt(t, b, "/todo")

	s.stop()
	s.launch()
	s.stop()
	lacks(t, s.logged(), "/link/")
}

func TestPlaygroundShowsATurnAndTouchesNothingReal(t *testing.T) {
	var calls channeltest.Queue[string]
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(r.URL.Path)
		fmt.Fprint(w, "order 7 has shipped")
	}))
	defer shop.Close()
	s, tg := newChatSite(t, obedient)
	s.agent = "tools: [orders, refund], knowledge: [handbook.md]"
	s.top = fmt.Sprintf("tools:\n  orders: {type: http, description: Look up, url: %s/orders, read_only: true}\n  refund: {type: http, description: Pay, url: %[1]s/refund}", shop.URL)
	s.write("handbook.md", "# Helmets\nA helmet can be returned within thirty days.")
	s.start()
	person := tg.Person(0)
	s.remember(person, "rides a tandem")
	b := s.console()

	b.fill("[name=person]", string(person))
	b.fill("textarea", "Can I return a **helmet**?")
	b.leadOn(chromedp.KeyEvent(kb.Enter))
	equal(t, "bold text in the reply", b.text(".assistant .bubble b"), "helmet")
	contains(t, b.text("#inside"), "rides a tandem", "thirty days", "handbook.md", "You help.", "You are answering on Telegram", "Tokens in")

	b.fill("textarea", "call orders {}\ncall refund {}\n"+`call remember {"text": "owns a unicycle"}`)
	b.press("say")
	contains(t, b.text("#inside"), "order 7 has shipped", "not called", "Remembered.")
	equal(t, "calls that reached the shop", calls.All(), []string{"/orders"})
	b.fill("textarea", "and now?")
	b.press("save")
	b.follow(".rows button[value=say]")
	contains(t, s.lastRequest().Body, "owns a unicycle", "Can I return", "and now?")

	// On a channel that the config lacks, they keep their memories and the reply is split its way.
	b.choose("channel", "twilio")
	b.fill("textarea", strings.Repeat("A long answer. ", 150))
	b.press("say")
	contains(t, s.lastRequest().Body, "rides a tandem", "answering on SMS")
	lacks(t, s.lastRequest().Body, "unicycle", "Can I return")
	equal(t, "parts", strings.Count(b.text(".assistant small"), "segments"), 2)
	b.press("new")
	equal(t, "messages", b.text(".bubble"), "")

	equal(t, "real memories", s.memories(person), []string{"rides a tandem"})
	equal(t, "real threads", len(call[api.Threads](s, 200, "GET", "/v1/threads", "").Threads), 0)
	s.stop()
	equal(t, "real sends", len(tg.Sent().All()), 0)
}

func TestReviewerEditsADraftThenTakesOver(t *testing.T) {
	d := newDesk(t, nil, proposing)
	d.start()
	b := d.console()
	b.open("/todo")
	d.tg.Write(0, "Where is my bell?")
	b.shows("Where is my bell?")
	id := d.pending(1)[0].ID

	d.tg.FailNext(channeltest.BadRecipient)
	b.fill(".proposal textarea", "It ships on Monday.")
	b.press("approve")
	b.shows("Sends that failed")
	b.press("retry")
	equal(t, "reply", d.tg.Sent().Next(t).Text, "It ships on Monday.")
	decided := d.proposal(id)
	equal(t, "decision", []any{decided.State, decided.DecidedBy}, []any{store.Edited, chat.ID("console:admin")})

	b.open("/inbox?q=BELL")
	b.follow("a.row")
	contains(t, b.text("#messages"), "It ships on Monday.", "Step answer (agent.reply)")
	b.fill("[name=reply]", "I will call you.")
	b.press("say")
	equal(t, "reply", d.tg.Sent().Next(t).Text, "I will call you.")
	d.tg.Write(0, "Thanks, when?")
	b.shows("Thanks, when?")
	b.shows("Staff have the thread.")
	b.open("/inbox?waiting=on")
	b.follow("a.row")
	b.press("handback")
	b.shows("The agent answers")

	b.open("/why?who=" + string(d.tg.Person(0)))
	contains(t, b.text("#outcomes"), "Where is my bell?", "proposed", "held", "staff have the thread")
	b.open("/")
	equal(t, "messages in the chart", b.text(".chart:first-child b"), "2")
}

func TestMemoryIsEditedPinnedAndDeleted(t *testing.T) {
	s, tg := newChatSite(t, nil)
	s.start()
	person := tg.Person(0)
	s.remember(person, "likes plums")
	b := s.console()
	b.open("/people/" + string(person))
	b.fill(".memory textarea", "likes pears")
	b.press("remember")
	b.press("pin")
	kept := call[api.Memories](s, 200, "GET", userPath(person, "/memories"), "").Memories
	equal(t, "memory", []any{len(kept), kept[0].Message, *kept[0].Pinned}, []any{1, "likes pears", true})
	b.press("forget")
	equal(t, "memories", s.memories(person), nil)

	b.fill("input[name=text]", "lives by the sea")
	b.leadOn(chromedp.KeyEvent(kb.Enter))
	equal(t, "memories", s.memories(person), []string{"lives by the sea"})
	b.do(chromedp.Click(chromedp.CSS("details.card summary")))
	b.fill("[name=confirm]", string(person))
	b.press("erase")
	equal(t, "memories", s.memories(person), nil)
}

func TestChannelIsAddedWithoutARestart(t *testing.T) {
	s, tg := newSite(t, nil), telegramtest.New(t)
	s.top = "# Channels follow.   "
	s.start()
	before := s.read("parley.yaml")
	b := s.console()
	b.open("/channels")
	b.follow(`a[href="/channels/new/telegram"]`)
	b.fill("[name=allow]", "@someone")
	b.fill(`[name="key.token"]`, telegramtest.Token)
	b.press("save")
	contains(t, b.text("[role=alert]"), "channels.telegram.allow[0] must be an id")
	equal(t, "the config", s.read("parley.yaml"), before)

	b.fill("[name=allow]", "*")
	b.fill(`[name="key.token"]`, telegramtest.Token)
	b.fill(`[name="key.api_url"]`, tg.URL)
	b.press("save")
	mustBeAt(t, b, "/channels/telegram")
	tg.Write(0, "hello")
	equal(t, "reply", tg.Sent().Next(t).Text, "echo: hello")
	b.shows("healthy")
	b.press("check")
	contains(t, b.text("main"), "The connection works.")

	lacks(t, evaluate[string](b, "document.documentElement.outerHTML")+s.read("parley.yaml"), telegramtest.Token)
	contains(t, s.read("parley.yaml"), before, "${TELEGRAM_TOKEN}")
	contains(t, s.read(".env"), "MODEL_KEY=", telegramtest.Token)

	// The token does not follow a changed URL.
	b.do(chromedp.Click(chromedp.CSS("summary")))
	b.fill(`[name="key.api_url"]`, "http://127.0.0.1:1")
	b.press("save")
	contains(t, b.text("[role=alert]"), "enter token again")
}

func TestAgentIsCreatedImprovedAndEquipped(t *testing.T) {
	s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply {
		if strings.Contains(r.System, "You improve") {
			return modeltest.Reply{Text: "You help cyclists, in ${MODEL_KEY} words."}
		}
		return echo(r)
	})
	s.top = fmt.Sprintf("tools:\n  crm: {type: mcp, command: [%s], enable: [echo]}", strings.Join(mcptest.Command(t), ", "))
	s.env = []string{"PATH=" + os.Getenv("PATH")}
	s.start()
	b := s.console()
	b.open("/agents/helper")
	b.fill("[name=guidance]", "mention cyclists")
	b.press("improve")
	contains(t, s.lastRequest().Body, "mention cyclists", "You help.")
	contains(t, b.text("ins"), "cyclists")
	lacks(t, s.read("parley.yaml"), "cyclists")
	b.press("prompt")

	s.write("prices.md", "# Prices\nA bell costs nine euros.")
	b.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{filepath.Join(s.dir, "prices.md")}))
	b.press("upload")
	b.do(chromedp.Click(chromedp.CSS("[name=tool]")))
	b.press("equip")
	b.open("/tools/crm")
	b.do(chromedp.Click(chromedp.CSS("[value=echo]")), chromedp.Click(chromedp.CSS("[value=get-sum]")))
	b.press("enable")
	tg.Write(0, "What does a bell cost?")
	tg.Sent().Next(t)
	contains(t, s.lastRequest().Body, "You help cyclists, in ${MODEL_KEY} words.", "nine euros", `"get-sum"`)
	lacks(t, s.lastRequest().Body, modeltest.Key, `"echo"`)

	b.open("/agents")
	b.do(chromedp.Click(chromedp.CSS("summary")))
	b.fill("[name=name]", "sales")
	b.fill("[name=prompt]", "You sell.\n\nkey: value # all of this is text")
	b.press("add")
	mustBeAt(t, b, "/agents/sales")
	s.run("ask", "--agent", "sales", "hi")
	contains(t, s.lastRequest().System, "You sell.\n\nkey: value # all of this is text")
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `</textarea></title>"'><img src=x onerror=alert(1)><script>alert(2)</script>`
	s := newMailSite(t, obedient, "workflow: desk")
	s.top = "workflows: {desk: {trigger: message, steps: [" + proposing + "]}}"
	s.start()
	b := s.console()
	s.box.Deliver(mail{From: ana, FromName: "<img src=x onerror=alert(3)>", Subject: markup, Body: markup, Files: []chat.Attachment{
		{Name: "<img src=x onerror=alert(4)>.html", Type: "text/html", Data: []byte("<script>alert(5)</script>")},
	}})
	thread := "/inbox/" + s.pending(1)[0].ThreadID
	call[api.Memory](s.site, 200, "POST", userPath(ana, "/memories"), fmt.Sprintf(`{"message": %q}`, markup))
	inert := func(page string) {
		t.Helper()
		contains(t, b.text("main"), "<img src=x onerror=alert(")
		equal(t, "elements that came alive on "+page, evaluate[int](b, `document.querySelectorAll("main img, body script, [onerror]").length`), 0)
	}
	for _, page := range []string{"/inbox", "/todo", "/people", "/people/" + ana, "/why?who=" + ana, thread} {
		b.open(page)
		inert(page)
	}
	contains(t, b.text(".message small"), "<img src=x onerror=alert(3)>")
	contains(t, b.text("a.file"), "<img src=x onerror=alert(4)>.html")
	headers := evaluate[string](b, `{const r = new XMLHttpRequest(); r.open("GET", document.querySelector("a.file").href, false); r.send(); r.getAllResponseHeaders()}`)
	contains(t, headers, "content-disposition: attachment", "application/octet-stream", "nosniff", "sandbox")

	b.open("/playground")
	for _, channel := range []string{"mail", "telegram", "slack", "twilio", "api"} {
		b.choose("answerer", "helper")
		b.choose("channel", channel)
		b.fill("textarea", markup+" [link](javascript:alert(6)) *"+markup+"*")
		b.press("say")
		inert("the playground on " + channel)
		equal(t, "links in the reply", evaluate[int](b, `document.querySelectorAll(".bubble a").length`), 0)
	}
}
