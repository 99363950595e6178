package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"parley/agent"
	"parley/chat"
	"parley/memory"
	"parley/store"
	"parley/workflow"
)

// apiRun is a RunRequest as its inbox entry holds it.
type apiRun struct {
	Key string `json:"key"`
	// Keep is true if the result is to be stored, for a repeat of the request.
	Keep bool `json:"keep,omitempty"`
	// Awaited is true if a caller who has given no key waits for the result, perhaps on another node.
	Awaited bool `json:"awaited,omitempty"`
	RunRequest
	// Workflow, if set, is run on Input in place of an agent's turn.
	Workflow string          `json:"workflow,omitempty"`
	Input    json.RawMessage `json:"input,omitempty"`

	workflow *workflow.Workflow
	prompt   *agent.Prompt
	tools    []agent.Toolset
}

// decodeRun takes a decision, which has no request, for a run that nobody waits for.
func decodeRun(stored json.RawMessage) (*apiRun, error) {
	var run apiRun
	if stored == nil {
		return &run, nil
	}
	if err := json.Unmarshal(stored, &run); err != nil {
		return nil, fmt.Errorf("the stored request cannot be read: %w", err)
	}
	return &run, nil
}

// prepare reads the run's own prompt, and finds its workflow and the tools that it adds.
func (r *apiRun) prepare(g *Gateway) error {
	if r.workflow = g.opts.Workflows[r.Workflow]; r.Workflow != "" && r.workflow == nil {
		return fmt.Errorf("the config has no workflow %q", r.Workflow)
	}
	if r.Agent == "" {
		r.Agent = g.opts.LeadAgent(r.workflow)
	}
	if r.SystemPrompt != "" {
		prompt, err := agent.ParsePrompt(r.SystemPrompt, g.opts.Transport)
		if err != nil {
			return fmt.Errorf("systemPrompt: %w", err)
		}
		r.prompt = &prompt
	}
	for _, name := range r.Tools {
		set, ok := g.opts.Tools[name]
		if !ok {
			return fmt.Errorf("tools: the config has no tool %q", name)
		}
		r.tools = append(r.tools, set)
	}
	return nil
}

// echo returns the request for its result, without a template's URLs and keys.
func (r *apiRun) echo(threadID string) RunRequest {
	inputs := r.RunRequest
	if inputs.ThreadID, inputs.SystemPrompt = threadID, ""; r.prompt != nil {
		inputs.SystemPrompt = r.prompt.Text
	}
	return inputs
}

func (r *apiRun) timeout() time.Duration {
	return cmp.Or(time.Duration(r.Timeout*float64(time.Second)), defaultTimeout)
}

func (r *apiRun) input(user chat.ID, audience chat.Readers, at time.Time) (messages []chat.Message) {
	for _, line := range r.lines() {
		m := line.message()
		if m.Readers, m.At = audience, at; m.Role == chat.User {
			m.Author = user
		}
		messages = append(messages, m)
	}
	return messages
}

// shapeRun applies the request's options to the turn.
func (t *turn) shapeRun(turn *agent.Turn) {
	r, g := t.run, t.g
	turn.Prompt, turn.Tools, turn.Notes = r.prompt, r.tools, []string{r.AdditionalInstructions}
	if r.UseMemory {
		turn.Memory = memory.ScopeOf(*t.last(), t.readers, g.opts.Groups)
	}
	if r.MessageHistory != nil {
		turn.Summary, turn.Earlier = "", nil
		for _, line := range r.MessageHistory {
			turn.Earlier = append(turn.Earlier, line.message())
		}
	}
	if r.Stream {
		turn.OnText = func(soFar string) { g.callers.show(r.Key, soFar) }
	}
}

// commitResult stores a run's result if it is to be kept or to reach another node, or queues it as send if
// it is to be posted.
func (t *turn) commitResult(c *change, end *ending, send store.Send) error {
	if elsewhere := t.run.Awaited && !t.g.callers.has(t.run.Key); !elsewhere && !t.run.Keep && t.run.WebhookURL == "" {
		return nil
	}
	body, err := json.Marshal(t.result(end))
	if err != nil {
		return err
	}
	if t.run.WebhookURL == "" {
		return errors.Join(c.SaveResult(t.claim.TurnID(), string(body)), c.Signal(store.Signal{Kind: store.ResultReady, Key: t.run.Key}))
	}
	send.To.Place, send.Text, send.Files = t.run.WebhookURL, string(body), nil
	return c.send(send)
}
