package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"parley/agent/model"
	"parley/agent/tools"
)

const (
	queryParameters = `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`
	searchPassages  = 6
)

// IsBuiltin reports whether a tool's name belongs to Parley's own.
func IsBuiltin(name string) bool {
	return slices.Contains([]string{"remember", "forget", "search_knowledge", "remind", "set_preference", "hand_off"}, name)
}

// builtinTools returns those that this turn can use.
func (r *run) builtinTools(ctx context.Context) []tools.Tool {
	offered := append(r.memoryTools(), r.turn.Builtins...)
	if r.agent.hasKnowledge(ctx) {
		offered = append(offered, tools.Tool{
			Tool: model.Tool{
				Name:        "search_knowledge",
				Description: "Search your reference documents. Returns passages with their sources.",
				Parameters:  json.RawMessage(queryParameters),
			},
			ReadOnly: true,
			Run:      r.agent.searchKnowledge,
		})
	}
	return offered
}

func stringArgument(call tools.Call, name string) (value string, err error) {
	var arguments map[string]json.RawMessage
	if json.Unmarshal(call.Arguments, &arguments) != nil || json.Unmarshal(arguments[name], &value) != nil || value == "" {
		return "", fmt.Errorf("%q must be a string that is not empty", name)
	}
	return value, nil
}

func (a *Agent) hasKnowledge(ctx context.Context) bool {
	return a.Knowledge != nil && !a.Knowledge.Empty(ctx)
}

func (a *Agent) searchKnowledge(ctx context.Context, call tools.Call) (tools.Result, error) {
	query, err := stringArgument(call, "query")
	if err != nil {
		return tools.Result{}, err
	}
	passages, err := a.Knowledge.Search(ctx, query, searchPassages)
	if err != nil || len(passages) == 0 {
		return tools.Result{Text: "Nothing was found."}, err
	}
	return tools.Result{Text: quotePassages(passages)}, nil
}
