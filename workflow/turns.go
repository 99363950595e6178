package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"parley/agent"
	"parley/chat"
	"parley/store"
)

// errSpent ends a run's model calls, but for those of its first reply.
var errSpent = errors.New("the run has used up what is left of a daily budget")

// agent returns the named agent, or else the default one.
func (r *Run) agent(name string) (*agent.Agent, error) {
	name = cmp.Or(name, r.DefaultAgent)
	if a := r.Agents[name]; a != nil {
		return a, nil
	}
	return nil, failure{fmt.Errorf("the config no longer has agent %q", name)}
}

// turn returns an agent's turn for the step in hand. If it proposes an action,
// followUp is the reply that comes after the decision.
func (r *Run) turn(ctx context.Context, a *agent.Agent, sight Sight, followUp reply) (agent.Turn, error) {
	turn, err := r.Host.Turn(ctx, a, sight)
	if errors.Is(err, ErrOverLimit) {
		return turn, failure{err}
	}
	hasRoom, spent := turn.HasRoom, r.Spend
	turn.Key, turn.ProposeAll = r.stepKey(), r.Trial != nil
	turn.HasRoom = func(more store.Spend) bool { return hasRoom(spent.Plus(more)) }
	propose := r.Host.Proposer(store.ProposalBody{Agent: followUp.Agent, Workflow: r.Workflow.Name, Topic: r.topic(), Confidence: r.Confidence, Send: followUp.Send})
	turn.Propose = func(ctx context.Context, key string, action store.Action) (string, error) {
		id, err := propose(ctx, key, action)
		r.mu.Lock()
		defer r.mu.Unlock()
		if err == nil && !slices.Contains(r.Proposed, id) {
			r.Proposed = append(r.Proposed, id)
		}
		return id, err
	}
	return turn, err
}

// backstage is turn for work that is no part of the conversation. Its tool calls
// are recorded in the run's journal, and it cannot change memory or settings.
func (r *Run) backstage(ctx context.Context, a *agent.Agent, sight Sight) (agent.Turn, error) {
	turn, err := r.turn(ctx, a, sight, reply{Send: SendWhereGranted})
	if err == nil && len(a.Models) > 0 && !turn.HasRoom(store.Spend{}) {
		return turn, failure{errSpent}
	}
	turn.Notes, turn.Builtins, turn.Memory.Keeps = nil, nil, ""
	turn.Steps, turn.Record = slices.Clone(r.Journal), r.journal
	return turn, err
}

func (r *Run) journal(ctx context.Context, step chat.Message) (chat.Message, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	step.Files, r.Journal = nil, append(r.Journal, step)
	state := string(encode(r.State))
	return step, r.Host.Commit(ctx, true, func(tx *store.Tx, _ Outbox) error { return tx.SaveCheckpoint(r.TurnID, r.Key, state) })
}

// ask has an agent answer text in one model call.
func (r *Run) ask(ctx context.Context, a *agent.Agent, instruction, text string) (string, error) {
	turn, err := r.backstage(ctx, a, Blind)
	if err != nil {
		return "", err
	}
	turn.Notes, turn.Input, turn.Shared = []string{instruction}, []chat.Message{{Role: chat.User, Text: text}}, false
	draft, err := a.Ask(ctx, turn)
	r.charge(a, draft)
	return draft.Text, err
}

// charge adds an agent's log and spend to the run's.
func (r *Run) charge(a *agent.Agent, draft agent.Draft) {
	r.Log, r.Spend = append(r.Log, draft.Log...), r.Spend.Plus(draft.Spend)
	if draft.Spend != (store.Spend{}) && r.Agents[a.Name] == a {
		r.Shares = append(r.Shares, Share{a.Name, draft.Spend})
	}
}
