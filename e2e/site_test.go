package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/proof/node"
)

const apiToken = "token-for-tests"

// site is an installation of Parley in a folder of its own, with a fake model.
// Set its fields and add channels, then start it.
type site struct {
	t     *testing.T
	dir   string
	model *modeltest.Server
	// models, agent and top are further lines under models, further keys for the
	// agent in flow style, and further lines after the agent.
	models, agent, top string
	anthropic          bool
	env                []string

	channels  []string
	providers map[string]channeltest.Provider

	server *node.Process
	url    string
	// shopLog is what the examples' shop prints.
	shopLog channeltest.Queue[string]
}

// newSite makes t parallel. With no answer function, the model echoes.
func newSite(t *testing.T, answer func(modeltest.Request) modeltest.Reply) *site {
	t.Parallel()
	return &site{t: t, dir: t.TempDir(), model: modeltest.New(t, answer), providers: map[string]channeltest.Provider{}}
}

// channel adds a channel that is open to anyone, unless keys say otherwise.
func (s *site) channel(name, kind string, provider channeltest.Provider, keys ...string) {
	s.providers[name] = provider
	s.channelWith(name, kind, provider.Settings(), keys...)
}

func (s *site) channelWith(name, kind, settings string, keys ...string) {
	if !slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "workflow:") || strings.HasPrefix(key, "agent:") }) {
		keys = append(slices.Clip(keys), "agent: helper")
	}
	s.channels = append(s.channels, fmt.Sprintf("  %s:\n    <<: [%s, {type: %s, allow: '*', send_rate: 0}]\n    %s\n",
		name, settings, kind, strings.Join(keys, "\n    ")))
}

func (s *site) write(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) configure() {
	provider, url := "openai", s.model.OpenAIURL()
	if s.anthropic {
		provider, url = "anthropic", s.model.AnthropicURL()
	}
	s.write(".env", "MODEL_KEY="+modeltest.Key+"\n")
	s.write("parley.yaml", fmt.Sprintf(`listen: 127.0.0.1:0
public_url: %s
api_token: %s
models:
  main: {provider: %s, model: some-model, api_key: "${MODEL_KEY}", base_url: %q}
  %s
agents:
  helper: {<<: {model: main, prompt: You help.}, %s}
%s
channels:
%s`, channeltest.PublicURL, apiToken, provider, url, s.models, s.agent, s.top, strings.Join(s.channels, "")))
}

func program(t *testing.T, name string) string {
	t.Helper()
	dir, err := programs()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, name)
}

// command has none of the test's own environment, and so none of its keys.
func (s *site) command(args ...string) *exec.Cmd {
	s.t.Helper()
	return node.Command(s.dir, s.env, program(s.t, "parley"), args...)
}

// try runs a command to its end, and returns all that it printed.
func (s *site) try(input string, args ...string) (string, error) {
	cmd := s.command(args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// run is try for a command that must succeed.
func (s *site) run(args ...string) string {
	s.t.Helper()
	output, err := s.try("", args...)
	if err != nil {
		s.t.Fatalf("parley %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return output
}

// start writes the config, and returns once every channel is connected.
func (s *site) start() {
	s.t.Helper()
	s.configure()
	s.connect()
}

// connect is start with the config that is there.
func (s *site) connect() {
	s.t.Helper()
	s.launch()
	s.takeWebhooks()
	s.server.AwaitLogged("channel connected", len(s.channels))
}

// launch starts "parley serve" on whatever is in the folder.
func (s *site) launch() {
	s.t.Helper()
	s.spawn()
	s.awaitServing()
}

func (s *site) awaitServing() {
	s.t.Helper()
	s.server.AwaitServing()
	s.url = s.server.URL
}

// spawn is launch without the wait.
func (s *site) spawn() {
	s.t.Helper()
	s.server = node.Spawn(s.t, s.command("serve"))
}

// takeWebhooks has the providers post to this node.
func (s *site) takeWebhooks() {
	for name, provider := range s.providers {
		provider.Attach(channeltest.PublicURL+"/hooks/"+name, s.url+"/hooks/"+name)
	}
}

func (s *site) logged() string { return strings.Join(s.server.Log(), "\n") }

func (s *site) awaitLog(text string) string { s.t.Helper(); return s.server.AwaitLog(text) }
func (s *site) kill()                       { s.t.Helper(); s.server.Kill() }
func (s *site) stop()                       { s.t.Helper(); s.server.Stop() }
