// Package scripts reads, runs and writes conversation tests. docs/testing.md
// describes their keys.
package scripts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"parley/agent"
	"parley/chat"
	"parley/config"
)

// MaxRepeat is the most runs of one script.
const MaxRepeat = 1000

// Script is one conversation, and what is expected of it.
type Script struct {
	Name          string              `yaml:"name,omitempty"`
	Agent         string              `yaml:"agent,omitempty"`
	Workflow      string              `yaml:"workflow,omitempty"`
	Channel       string              `yaml:"channel,omitempty"`
	Person        string              `yaml:"person,omitempty"`
	Memories      []string            `yaml:"memories,omitempty"`
	GroupMemories map[string][]string `yaml:"group_memories,omitempty"`
	Grants        []string            `yaml:"grants,omitempty"`
	ToolResults   []ToolResult        `yaml:"tool_results,omitempty"`
	Repeat        int                 `yaml:"repeat,omitempty"`
	PassRate      int                 `yaml:"pass_rate,omitempty"`
	Turns         []Turn              `yaml:"turns"`

	File string `yaml:"-"`
}

// Turn is one message.
type Turn struct {
	Say         string       `yaml:"say"`
	Subject     string       `yaml:"subject,omitempty"`
	ToolResults []ToolResult `yaml:"tool_results,omitempty"`
	Expect      Expect       `yaml:"expect,omitempty"`
}

// ToolResult stands in for a call of a tool.
type ToolResult struct {
	Tool   string          `yaml:"tool"`
	Result json.RawMessage `yaml:"result,omitempty"`
	Error  string          `yaml:"error,omitempty"`
}

// Expect is what must hold after a turn.
type Expect struct {
	Contains     []string                   `yaml:"contains,omitempty"`
	NotContains  []string                   `yaml:"not_contains,omitempty"`
	Matches      []string                   `yaml:"matches,omitempty"`
	NotMatches   []string                   `yaml:"not_matches,omitempty"`
	Tools        []string                   `yaml:"tools,omitempty"`
	NotTools     []string                   `yaml:"not_tools,omitempty"`
	Arguments    map[string]json.RawMessage `yaml:"arguments,omitempty"`
	Route        []string                   `yaml:"route,omitempty"`
	Remembers    []string                   `yaml:"remembers,omitempty"`
	NotRemembers []string                   `yaml:"not_remembers,omitempty"`
	Outcome      string                     `yaml:"outcome,omitempty"`
	Judge        []string                   `yaml:"judge,omitempty"`
}

// Read returns the scripts in a file, which has one in each YAML document.
func Read(path string) ([]Script, error) {
	all, err := config.ReadDocuments(path, (*Script).check)
	if err == nil && len(all) == 0 {
		err = fmt.Errorf("%s holds no test", path)
	}
	for i := range all {
		all[i].File, all[i].Name = path, cmp.Or(all[i].Name, fmt.Sprint(filepath.Base(path), " #", i+1))
	}
	return all, err
}

func (s *Script) check(d config.Document) {
	if len(s.Turns) == 0 {
		d.Fault("turns", "must list at least one, as in - say: Hello")
	}
	if s.Agent != "" && s.Workflow != "" {
		d.Fault("workflow", "cannot be given together with agent")
	}
	if s.Repeat > MaxRepeat {
		d.Fault("repeat", fmt.Sprint("must be at most ", MaxRepeat))
	}
	if s.PassRate > 100 {
		d.Fault("pass_rate", "must be a percentage from 1 to 100")
	}
	checkResults(d, "tool_results", s.ToolResults)
	for i := range s.Turns {
		key, turn := config.Item("turns", i), &s.Turns[i]
		if strings.TrimSpace(turn.Say) == "" {
			d.Fault(key+".say", "is required: what the person writes")
		}
		checkResults(d, key+".tool_results", turn.ToolResults)
		turn.Expect.check(d, key+".expect.")
	}
}

func checkResults(d config.Document, key string, results []ToolResult) {
	for i, r := range results {
		if r.Tool == "" || (r.Result == nil) == (r.Error == "") {
			d.Fault(config.Item(key, i), "must have tool, and either result or error")
		} else if agent.IsBuiltin(r.Tool) {
			d.Fault(config.Item(key, i), "names a built-in tool, which always runs; only HTTP and MCP tools take a result")
		}
	}
}

func (e *Expect) check(d config.Document, prefix string) {
	for key, texts := range map[string][]string{
		"contains": e.Contains, "not_contains": e.NotContains, "matches": e.Matches, "not_matches": e.NotMatches,
		"remembers": e.Remembers, "not_remembers": e.NotRemembers, "judge": e.Judge, "tools": e.Tools, "not_tools": e.NotTools,
	} {
		if texts == nil && d.Mentions(prefix+key) {
			d.Fault(prefix+key, "has no value, so it could never fail; a text that starts with # needs quotes")
		}
		for i, text := range texts {
			if _, err := regexp.Compile(text); err != nil && strings.HasSuffix(key, "matches") {
				d.Fault(config.Item(prefix+key, i), "is not a regular expression: "+err.Error())
			} else if strings.TrimSpace(text) == "" {
				d.Fault(config.Item(prefix+key, i), "is empty")
			}
		}
	}
	if e.Outcome != "" {
		d.Choose(prefix+"outcome", &e.Outcome, string(chat.Answered), string(chat.Proposed), string(chat.Held), string(chat.NotNeeded),
			string(chat.NotAllowed), string(chat.Command), string(chat.Failed))
	}
}
