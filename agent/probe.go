package agent

import (
	"context"
	"time"

	"parley/agent/model"
	"parley/agent/tools"
)

// Probe sees into a turn, and into those of the agents that it asks. Its methods
// are called concurrently.
type Probe interface {
	// Asked is told of each call of a model, once it has ended.
	Asked(ModelCall)
	// Call is called in place of tool.Run.
	Call(ctx context.Context, tool tools.Tool, call tools.Call) (tools.Result, error)
}

// ModelCall is one attempt at an answer.
type ModelCall struct {
	Agent, Model string
	Request      model.Request
	Response     model.Response
	Err          error
	Took         time.Duration
}

type probeKey struct{}

// WithProbe returns a context in which every agent's work is shown to p.
func WithProbe(ctx context.Context, p Probe) context.Context {
	return context.WithValue(ctx, probeKey{}, p)
}

func probeOf(ctx context.Context) Probe {
	if p, ok := ctx.Value(probeKey{}).(Probe); ok {
		return p
	}
	return unprobed{}
}

type unprobed struct{}

func (unprobed) Asked(ModelCall) {}

func (unprobed) Call(ctx context.Context, tool tools.Tool, call tools.Call) (tools.Result, error) {
	return tool.Run(ctx, call)
}
