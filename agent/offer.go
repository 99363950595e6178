package agent

import (
	"context"
	"slices"

	"parley/agent/tools"
	"parley/store"
)

// maxTools is the most that OpenAI takes in one request.
const maxTools = 128

// offer fills r.tools with those that this turn can use, in a fixed order. A set
// that cannot be reached is left out, and the turn goes on without it.
func (r *run) offer(ctx context.Context) {
	r.tools = r.builtinTools(ctx)
	var seen []string
	for _, set := range slices.Concat(r.prompt.tools, r.agent.Tools, r.turn.Tools) {
		if slices.Contains(seen, set.Name) {
			continue
		}
		seen = append(seen, set.Name)
		offered, err := set.Tools(context.WithValue(ctx, callerKey{}, r))
		if err != nil {
			r.logf("The tools of %s are not available: %v", set.Name, err)
		}
		for _, tool := range offered {
			r.add(set, tool)
		}
	}
}

// add offers a tool, under its set's name too if its own is taken.
func (r *run) add(set Toolset, tool tools.Tool) {
	if tool.AsUser && r.turn.User == "" {
		r.logf("Tool %s is withheld: it needs a verified user who alone reads the answer", tool.Name)
		return
	}
	proposed := slices.ContainsFunc(r.turn.Proposed, func(a store.Action) bool { return a.Set == set.Name && a.Tool == tool.Name })
	if set.Approval || proposed || (r.turn.ProposeAll && !tool.ReadOnly) {
		if r.turn.Propose == nil {
			r.logf("Tool %s is withheld: nobody could approve its calls", tool.Name)
			return
		}
		tool = r.proposing(set.Name, tool)
	}
	if _, taken := r.tool(tool.Name); taken || IsBuiltin(tool.Name) {
		tool.Name = tools.SafeName(set.Name + "_" + tool.Name)
	}
	if _, taken := r.tool(tool.Name); taken || len(r.tools) == maxTools {
		r.logf("Tool %s is left out: its name is taken, or there are over %d tools", tool.Name, maxTools)
		return
	}
	r.tools = append(r.tools, tool)
}
