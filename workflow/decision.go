package workflow

import (
	"cmp"
	"context"
	"errors"

	"parley/agent"
	"parley/chat"
	"parley/store"
)

// AfterDecision returns the workflow that follows the decision on an action. The call,
// or its refusal, enters the thread's history, and in a conversation the agent then replies.
func AfterDecision(p store.Proposal, inConversation bool) *Workflow {
	w := &Workflow{Name: p.Workflow, Steps: []Step{{ID: "decision", Use: string(p.State), Action: &perform{p}}}}
	if inConversation {
		w.Steps[0].Next = "reply"
		w.Steps = append(w.Steps, Step{ID: "reply", Use: "agent.reply", Action: &reply{Agent: p.Agent, Send: p.Send}})
	}
	return w
}

// toolOf returns the set that has an action's tool, with no need of approval.
func (l *Library) toolOf(action store.Action) (set agent.Toolset, ok bool) {
	if a := l.Agents[action.Agent]; a != nil {
		set, ok = a.Toolset(action.Set)
	}
	if !ok {
		set, ok = l.Tools[action.Set]
	}
	set.Approval = false
	return set, ok
}

// perform carries out the decision on an action.
type perform struct{ store.Proposal }

func (*perform) check(checker) []string { return nil }

func (p *perform) do(ctx context.Context, r *Run) (outcome, error) {
	set, ok := r.toolOf(p.Action)
	switch {
	case p.State == store.Rejected:
		set.Source = agent.Refusal(p.Action.Tool, errors.New("a colleague has rejected this call, and it was not made; do not make it again"))
	case !p.State.Allows():
		set.Source = agent.Refusal(p.Action.Tool, errors.New("nobody approved this call in time, and it was not made; do not make it again"))
	case !ok:
		set.Source = agent.Refusal(p.Action.Tool, errors.New("the call was approved, but its tool no longer exists"))
	}
	caller := r.caller()
	if a := r.Agents[p.Action.Agent]; a != nil {
		caller.Prompt = a.Prompt // for the secrets of its template
	}
	turn, err := r.turn(ctx, caller, Reading, reply{Agent: p.Agent, Send: p.Send})
	if err != nil {
		return outcome{}, err
	}
	turn.User, turn.Halt = p.Action.User, nil
	call := chat.ToolCall{ID: "decided_" + p.ID, Name: p.Action.Tool, Arguments: cmp.Or(p.Edited, string(p.Action.Arguments))}
	draft, err := caller.Call(ctx, turn, set, call)
	r.charge(caller, draft)
	if err != nil {
		return outcome{}, err
	}
	result := draft.Steps[len(draft.Steps)-1]
	return outcome{output: encode(callOutput{Text: result.Text}), acts: true, apply: func(e *ending) error {
		e.Topic, e.Confidence = p.Topic, p.Confidence
		e.Notes = []string{"Your latest tool call is one that was awaiting approval, and has now been decided. Tell the person what came of it."}
		switch quoted := Quote(chat.Clip(result.Text, 1000)); {
		case p.State.Allows() && result.Failed:
			return e.TellStaff("Action " + p.ID + " was approved, but did not go well:\n" + quoted)
		case p.State.Allows() && r.Host.Halted():
			return e.TellStaff("Action " + p.ID + " is done. The agent is paused, and has not told the person:\n" + quoted)
		}
		return nil
	}}, nil
}
