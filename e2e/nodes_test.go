package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"parley/agent/knowledge"
	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/channels/email/emailtest"
	"parley/channels/sms/smstest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/gateway"
	"parley/store"
	"parley/web/api"
)

// promisedMove is how long a dead node's work may lie.
const promisedMove = 15 * time.Second

func newWebhookSite(t *testing.T, answer func(modeltest.Request) modeltest.Reply, keys ...string) (*site, *telegramtest.WebhookServer) {
	s, tg := newSite(t, answer), telegramtest.NewWebhook(t)
	s.channel("tg", "telegram", tg, keys...)
	return s, tg
}

func TestNodesThatStartTogetherShareOneSchemaAndToken(t *testing.T) {
	a := newSite(t, nil)
	nodes := []*site{a, a.twin()}
	for _, n := range nodes {
		n.withoutToken()
		n.spawn()
	}
	for _, n := range nodes {
		n.awaitServing()
		lacks(t, n.logged(), "level=ERROR")
	}
	old := a.run("token")
	equal(t, "statuses", []int{a.statusWith(old), nodes[1].statusWith(old)}, []int{200, 200})

	// The command reaches either node, and the other must know the new token at once.
	rotated := a.run("token", "rotate")
	for _, n := range nodes {
		equal(t, "the new token", n.statusWith(rotated), 200)
		equal(t, "the old token", n.statusWith(old), 401)
	}
}

func TestWebhooksOnEitherNodeKeepTheirOrderAndCountOnce(t *testing.T) {
	a, tg := newWebhookSite(t, nil)
	a.top, a.agent = "limits: {turns_per_person_per_minute: 0}", "history: 200, summarize: false"
	nodes := []*site{a, a.startPair()}
	var written []string
	for i := range 30 {
		written = append(written, fmt.Sprint("message ", i))
		nodes[i%2].takeWebhooks()
		tg.Write(0, written[i])
		equal(t, "status", tg.Statuses.Next(t), 200)
		nodes[1-i%2].takeWebhooks()
		tg.Redeliver()
		equal(t, "status of the repeat", tg.Statuses.Next(t), 200)
	}
	var asked, answered, sent []string
	for _, m := range a.messages(a.await(tg.Person(0), len(written), delivery(store.Sent)).ThreadID) {
		if m.Role == chat.User {
			asked = append(asked, m.Text)
		} else {
			answered = append(answered, m.Text)
		}
	}
	for _, n := range nodes {
		n.stop()
		lacks(t, n.logged(), "level=ERROR")
	}
	for _, s := range tg.Sent().All() {
		sent = append(sent, s.Text)
	}
	equal(t, "the thread", asked, written)
	equal(t, "replies", sent, answered)
}

func TestOneNodePollsAndTheOtherTakesOver(t *testing.T) {
	a, tg := newChatSite(t, nil)
	box := emailtest.NewServers(t, emailtest.Options{})
	a.channel("mail", "email", box)
	b := a.startPair()
	exchange := func(text string) {
		for _, p := range []channeltest.Provider{tg, box} {
			p.Write(0, text)
			expect(t, p, 0, text)
		}
	}
	b.awaitHealthyChannels()
	exchange("before")
	equal(t, "IMAP sessions", box.Sessions(), 1)
	lacks(t, b.logged(), "channel connected")
	lacks(t, a.logged(), "another program")
	a.stop()
	exchange("after")
	b.stop()
	equal(t, "replies", []int{len(tg.Sent().All()), len(box.Sent().All())}, []int{2, 2})
}

func TestKilledNodesTurnAndPollerMove(t *testing.T) {
	open := make(gate)
	a, tg := newChatSite(t, open.answer)
	a.startPair()
	tg.Write(0, "first")
	a.model.Requests.Next(t)
	a.kill()
	killed := time.Now()
	close(open)
	expect(t, tg, 0, "echo: first")
	if took := time.Since(killed); took > promisedMove {
		t.Errorf("the turn moved after %v", took)
	}
	tg.Write(0, "second")
	expect(t, tg, 0, "echo: second")
}

