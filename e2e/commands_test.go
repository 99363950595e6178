package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"parley/agent/model/modeltest"
	"parley/channels/email/emailtest"
	"parley/channels/telegram/telegramtest"
	"parley/gateway"
	"parley/store/storetest"
	"parley/web/api"
)

// fail runs a command that must fail, and returns what it printed.
func (s *site) fail(args ...string) string {
	s.t.Helper()
	output, err := s.try("", args...)
	if err == nil {
		s.t.Fatalf("parley %s succeeded:\n%s", strings.Join(args, " "), output)
	}
	return output
}

func TestStarterWorksWithNothing(t *testing.T) {
	s := newSite(t, nil)
	s.launch()
	contains(t, s.url, "http://127.0.0.1:")
	s.awaitLog("no language model")
	s.awaitLog(" chat")
	contains(t, s.run("ask", "How do I set up a Telegram bot?"), "telegram.md", "no language model")
	contains(t, s.run("ask", "What is Parley?"), "puts an AI agent behind")
	s.run("ask", "Please remember that my locker code is 4417")
	contains(t, s.run("ask", "What do you remember?"), "my locker code is 4417")
	lacks(t, s.run("ask", "--user", "other", "What do you remember?"), "4417")

	token := strings.TrimSpace(s.run("token"))
	req := s.request("POST", "/v1/run", `{"userMessage": "hi"}`)
	req.Header.Set("Authorization", "Bearer "+token)
	status, _ := s.send(req)
	equal(t, "status", status, 200)
	s.stop()
	equal(t, "the token after a restart", strings.TrimSpace(s.run("token")), token)
	lacks(t, s.logged(), token)
}

func TestStarterUsesAKeyFromTheEnvironmentAndNeverFallsBack(t *testing.T) {
	s := newSite(t, nil)
	s.env = []string{"ANTHROPIC_API_KEY=" + modeltest.Key, "ANTHROPIC_BASE_URL=" + s.model.AnthropicURL()}
	equal(t, "answer", s.run("ask", "hello"), "echo: hello\n")
	s.env = []string{"OPENAI_API_KEY=sk-wrong-key", "OPENAI_BASE_URL=" + s.model.OpenAIURL()}
	output := s.fail("ask", "hello")
	contains(t, output, "401")
	lacks(t, output, "Offline", "sk-wrong-key")
}

func TestCommandsWorkWithAndWithoutAServer(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, database string) {
		s := newSite(t, nil)
		s.top = "database: " + database
		s.configure()
		use := func(thread string) {
			output, err := s.try("one\n\ntwo \x1b[31m\n", "chat", "--thread", thread)
			equal(t, "chat", []any{output, err}, []any{"echo: one\necho: two [31m\n", nil})
			var result gateway.Result
			equal(t, "JSON", json.Unmarshal([]byte(s.run("ask", "--json", "--thread", thread, "three")), &result), nil)
			contains(t, result.FinalMessageHistory, "one", "three")
			contains(t, s.run("threads"), thread)
			contains(t, s.run("threads", "show", thread), "echo: three")

			var saved api.Memory
			equal(t, "JSON", json.Unmarshal([]byte(s.run("memory", "add", "--json", "+15551230001", "likes plums")), &saved), nil)
			s.run("memory", "update", "+15551230001", saved.SortField, "likes pears")
			contains(t, s.run("memory", "list", "+15551230001"), "likes pears")
			s.run("memory", "delete", "+15551230001", saved.SortField)
			contains(t, s.fail("memory", "delete", "+15551230001", saved.SortField), "no such memory")
		}
		use("alone")
		var together sync.WaitGroup
		for range 3 {
			together.Go(func() { contains(t, s.run("ask", "at once"), "echo: at once") })
		}
		together.Wait()

		s.start()
		use("served")
		if !strings.Contains(s.top, "postgres") {
			contains(t, s.fail("serve"), "already serving", s.url)
		}
	})
}

