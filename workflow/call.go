package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"parley/agent"
	"parley/chat"
)

// callTool is tool.call.
type callTool struct {
	Tool      string          `yaml:"tool"`
	Call      string          `yaml:"call"`
	Arguments json.RawMessage `yaml:"arguments"`

	arguments shape
}

type callOutput struct {
	// Result is Text, decoded if that is JSON.
	Result   json.RawMessage `json:"result"`
	Text     string          `json:"text"`
	ActionID string          `json:"actionId,omitempty"`
}

func (s *callTool) check(c checker) []string {
	if c.choose("tool", &s.Tool, slices.Sorted(maps.Keys(c.names.Tools))...) && c.names.Tools[s.Tool] != (s.Call != "") {
		c.fault("call", "must name one of the server's tools if, and only if, the tool is an MCP server")
	}
	if s.Arguments == nil {
		s.Arguments = json.RawMessage("{}")
	}
	s.arguments = c.shape("arguments", s.Arguments)
	return []string{exitDone, exitProposed}
}

func (s *callTool) do(ctx context.Context, r *Run) (outcome, error) {
	arguments, err := s.arguments.fill(r.scope())
	if err != nil {
		return outcome{}, err
	}
	set, name := r.Tools[s.Tool], cmp.Or(s.Call, s.Tool)
	if r.Trial != nil {
		if tool, err := set.Find(ctx, name); err == nil && (!tool.ReadOnly || set.Approval) {
			exit := exitDone
			if set.Approval {
				exit = exitProposed
			}
			return r.pretend(exit, encode(callOutput{Text: "A trial does not call " + name + " with " + string(arguments)})), nil
		}
	}
	caller := r.caller()
	turn, err := r.backstage(ctx, caller, Blind)
	if err != nil {
		return outcome{}, err
	}
	draft, err := caller.Call(ctx, turn, set, chat.ToolCall{ID: r.stepKey(), Name: name, Arguments: string(arguments)})
	r.charge(caller, draft)
	if err != nil {
		return outcome{}, err
	}
	result := draft.Steps[len(draft.Steps)-1]
	output := callOutput{Result: encode(result.Text), Text: result.Text}
	switch {
	case result.Failed:
		return outcome{}, failure{errors.New(strings.TrimPrefix(result.Text, "Error: "))}
	case len(r.Proposed) > 0:
		return outcome{exit: exitProposed, output: encode(callOutput{ActionID: r.Proposed[0]})}, nil
	case json.Valid([]byte(result.Text)):
		output.Result = json.RawMessage(result.Text)
	}
	return outcome{exit: exitDone, output: encode(output)}, nil
}

// caller returns an agent with no name and no model, to make calls that none asked for.
func (r *Run) caller() *agent.Agent { return &agent.Agent{Redact: r.Redact} }
