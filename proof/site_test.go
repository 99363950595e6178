package proof

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"parley/agent/model/modeltest"
	"parley/channels/channeltest"
	"parley/proof/node"
	"parley/store/storetest"
)

const apiToken = "token-for-tests"

// plan describes a site. Parley has its defaults, but for pacing and caps on people.
type plan struct {
	ways []string
	// database is a new SQLite file if empty, and nodes is 1 if 0.
	database string
	nodes    int
	// Further keys in flow style, and further lines at the config's top level.
	modelKeys, agentKeys, channelKeys, top string
	// under is a command that runs each node, and env is added to its environment.
	under, env []string

	// regulars, if set, are the people who converse, in place of strangers.
	regulars []int
	// think is how long the model takes, and expect what every prompt must hold.
	think  time.Duration
	expect string
	// toolBytes, if set, gives the agent a tool with results of that size.
	toolBytes int
	// mishaps, if set, makes calls go wrong.
	mishaps *dice
}

// site is an installation of Parley with its fakes, and the ledger of what they see.
type site struct {
	plan
	ledger
	t    testing.TB
	dir  string
	open []*way
	// running are the nodes' processes, and front passes requests to them.
	running []*node.Process
	front   *balancer
	model   *model
	people  atomic.Int64
	// startUp is how long the newest process took until it served.
	startUp time.Duration
	// commandCPU is what the commands of the terminal have used.
	commandCPU atomic.Int64
}

// newSite starts the fakes and writes the config.
func newSite(t testing.TB, p plan) *site {
	s := &site{plan: p, t: t, dir: t.TempDir()}
	s.rejections, s.running = map[string]int{}, make([]*node.Process, max(p.nodes, 1))
	s.front, s.model = newBalancer(s), newModel(s)
	var channels, tools string
	for _, name := range p.ways {
		w := s.openWay(name)
		if s.open = append(s.open, w); w.provider != nil {
			channels += fmt.Sprintf("  %s: {<<: [%s, {type: %s, allow: '*', send_rate: 0, %s}], %s}\n", w.channel, w.provider.Settings(), w.kind, w.keys, p.channelKeys)
		}
	}
	if channels != "" {
		channels = "channels:\n" + channels
	}
	if p.toolBytes > 0 {
		tools = "tools: [act]"
		s.top += fmt.Sprintf("\ntools: {act: {type: http, url: %q, description: Acts., timeout: %v}}", s.model.toolURL, s.model.toolTimeout().Seconds())
	}
	s.writeFile("parley.yaml", fmt.Sprintf(`listen: 127.0.0.1:0
public_url: %s
api_token: %s
database: %q
limits: {turns_per_person_per_minute: 0, turns_per_person_per_day: 1000000, tokens_per_person_per_day: 1000000000}
models:
  main: {<<: {provider: openai, model: some-model, api_key: %s, base_url: %q}, %s}
agents:
  helper: {<<: {model: main, prompt: You help., %s}, %s}
%s
%s`, channeltest.PublicURL, apiToken, cmp.Or(p.database, storetest.SQLite(t)), modeltest.Key, s.model.url, p.modelKeys, tools, p.agentKeys, s.top, channels))
	_, err := binary()
	must(t, err)
	return s
}

func (s *site) writeFile(name, content string) {
	path := filepath.Join(s.dir, name)
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s.t, os.WriteFile(path, []byte(content), 0o600))
}

func (s *site) command(under []string, args ...string) *exec.Cmd {
	parley, _ := binary() // newSite has seen any error
	args = slices.Concat(under, []string{parley}, args)
	return node.Command(s.dir, slices.Concat(s.env, extraEnv), args[0], args[1:]...)
}

// start returns once every node serves and every channel is connected.
func (s *site) start() *site {
	for i := range s.running {
		s.startNode(i)
	}
	for _, w := range s.open {
		connected := func(p *node.Process) bool {
			return slices.ContainsFunc(p.Logged("channel connected"), func(line string) bool {
				return slices.Contains(strings.Fields(line), "channel="+w.channel)
			})
		}
		if w.provider != nil && !eventually(func() bool { return slices.ContainsFunc(s.running, connected) }) {
			s.t.Fatalf("channel %s did not connect", w.name)
		}
	}
	return s
}

func (s *site) startNode(i int) {
	began := time.Now()
	s.running[i] = node.Start(s.t, s.command(s.under, "serve"))
	s.startUp = time.Since(began)
	s.front.route(i, s.running[i].URL)
}

func (s *site) stop() {
	for _, p := range s.running {
		p.Stop()
	}
}

// request calls the API at a URL, or at a path on any node.
func (s *site) request(method, target, body string) ([]byte, error) {
	via := s.front.transport.RoundTrip
	if strings.HasPrefix(target, "/") {
		via, target = s.front.forward, frontURL+target
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+apiToken)
	resp, err := via(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s: %s: %s", method, req.URL.Path, resp.Status, answer)
	}
	return answer, err
}

func call[T any](s *site, method, path, body string) (result T, err error) {
	answer, err := s.request(method, path, body)
	if err == nil {
		err = json.Unmarshal(answer, &result)
	}
	return result, err
}

// cpu returns what Parley's processes have used, without PostgreSQL's.
func (s *site) cpu() time.Duration {
	const tick = 10 * time.Millisecond
	total := time.Duration(s.commandCPU.Load())
	for _, p := range s.running {
		fields := strings.Fields(s.proc(p, "stat", ")"))
		total += time.Duration(number(s.t, fields[11])+number(s.t, fields[12])) * tick
	}
	return total
}

// memory returns the MiB that the nodes hold: now, and at their peaks.
func (s *site) memory() (now, peak float64) {
	for _, p := range s.running {
		now += number(s.t, strings.Fields(s.proc(p, "status", "VmRSS:"))[0]) / 1024
		peak += number(s.t, strings.Fields(s.proc(p, "status", "VmHWM:"))[0]) / 1024
	}
	return now, peak
}

// proc returns what follows a label in one of the kernel's files on a process.
func (s *site) proc(p *node.Process, file, label string) string {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID, file))
	must(s.t, err)
	_, rest, _ := strings.Cut(string(content), label)
	return rest
}

func number(t testing.TB, text string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(text, 64)
	must(t, err)
	return n
}
