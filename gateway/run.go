package gateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"parley/chat"
	"parley/store"
	"parley/threading"
)

// ErrKeyReused reports an idempotency key that came with another request before.
var ErrKeyReused = errors.New("the Idempotency-Key was used for a different request")

// RunOptions are about the call, and not part of the request.
type RunOptions struct {
	// IdempotencyKey, if set, has a repeat of the request get the first one's result.
	IdempotencyKey string
	// OnText, if the request has Stream, is called with the answer so far.
	OnText func(soFar string)
}

// Run puts a request in its thread's inbox and waits for the result; with a
// WebhookURL it returns at once. The turn goes on if ctx ends after that.
func (g *Gateway) Run(ctx context.Context, req RunRequest, opts RunOptions) (Result, error) {
	if err := g.complete(&req); err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return g.await(ctx, &apiRun{RunRequest: req}, opts)
}

// RunWorkflow is Run for a workflow, whose input is a JSON object.
func (g *Gateway) RunWorkflow(ctx context.Context, name string, input json.RawMessage, opts RunOptions) (Result, error) {
	w := g.opts.Workflows[name]
	if w == nil {
		return Result{}, store.ErrNotFound
	}
	if w.Answers {
		return Result{}, fmt.Errorf("%w: workflow %s is run by messages; a trial runs it on a text", ErrInvalid, name)
	}
	if err := w.CheckInput(input); err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return g.await(ctx, &apiRun{Workflow: name, Input: input}, opts)
}

func (g *Gateway) await(ctx context.Context, run *apiRun, opts RunOptions) (Result, error) {
	if run.Key = rand.Text(); opts.IdempotencyKey != "" {
		run.Key, run.Keep = "given "+opts.IdempotencyKey, true
	}
	run.Awaited = !run.Keep && run.WebhookURL == "" && g.db.Shared()
	if err := errors.Join(CheckID("Idempotency-Key", opts.IdempotencyKey), run.prepare(g)); err != nil {
		return Result{}, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	caller, leave := g.callers.expect(run.Key)
	defer leave()
	entry, err := g.acceptRun(ctx, run)
	if err != nil {
		return Result{}, err
	}
	switch {
	case run.WebhookURL != "":
		return Result{Message: "The run was accepted, and its result will be posted to webhookUrl.", ThreadID: entry.ThreadID, Inputs: run.echo(entry.ThreadID)}, nil
	case entry.Outcome != "":
		return g.keptResult(ctx, run.Key)
	}
	// The turn has a deadline of its own, but only from its start.
	late := time.NewTimer(run.timeout() + time.Second)
	defer late.Stop()
	for {
		select {
		case <-late.C:
			const cause = "the run is out of time after waiting for its turn; it goes on, and its answer will be in the thread"
			return Result{Message: "The run is not finished.", Error: cause, TimedOut: true, ThreadID: entry.ThreadID, Inputs: run.echo(entry.ThreadID)}, nil
		case result := <-caller.result:
			return result, nil
		case <-caller.stored:
			if result, err := g.keptResult(ctx, run.Key); err == nil {
				return result, nil
			}
		case text := <-caller.text:
			if opts.OnText != nil {
				opts.OnText(text)
			}
		case <-ctx.Done():
			return Result{}, ctx.Err()
		}
	}
}

// acceptRun returns the run's entry, which for a repeat is the first one's.
func (g *Gateway) acceptRun(ctx context.Context, run *apiRun) (entry store.Entry, err error) {
	body, err := json.Marshal(run)
	if err != nil {
		return entry, err
	}
	err = g.commitAs(ctx, store.Awaited, func(c *change) (err error) {
		if run.Keep {
			if entry, err = c.EntryByKey(threading.APIChannel, run.Key); !errors.Is(err, store.ErrNotFound) {
				c.after = append(c.after, func() { g.turns.Wake(entry.ThreadID) })
				return err
			}
		}
		entry, err = c.enterRun(run, body)
		return err
	})
	if err == nil && !bytes.Equal(entry.Run, body) {
		err = ErrKeyReused
	}
	return entry, err
}

// enterRun takes a run and its JSON.
func (c *change) enterRun(run *apiRun, body json.RawMessage) (store.Entry, error) {
	placed, err := threading.Named(c.Tx, run.ThreadID, run.Agent, run.UserID)
	if err != nil {
		return store.Entry{}, err
	}
	entry := store.Entry{Kind: store.KindRun, Channel: threading.APIChannel, ThreadID: placed.ThreadID}
	entry.Shares, entry.Run = placed.Shares, body
	// The caller holds the API token, and so vouches for the user.
	entry.Message = chat.Inbound{Key: run.Key, Sender: run.UserID, Trust: chat.Verified, Reply: chat.Destination{To: run.UserID}}
	return entry, c.enter(entry)
}

func (g *Gateway) keptResult(ctx context.Context, key string) (result Result, err error) {
	kept, err := g.db.Read(ctx).Result(threading.APIChannel, key)
	if err != nil {
		return result, err
	}
	err = json.Unmarshal([]byte(kept), &result)
	return result, err
}