func TestFrozenNodeThatWakesCommitsNothingStale(t *testing.T) {
	var calls atomic.Int32
	frozen := make(gate)
	a, tg := newWebhookSite(t, func(r modeltest.Request) modeltest.Reply {
		if calls.Add(1) > 2 {
			return echo(r)
		}
		if frozen.answer(r); r.Last().Text == "words" {
			return modeltest.Reply{Text: "stale words"}
		}
		return modeltest.Reply{Calls: []chat.ToolCall{{Name: "refund"}}}
	}, "stream: false")
	shop := a.tools(nil, "refund:")
	b := a.startPair()
	questions := []string{"words", "deeds"}
	for n, text := range questions {
		tg.Write(n, text)
		a.model.Requests.Next(t)
	}
	a.server.Freeze()
	stopped := time.Now()
	close(frozen)
	for n := range questions {
		b.await(tg.Person(n), 1, delivery(store.Sent))
	}
	if took := time.Since(stopped); took > promisedMove {
		t.Errorf("the turns moved after %v", took)
	}

	a.server.Signal(syscall.SIGCONT)
	a.eventually("it had joined again", func() bool { return b.metric("parley_nodes") == 2 })
	tg.Write(2, "awake?")
	a.await(tg.Person(2), 1, delivery(store.Sent))
	a.stop()
	for n, text := range questions {
		history := b.messages(b.await(tg.Person(n), 1, stored).ThreadID)
		equal(t, "the thread", []any{len(history), history[1].Text}, []any{2, "echo: " + text})
	}
	equal(t, "tool calls", len(shop.calls.All()), 0)
	equal(t, "replies", len(tg.Sent().All()), 3)
}

func TestRunGetsItsResultFromTheNodeThatHasItsThread(t *testing.T) {
	open := make(gate)
	a := newSite(t, open.answer)
	b := a.startPair()
	var calling sync.WaitGroup
	// Runs that wait behind a turn are taken up by the node that ran it.
	for i, n := range []*site{a, b, b} {
		calling.Go(func() {
			req := n.request("POST", "/v1/run", fmt.Sprintf(`{"userMessage": "run %d", "userId": "ana", "threadId": "shared", "timeout": 60}`, i))
			if i == 2 {
				req.Header.Set("Idempotency-Key", "once")
			}
			var result gateway.Result
			status, body := n.send(req)
			equal(t, "the result", []any{status, json.Unmarshal([]byte(body), &result), result.Text}, []any{200, nil, fmt.Sprint("echo: run ", i)})
		})
		if a.await("ana", i+1, stored); i == 0 {
			a.model.Requests.Next(t)
		}
	}
	close(open)
	calling.Wait()
	equal(t, "model calls", len(a.model.Requests.All()), 3)
}

func TestTakeoverHaltsATurnOnTheOtherNode(t *testing.T) {
	a, tg := newChatSite(t, make(gate).answer)
	b := a.startPair()
	tg.Write(0, "my parcel is lost")
	a.model.Requests.Next(t)
	thread := b.await(tg.Person(0), 1, stored).ThreadID
	call[api.Intervened](b, 202, "POST", "/v1/threads/"+thread+"/messages", `{"text": "A person here."}`)
	expect(t, tg, 0, "A person here.") // the model never answers, so its turn was halted
	b.await(tg.Person(0), 1, outcome(chat.Held))
}

func TestNodesKeepToOneSendRate(t *testing.T) {
	const people, rate = 12, 5
	a, tg := newWebhookSite(t, nil, fmt.Sprint("send_rate: ", rate))
	nodes := []*site{a, a.startPair()}
	began := time.Now()
	for n := range people {
		nodes[n%2].takeWebhooks()
		tg.Write(n, "hello")
		tg.Statuses.Next(t)
	}
	for range people {
		tg.Sent().Next(t)
	}
	// A slow machine can only make it take longer.
	if took, least := time.Since(began), (people-1)*time.Second/rate; took < least {
		t.Errorf("they were sent in %v, and the rate asks for %v", took, least)
	}
}

