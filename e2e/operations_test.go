package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/store"
	"parley/store/storetest"
	"parley/web/api"
)

// metric returns the value of a series, or 0 if there is none.
func (s *site) metric(series string) float64 {
	s.t.Helper()
	status, body := s.send(s.request("GET", "/metrics", ""))
	equal(s.t, "status of /metrics", status, 200)
	_, rest, _ := strings.Cut(body, "\n"+series+" ")
	text, _, _ := strings.Cut(rest, "\n")
	value, _ := strconv.ParseFloat(text, 64)
	return value
}

// useDatabase replaces the config's database.
func (s *site) useDatabase(location string) {
	s.top = fmt.Sprintf("database: %q\n", location)
	s.configure()
}

// stock gives a running site a conversation, a memory, and knowledge of which some is gone again.
func (s *site) stock(tg *telegramtest.Server) {
	s.write("prices.csv", "item;price\nhelmet;49\n")
	s.write("old.md", "A helmet had the price of eleven.\n")
	s.run("knowledge", "add", "old.md", "prices.csv")
	s.run("knowledge", "remove", "old.md")
	s.remember(tg.Person(0), "likes plums")
	tg.Write(0, "my zebra is lost")
	expect(s.t, tg, 0, "zebra")
	s.await(tg.Person(0), 1, delivery(store.Sent))
}

// checkStock finds all that again, and adds to it.
func (s *site) checkStock(tg *telegramtest.Server) {
	tg.Redeliver()
	tg.Write(0, "What is the price of a helmet, and of plums?")
	expect(s.t, tg, 0, "price of a helmet")
	contains(s.t, s.lastRequest().Body, "price: 49", "likes plums", "my zebra is lost")
	lacks(s.t, s.lastRequest().Body, "eleven")
	thread := s.await(tg.Person(0), 2, delivery(store.Sent)).ThreadID
	equal(s.t, "messages in the thread", len(s.messages(thread)), 4)

	s.write("hours.md", "The workshop opens at nine.\n")
	s.run("knowledge", "add", "hours.md")
	s.ask(`{"userMessage": "When does the workshop open, and what is the price of a helmet?"}`)
	contains(s.t, s.lastRequest().System, "opens at nine", "price: 49")
	admin := s.operator("owner", "admin")
	s.eventually("the search found the thread", func() bool { return strings.Contains(admin.get("/inbox?q=zebra").body, thread) })
	lacks(s.t, admin.get("/inbox?q=giraffe").body, thread)
}

func TestBackupOfAServerIsRestoredOnEitherDatabase(t *testing.T) {
	t.Parallel()
	for name, databases := range map[string][2]func(testing.TB) string{
		"sqlite": {storetest.SQLite, storetest.SQLite}, "postgres": {storetest.Postgres, storetest.Postgres},
		"postgres to sqlite": {storetest.Postgres, storetest.SQLite}, "sqlite to postgres": {storetest.SQLite, storetest.Postgres},
	} {
		t.Run(name, func(t *testing.T) {
			s, tg := newChatSite(t, nil)
			from, to := databases[0](t), databases[1](t)
			s.useDatabase(from)
			s.connect()
			s.stock(tg)
			s.run("backup", "saved.db")
			s.remember(tg.Person(0), "came too late")
			contains(t, s.fail("restore", "saved.db"), "is using")
			s.stop()
			contains(t, s.fail("restore", "saved.db"), "not empty")

			s.useDatabase(to)
			contains(t, s.run("restore", "saved.db"), "All read back the same")
			s.connect()
			equal(t, "memories", s.memories(tg.Person(0)), []string{"likes plums"})
			s.checkStock(tg)
		})
	}
}

func TestCopyMovesAnInstallationToPostgres(t *testing.T) {
	s, tg := newChatSite(t, nil)
	target := storetest.Postgres(t)
	s.start()
	s.stock(tg)
	contains(t, s.fail("copy", target), "stop it first")
	s.stop()
	contains(t, s.fail("copy", "other.db"), "postgres://")
	contains(t, s.run("copy", target), "All read back the same")
	contains(t, s.fail("copy", target), "not empty")
	s.useDatabase(target)
	s.connect()
	s.checkStock(tg)
}

