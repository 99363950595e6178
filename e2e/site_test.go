package e2e

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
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

	server *exec.Cmd
	exited chan error
	log    *channeltest.Queue[string]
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
	for name, provider := range s.providers {
		provider.Attach(channeltest.PublicURL+"/hooks/"+name, s.url+"/hooks/"+name)
	}
	for strings.Count(strings.Join(s.log.All(), "\n"), "channel connected") < len(s.channels) {
		s.log.Next(s.t)
	}
}

// launch starts "parley serve" on whatever is in the folder.
func (s *site) launch() {
	s.t.Helper()
	s.spawn()
	s.awaitServing()
}

func (s *site) awaitServing() {
	s.t.Helper()
	s.url = regexp.MustCompile(`url=(\S+)`).FindStringSubmatch(s.awaitLog("msg=serving"))[1]
}

// spawn is launch without the wait.
func (s *site) spawn() {
	s.t.Helper()
	server, log, exited := s.command("serve"), &channeltest.Queue[string]{}, make(chan error, 1)
	output, err := server.StdoutPipe()
	if err != nil {
		s.t.Fatal(err)
	}
	server.Stderr = server.Stdout
	if err := server.Start(); err != nil {
		s.t.Fatal(err)
	}
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			log.Add(lines.Text())
		}
		exited <- server.Wait()
		log.Add("(exited)")
	}()
	s.server, s.log, s.exited = server, log, exited
	s.t.Cleanup(func() {
		if s.server == server {
			s.kill()
		}
		if s.t.Failed() {
			s.t.Log("the server's log:\n" + strings.Join(log.All(), "\n"))
		}
	})
}

// awaitLog returns the first line of the running server's log that contains text.
func (s *site) awaitLog(text string) string {
	s.t.Helper()
	for {
		for _, line := range s.log.All() {
			if strings.Contains(line, text) {
				return line
			}
			if line == "(exited)" {
				s.t.Fatalf("the server exited without logging %q", text)
			}
		}
		s.log.Next(s.t)
	}
}

func (s *site) signal(signal syscall.Signal) {
	s.t.Helper()
	if err := s.server.Process.Signal(signal); err != nil {
		s.t.Errorf("the server is not running: %v", err)
	}
}

func (s *site) kill() {
	s.t.Helper()
	s.signal(syscall.SIGKILL)
	<-s.exited
	s.server = nil
}

// stop drains the server, so that afterwards everything it had to send has been sent.
func (s *site) stop() {
	s.t.Helper()
	s.signal(syscall.SIGTERM)
	s.awaitExit()
}

func (s *site) awaitExit() {
	s.t.Helper()
	if err := <-s.exited; err != nil {
		s.t.Errorf("the server ended with: %v", err)
	}
	s.server = nil
}
