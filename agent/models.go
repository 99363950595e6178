package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"parley/agent/model"
	"parley/chat/retry"
	"parley/store"
)

const (
	maxAttempts   = 5
	maxRetryPause = 8 * time.Second
	maxAskedPause = time.Minute
	// With a fallback at hand, a model gets one more attempt, and only a prompt one.
	attemptsBeforeFallback = 2
	maxPauseBeforeFallback = 2 * time.Second
)

// Model is a configured model.
type Model struct {
	model.Model
	Name string
	// TextTools is true if it has no native tool calls, and is told of tools in words.
	TextTools bool
	Price     Price
	// Turns has room for as many turns as should be under way on it at once.
	Turns chan struct{}
}

// Enter waits until the agent's model has room for another turn, which must then leave.
func (a *Agent) Enter(ctx context.Context) (leave func(), err error) {
	turns := a.Models[0].Turns
	select {
	case turns <- struct{}{}:
		return func() { <-turns }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// TryEnter is Enter, but returns nil in place of waiting.
func (a *Agent) TryEnter() (leave func()) {
	turns := a.Models[0].Turns
	select {
	case turns <- struct{}{}:
		return func() { <-turns }
	default:
		return nil
	}
}

// Price is what a million tokens of each kind cost.
type Price struct{ Input, Cached, Output float64 }

func (p Price) of(u model.Usage) store.Spend {
	cost := (float64(u.Input-u.Cached)*p.Input + float64(u.Cached)*p.Cached + float64(u.Output)*p.Output) / 1e6
	return store.Spend{InputTokens: u.Input, CachedTokens: u.Cached, OutputTokens: u.Output, Cost: cost}
}

// complete gets the model's next message. It tries again after passing failures,
// with less if the request is more than the model takes, and then with the next
// model, which serves the rest of the turn.
func (r *run) complete(ctx context.Context, req model.Request) (model.Response, error) {
	if halt := r.turn.Halt; halt != nil {
		if halt.Err() != nil {
			return model.Response{}, halt.Err()
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(halt, cancel)()
	}
	for failures := 0; ; {
		resp, err := r.attempt(ctx, req)
		failure, ok := errors.AsType[*model.Error](err)
		if !ok || ctx.Err() != nil {
			return resp, err
		}
		failures++
		pause, again := pauseAfter(err, failures)
		hasFallback := len(r.models) > 1
		switch {
		case failure.Class == model.TooLong && r.shrink():
			r.logf("The request was too long; trying again with less")
			failures = 0
		case again && (!hasFallback || (failures < attemptsBeforeFallback && pause <= maxPauseBeforeFallback)):
			r.logf("Model %s failed (%v); trying again in %v", r.models[0].Name, err, pause.Round(time.Millisecond))
			if err := retry.Wait(ctx, pause); err != nil {
				return resp, err
			}
		case hasFallback:
			r.logf("Model %s failed (%v); going on with %s", r.models[0].Name, err, r.models[1].Name)
			r.agent.Log.Warn("a model failed, and its fallback takes over", "model", r.models[0].Name, "cause", err)
			r.models, failures = r.models[1:], 0
		case failure.Class == model.Permanent && r.dropImages():
			r.logf("The model refused the request (%v); trying again without images", err)
		default:
			return resp, err
		}
	}
}

// attempt makes one call. A model that hangs leaves its fallback half the time.
func (r *run) attempt(ctx context.Context, req model.Request) (model.Response, error) {
	m, callCtx := r.models[0], ctx
	if deadline, ok := ctx.Deadline(); ok && len(r.models) > 1 {
		var cancel context.CancelFunc
		callCtx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	req.Messages, req.OnText = r.transcript(m.TextTools), r.streamer(m)
	if m.TextTools {
		req = withToolsInWords(req)
	}
	began := time.Now()
	resp, err := m.Complete(callCtx, req)
	probeOf(ctx).Asked(ModelCall{r.agent.Name, m.Name, req, resp, err, time.Since(began)})
	if err != nil {
		if callCtx.Err() != nil {
			r.spend(m.Price.of(guessUsage(req, resp))) // the provider charges for a call that is given up
		}
		if ctx.Err() == nil && callCtx.Err() != nil {
			err = &model.Error{Err: fmt.Errorf("no answer in %v", time.Since(began).Round(time.Second))}
		}
		return resp, err
	}
	if resp.Usage == (model.Usage{}) {
		resp.Usage = guessUsage(req, resp) // some servers report none, and budgets must still hold
	}
	r.spend(m.Price.of(resp.Usage))
	r.logf("Model %s answered in %d ms: %d tokens in, %d out, %d tool calls",
		m.Name, time.Since(began).Milliseconds(), resp.Usage.Input, resp.Usage.Output, len(resp.Calls))
	if resp.Truncated {
		r.logf("The answer was cut off at the model's token limit")
	}
	return resp, nil
}

func guessUsage(req model.Request, resp model.Response) model.Usage {
	const bytesPerToken = 4
	in, out := len(req.System)+len(req.Context), len(resp.Text)
	for _, m := range req.Messages {
		in += len(m.Text)
	}
	for _, tool := range req.Tools {
		in += len(tool.Description) + len(tool.Parameters)
	}
	for _, call := range resp.Calls {
		out += len(call.Arguments)
	}
	return model.Usage{Input: in / bytesPerToken, Output: out / bytesPerToken}
}

// pauseAfter says whether to call a model again after it has failed so often in a
// row, and how long to wait first.
func pauseAfter(err error, failures int) (pause time.Duration, again bool) {
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Class != model.Temporary || failures >= maxAttempts || failure.After > maxAskedPause {
		return 0, false
	}
	return retry.Delay(failures, maxRetryPause, failure.After), true
}

// streamer returns the OnText for one model call. Nothing is streamed from a model
// whose text may turn out to be a tool call.
func (r *run) streamer(m Model) func(string) {
	if r.turn.OnText == nil || m.TextTools || r.prompt.IsTemplate {
		return nil
	}
	var soFar strings.Builder
	return func(piece string) {
		soFar.WriteString(piece)
		r.turn.OnText(soFar.String())
	}
}