func TestMetricsNeedTheTokenAndFollowTheWork(t *testing.T) {
	open := make(gate)
	s, tg := newChatSite(t, open.answer)
	s.start()
	equal(t, "status without the token", s.client().get("/metrics").status, 401)
	tg.FailNext(channeltest.Throttled)
	tg.Write(0, "hello")
	s.model.Requests.Next(t)
	for _, series := range []string{"parley_inbox_waiting", "parley_nodes", "parley_database_up", `parley_channel_up{channel="tg"}`} {
		equal(t, series, s.metric(series), 1)
	}
	equal(t, "the oldest has waited", s.metric("parley_inbox_oldest_seconds") > 0, true)
	close(open)
	s.eventually("the reply waited", func() bool { return s.metric("parley_outbox_waiting") == 1 })
	s.eventually("the send was timed", func() bool { return s.metric(`parley_send_seconds_count{channel="tg"}`) == 1 })
	for series, want := range map[string]float64{
		`parley_messages_total{channel="tg",outcome="answered"}`: 1, `parley_sends_total{channel="tg",state="sent"}`: 1,
		`parley_response_seconds_count{channel="tg"}`: 1, "parley_inbox_waiting": 0, "parley_outbox_waiting": 0,
	} {
		equal(t, series, s.metric(series), want)
	}
	equal(t, "tokens are counted", s.metric(`parley_tokens_total{agent="helper",kind="output"}`) > 0, true)

	tg.FailNext(channeltest.BadCredentials)
	tg.FailNext(channeltest.BadCredentials)
	tg.Write(0, "again")
	s.eventually("the channel was down", func() bool { return s.metric(`parley_channel_up{channel="tg"}`) == 0 })
}

func TestNodeIsNotReadyWhileItCannotWrite(t *testing.T) {
	s, location := newSite(t, nil), storetest.Postgres(t)
	s.useDatabase(location)
	s.launch()
	equal(t, "health", s.run("health"), "ready\n")
	db, err := sql.Open("pgx", location)
	equal(t, "error", err, nil)
	defer db.Close()
	_, err = db.Exec(`ALTER TABLE nodes ADD CONSTRAINT frozen CHECK (false) NOT VALID`)
	equal(t, "error", err, nil)
	s.eventually("it was not ready", func() bool { return s.client().get("/readyz").status == 503 })
	equal(t, "status of /healthz", s.client().get("/healthz").status, 200)
	s.write("fixed.yaml", strings.Replace(s.read("parley.yaml"), "127.0.0.1:0", strings.TrimPrefix(s.url, "http://"), 1))
	contains(t, s.fail("health", "--config", "fixed.yaml"), "not ready: the database cannot be written")
	contains(t, s.awaitLog("cut off from its database"), "frozen")
	_, err = db.Exec(`ALTER TABLE nodes DROP CONSTRAINT frozen`)
	equal(t, "error", err, nil)
	s.eventually("it was ready again", func() bool { return s.client().get("/readyz").status == 200 })
}

func TestHealthFindsItsOwnServer(t *testing.T) {
	s := newSite(t, nil)
	contains(t, s.fail("health"), "no server is running")
	left, err := os.ReadDir(s.dir)
	equal(t, "files that it left", []any{len(left), err}, []any{0, nil})
	s.launch()
	equal(t, "the starter", s.run("health"), "ready\n")
	s.stop()
	contains(t, s.fail("health"), "no server is running")

	s.configure()
	s.write("parley.yaml", strings.Replace(s.read("parley.yaml"), "127.0.0.1:0", "0.0.0.0:0", 1))
	s.launch()
	s.write("fixed.yaml", strings.Replace(s.read("parley.yaml"), "0.0.0.0:0", "0.0.0.0:"+strings.TrimPrefix(s.url, "http://127.0.0.1:"), 1))
	equal(t, "on all addresses", s.run("health", "--config", "fixed.yaml"), "ready\n")
}

func TestStaffHearOfFailuresOnceFromAllNodes(t *testing.T) {
	d := newDesk(t, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Text == "fine" {
			return echo(r)
		}
		return modeltest.Reply{Fail: modeltest.OutOfCredit}
	})
	other := d.startPair()
	for _, n := range []*site{d.site, other} {
		n.send(n.request("POST", "/v1/run", `{"userMessage": "my private words"}`))
	}
	lacks(t, d.note("on api could not be answered").Text, "private words")
	// A node raises this one no sooner than its failed turn.
	other.write("parley.yaml", "nonsense")
	d.note("The config in force is not the file's")
	d.tg.FailNext(channeltest.BadRecipient)
	d.tg.Write(0, "fine")
	d.note("A reply on tg may not have arrived")
	other.stop()
	d.stop()
	equal(t, "notes", len(d.slack.Posts.All()), 3)
}

