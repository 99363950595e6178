package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"parley/agent/model"
	"parley/agent/tools"
	"parley/chat"
)

// Ask makes one model call, with the agent's prompt, the turn's Notes and its
// Input: no tools, memory or knowledge. Its errors are those of Run.
func (a *Agent) Ask(ctx context.Context, turn Turn) (Draft, error) {
	turn.Earlier, turn.Steps = nil, nil
	r := a.newRun(turn)
	resp, err := r.complete(ctx, model.Request{System: r.prompt.Text, Context: join(r.notes(), "\n")})
	if r.draft.Text = strings.TrimSpace(resp.Text); err == nil && r.draft.Text == "" {
		err = &model.Error{Err: errEmptyAnswer}
	}
	return r.draft, err
}

// Call makes one tool call that no model asked for, recorded and resumed like any
// other. The last of the Draft's Steps is its result, which may be a failure.
func (a *Agent) Call(ctx context.Context, turn Turn, set Toolset, call chat.ToolCall) (Draft, error) {
	r := a.newRun(turn)
	tool, err := set.Find(ctx, call.Name)
	if err != nil {
		tool = Refusal(call.Name, err)
	}
	if r.add(set, tool); len(r.tools) == 1 {
		r.tools[0].Name = call.Name
	}
	if len(turn.Steps) > 0 {
		err = r.resumeCalls(ctx)
	} else if err = r.record(ctx, chat.Message{Role: chat.Assistant, Calls: []chat.ToolCall{call}}); err == nil {
		err = r.callTools(ctx, []chat.ToolCall{call}, nil)
	}
	return r.draft, err
}

// Refusal returns a tool that does nothing, and fails with cause.
func Refusal(name string, cause error) tools.Tool {
	return tools.Tool{Tool: model.Tool{Name: name}, Resumable: true, Run: func(context.Context, tools.Call) (tools.Result, error) {
		return tools.Result{}, cause
	}}
}

// Find returns the set's tool of that name.
func (s Toolset) Find(ctx context.Context, name string) (tools.Tool, error) {
	offered, err := s.Tools(ctx)
	i := slices.IndexFunc(offered, func(t tools.Tool) bool { return t.Name == tools.SafeName(name) })
	switch {
	case i >= 0:
		return offered[i], nil
	case err != nil:
		return tools.Tool{}, errors.New("the call was not made: the tool's server cannot be reached")
	}
	return tools.Tool{}, errors.New("there is no tool " + name)
}

// Toolsets returns those of the agent's prompt and its config.
func (a *Agent) Toolsets() []Toolset { return slices.Concat(a.Prompt.tools, a.Tools) }

// Toolset returns the agent's own set of that name.
func (a *Agent) Toolset(name string) (Toolset, bool) {
	sets := a.Toolsets()
	if i := slices.IndexFunc(sets, func(s Toolset) bool { return s.Name == name }); i >= 0 {
		return sets[i], true
	}
	return Toolset{}, false
}
