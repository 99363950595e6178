package agent

import (
	"context"

	"parley/agent/tools"
	"parley/store"
)

// Proposer stores a call for a person to decide on, and returns the proposal's id.
// A repeat of the key stores nothing more.
type Proposer func(ctx context.Context, key string, action store.Action) (id string, err error)

// proposing returns a tool whose calls become proposals.
func (r *run) proposing(set string, tool tools.Tool) tools.Tool {
	tool.Resumable, tool.Remote, tool.AsUser = true, false, false
	tool.Run = func(ctx context.Context, call tools.Call) (tools.Result, error) {
		if tool.Check != nil {
			if err := tool.Check(call.Arguments); err != nil {
				return tools.Result{}, err
			}
		}
		id, err := r.turn.Propose(ctx, call.Key, store.Action{Agent: r.agent.Name, Set: set, Tool: tool.Name, Arguments: call.Arguments, User: call.User})
		return tools.Result{Text: "This call is awaiting approval by a colleague (proposal " + id + "). It has not been made. " +
			"Do not repeat it, and promise no result."}, err
	}
	return tool
}