func TestGeneratedTokenIsRotatedWithOrWithoutGrace(t *testing.T) {
	s := newSite(t, nil)
	s.configure()
	s.withoutToken()
	first := s.run("token")
	second := s.run("token", "rotate", "--grace", "1h")
	s.launch()
	equal(t, "with grace", []int{s.statusWith(first), s.statusWith(second), s.statusWith("")}, []int{200, 200, 401})
	contains(t, s.fail("token", "rotate", "--grace", "9999h"), "graceMinutes")
	third := s.run("token", "rotate")
	equal(t, "without", []int{s.statusWith(first), s.statusWith(second), s.statusWith(third)}, []int{401, 401, 200})
	equal(t, "the token", s.run("token"), third)
	lacks(t, s.logged(), strings.Fields(first+second+third)...)
}

func TestConfiguredTokenIsRotatedInTheFile(t *testing.T) {
	s := newSite(t, nil)
	s.start()
	contains(t, call[api.Error](s, 409, "POST", "/v1/token/rotate", "{}").Error, "previous_api_token")
	s.change("parley.yaml", "api_token: ", "api_token: a-newer-token\nprevious_api_token: ")
	equal(t, "with both", []int{s.statusWith(apiToken), s.statusWith("a-newer-token")}, []int{200, 200})
	s.change("parley.yaml", "previous_api_token: "+apiToken, "")
	equal(t, "with one", []int{s.statusWith(apiToken), s.statusWith("a-newer-token"), s.statusWith("")}, []int{401, 200, 401})
}

func TestDatabaseAndEnvBecomeTheirOwnersAlone(t *testing.T) {
	s := newSite(t, nil)
	s.start()
	s.kill()
	names := []string{".env", "parley.db", "parley.db-wal", "parley.db-shm"}
	for _, name := range names {
		equal(t, "chmod", os.Chmod(filepath.Join(s.dir, name), 0o644), nil)
	}
	s.launch()
	for _, name := range names {
		info, err := os.Stat(filepath.Join(s.dir, name))
		if err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %+v, %v", name, info, err)
		}
	}
}

func TestLogsAreJSONAndHoldNoWordsOrSecrets(t *testing.T) {
	s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply {
		if r.Last().Text == "zqfails" {
			return modeltest.Reply{Fail: modeltest.BadKey}
		}
		return obedient(r)
	})
	s.tools(nil, "refund: parameters: {type: object, properties: {why: {type: string}}}")
	s.configure()
	s.env = []string{"PARLEY_LOG_FORMAT=yaml"}
	contains(t, s.fail("serve"), "text or json")
	s.env = []string{"PARLEY_LOG_FORMAT=json", "PARLEY_LOG=debug"}
	s.spawn()
	var serving struct{ URL string }
	equal(t, "JSON", json.Unmarshal([]byte(s.awaitLog(`"msg":"serving"`)), &serving), nil)
	s.url = serving.URL
	tg.FailNext(channeltest.Unanswered)
	for n, text := range []string{`call refund {"why": "zqargument"}`, "zqfails", "zqrefused"} {
		if n == 2 {
			tg.FailNext(channeltest.BadRecipient)
		}
		tg.Write(n, text)
		s.await(tg.Person(n), 1, func(a api.Arrival) bool {
			return a.Outcome != "waiting" && (a.Delivery.State == store.Sent || a.Delivery.State == store.Failed)
		})
	}
	s.await(tg.Person(1), 1, outcome(chat.Failed))
	s.stop()
	contains(t, s.logged(), `"level":"ERROR","msg":"a turn failed"`, "a reply was not delivered")
	lacks(t, s.logged(), "zq", modeltest.Key, telegramtest.Token, apiToken, shopKey)
	for _, line := range s.server.Log() {
		if regexp.MustCompile(`\bmsg\b`).MatchString(line) && !json.Valid([]byte(line)) {
			t.Errorf("no JSON: %s", line)
		}
	}
}