func TestCapsRemindersAndSchedulesHoldAcrossNodes(t *testing.T) {
	a, tg := newWebhookSite(t, obedient)
	bulletin := smstest.New(t)
	a.channel("news", "twilio", bulletin)
	a.top = fmt.Sprintf("limits: {turns_per_person_per_minute: 1}\nworkflows: {digest: {trigger: schedule, schedule: '@every 1s', "+
		"steps: [{id: tell, use: message.send, channel: news, to: %q, text: Good morning}]}}", bulletin.Person(5))
	began := time.Now()
	b := a.startPair()
	tg.Write(0, `call remind {"text": "stand up", "in_minutes": 0.05}`)
	a.await(tg.Person(0), 1, outcome(chat.Answered))
	b.takeWebhooks()
	tg.Write(0, "one too many")
	tg.Write(1, `call remind {"text": "sit down", "in_minutes": 0.05}`) // now both nodes wait for the first
	var heard []string
	for range 5 {
		heard = append(heard, tg.Sent().Next(t).Text)
	}
	contains(t, strings.Join(heard, "\n"), "more messages than I can take", "Reminder: stand up", "Reminder: sit down")
	bulletin.Sent().Next(t)
	a.stop()
	b.stop()
	equal(t, "messages", len(tg.Sent().All()), 5)
	if runs, seconds := len(bulletin.Sent().All()), int(time.Since(began).Seconds())+1; runs > seconds {
		t.Errorf("%d scheduled runs in %d seconds", runs, seconds)
	}
}

func TestConsoleWorksOnEitherNodeAndChangesNoConfig(t *testing.T) {
	a := newSite(t, nil)
	b := a.startPair()
	admin, before := a.operator("owner", "admin"), a.read("parley.yaml")
	for _, admin.site = range []*site{a, b} {
		contains(t, admin.get("/agents").body, "2 nodes are running", "disabled")
		contains(t, admin.post("/agents", "add", "name", "sales", "prompt", "You sell.").body, "2 nodes are running")
		equal(t, "the config", admin.read("parley.yaml"), before)
	}
	a.stop()
	equal(t, "status with one node", admin.post("/agents", "add", "name", "sales", "prompt", "You sell.").status, http.StatusSeeOther)
}

func TestKnowledgeReachesTheNodeThatIsNotIndexing(t *testing.T) {
	a := newSite(t, nil)
	a.agent = "knowledge: [handbook/], embedding_model: main"
	b := a.twin()
	for _, n := range []*site{a, b} {
		n.write("handbook/returns.md", "# Returns\n\nBicycles can be returned within 30 days.\n")
		// A new file would be looked at again, and the upload found by chance.
		equal(t, "error", os.Chtimes(n.dir+"/handbook/returns.md", time.Time{}, time.Now().Add(-time.Hour)), nil)
	}
	a.launch()
	a.awaitLog("knowledge indexed")
	b.launch()
	call[knowledge.FileStatus](b, 200, "PUT", "/v1/agents/helper/knowledge/prices.csv", "item;price\nhelmet;49\n")
	for _, n := range []*site{b, a} {
		n.eventually("both files were indexed", func() bool {
			return call[knowledge.Status](n, 200, "GET", "/v1/agents/helper/knowledge", "").Indexed == 2
		})
		n.ask(`{"userMessage": "What is the price of a helmet, and can bicycles be returned?"}`)
		contains(t, n.lastRequest().System, "price: 49", "within 30 days")
	}
	lacks(t, b.logged(), "knowledge indexed")
}

func TestFilesAreServedByEitherNode(t *testing.T) {
	const chart = "\x89PNG\r\n\x1a\n-a-chart"
	a, texts := newSite(t, obedient), smstest.New(t)
	a.channel("text", "twilio", texts)
	a.tools(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/png")
		fmt.Fprint(w, chart)
	}, "plot:")
	b := a.startPair()
	b.takeWebhooks()
	texts.Write(0, "call plot {}")
	post := first(t, &texts.Posts, func(p smstest.Post) bool { return p.MediaURLs != nil })
	for _, n := range []*site{a, b} {
		_, served := n.send(n.request("GET", strings.TrimPrefix(post.MediaURLs[0], channeltest.PublicURL), ""))
		equal(t, "the file", served, chart)
	}
}

func TestBusyNodeLeavesTurnsToTheOther(t *testing.T) {
	const turns = 4
	open := make(gate)
	a, tg := newChatSite(t, open.answer)
	a.models, a.agent = fmt.Sprintf("small: {provider: openai, model: some-model, api_key: %s, base_url: %q, max_concurrent: 1}", modeltest.Key, a.model.OpenAIURL()), "model: small"
	a.startPair()
	for n := range turns {
		tg.Write(n, "hello")
	}
	a.model.Requests.Next(t)
	a.model.Requests.Next(t) // each node makes one call at a time
	close(open)
	for range turns {
		tg.Sent().Next(t)
	}
	equal(t, "model calls", len(a.model.Requests.All()), turns)
}