func TestConfigFaultsComeTogetherWithTheirLines(t *testing.T) {
	s := newSite(t, nil)
	s.write("other.yaml", `listen: 127.0.0.1:0
models:
  main: {provider: openai, model: m, api_key: "${NOT_SET}"}
agents:
  helper: {model: mian, promt: Hi}
channels:
  tg:
    type: telegram
    tokn: "123:abc"
  team: {type: slack, allow: ["*"], bot_token: xoxb-x}
  text: {type: twilio, allow: ["*"], account_sid: AC1, auth_token: x, from: +15005550006}
  mail: {type: email, allow: ["*"], address: a@example.com, sendgrid: {api_key: x}}
`)
	for _, command := range []string{"serve", "check"} {
		contains(t, s.fail(command, "--config", "other.yaml"),
			"other.yaml:3: models.main.api_key needs ${NOT_SET}",
			`other.yaml:5: agents.helper.model names "mian"`,
			`other.yaml:5: agents.helper.promt is not a key here; did you mean "prompt"?`,
			"other.yaml:7: channels.tg.allow is required",
			`other.yaml:9: channels.tg.tokn is not a key here; did you mean "token"?`,
			"other.yaml:10: channels.team.signing_secret is required",
			"public_url",
			"other.yaml:12: channels.mail.sendgrid.inbound_password is required")
	}
	contains(t, s.fail("serve", "--config", "absent.yaml"), "no config at absent.yaml")
}

func TestCheckWarnsOfTraps(t *testing.T) {
	s, tg, box := newSite(t, nil), telegramtest.New(t), emailtest.NewServers(t, emailtest.Options{})
	tg.SetPrivacyMode(true)
	s.channel("tg", "telegram", tg)
	s.channel("mail", "email", box, "trust_auth_results: ''")
	s.configure()
	s.run("check", "--offline")
	equal(t, "calls while offline", len(tg.Calls.All())+len(s.model.Requests.All()), 0)
	contains(t, s.run("check"), "warning  channel tg", "rivacy", "warning  channel mail", "trust_auth_results")
	if _, err := os.Stat(filepath.Join(s.dir, "parley.db")); err == nil {
		t.Error("check created the database")
	}
}

func TestInitWritesAConfigThatChecksAndNeverOverwrites(t *testing.T) {
	s := newSite(t, nil)
	answers := []string{
		"bot.example.com", "https://bot.example.com", "compatible", s.model.OpenAIURL(), "some-model", modeltest.Key, `You say "${HI}": it's fine.`, "10M", "",
		"slak", "slack, twilio",
		"", "*", "later", "", "se$cr#et",
		"+15551230001,+15551230002", "AC123", "twilio-token", "+15005550006",
	}
	output, err := s.try(strings.Join(answers, "\n"), "init")
	equal(t, "error", err, nil)
	contains(t, output, "public_url must be a URL", "allow is required", `did you mean "slack"?`, "https://bot.example.com/hooks/twilio", "https://bot.example.com/hooks/slack", "app_mention", "SLACK_BOT_TOKEN")
	lacks(t, output, "twilio-token")
	config, err := os.ReadFile(filepath.Join(s.dir, "parley.yaml"))
	equal(t, "error", err, nil)
	lacks(t, string(config), modeltest.Key, "twilio-token")
	contains(t, string(config), "daily_budget:\n      tokens: 10_000_000")

	contains(t, s.fail("check", "--offline"), "SLACK_BOT_TOKEN")
	s.env = []string{"SLACK_BOT_TOKEN=xoxb-test"}
	s.run("check", "--offline")
	s.run("ask", "hello")
	contains(t, s.lastRequest().System, `You say "${HI}": it's fine.`)
	contains(t, s.fail("init"), "already exists")
}

func TestKnowledgeFromFoldersAndUploads(t *testing.T) {
	s := newSite(t, obedient)
	s.agent = "knowledge: [handbook/]"
	s.write("handbook/returns.md", "# Returns\n\nBicycles can be returned within 30 days.\n")
	s.write("prices.csv", "item;price\r\nhelmet;49\r\n")
	s.start()
	s.run("ask", "Can I return my bicycle?")
	contains(t, s.lastRequest().System, "returns.md", "within 30 days")

	contains(t, s.run("knowledge", "add", "prices.csv"), "prices.csv")
	contains(t, s.fail("knowledge", "add", "parley.db"), "parley.db", "type")
	s.stop()
	contains(t, s.run("ask", `call search_knowledge {"query": "helmet"}`), "prices.csv", "price: 49")
	s.run("knowledge", "remove", "prices.csv")
	contains(t, s.run("knowledge", "list"), "returns.md", "1 indexed")
}
