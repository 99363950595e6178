package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"parley/agent"
	"parley/agent/model"
	"parley/chat"
	"parley/store"
)

var errTimedOut = errors.New("the turn ran out of time")

// think runs the agent or the workflow. An error leaves the turn unfinished; the
// model's own failure is an ending.
func (t *turn) think(ctx context.Context) (*ending, error) {
	if t.channel != nil {
		t.halted, t.halt = context.WithCancel(context.Background())
		defer t.halt()
		if t.claim.Paused {
			t.halt()
		}
	}
	switch kind := t.last().Kind; {
	case kind == store.KindUnconfirmed:
		// The files are read now, so that the agent has them if the sender confirms.
		return &ending{outcome: chat.Unconfirmed, reason: "the sender was asked to reply once", reply: agent.Draft{Text: confirmText}}, t.readEntries(ctx)
	case kind == store.KindMessage && t.claim.Paused:
		_, err := t.request(ctx, t.agent)
		return t.held(), err
	}
	// A backlog must not use up the time of the turns that wait in it.
	if t.leave == nil {
		var err error
		if t.leave, err = t.agent.Enter(ctx); err != nil {
			return &ending{}, err
		}
	}
	defer t.leaveSeat()
	if len(t.g.opts.Workflows) > 0 {
		ctx = context.WithValue(ctx, callerKey{}, host{turn: t})
	}
	if probe := t.g.opts.Probe; probe != nil {
		ctx = agent.WithProbe(ctx, probe)
	}
	began, work := time.Now(), t.runAgent
	if t.workflow != nil {
		work = t.runWorkflow
	}
	end, draft, err := work(ctx)
	if err != nil && ctx.Err() == nil && t.isHalted() {
		end, err = t.held(), nil
	}
	end.began, end.reply.Steps = began, draft.Steps
	end.reply.Log, end.reply.Spend = slices.Concat(draft.Log, t.nested.Log), draft.Spend.Plus(t.nested.Spend)
	return end, err
}

func (t *turn) runAgent(ctx context.Context) (*ending, agent.Draft, error) {
	timeout := defaultTimeout
	if t.run != nil {
		timeout = t.run.timeout()
	}
	turnCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	draft, err := t.answer(turnCtx, t.agent.Run)
	if err == nil {
		return &ending{outcome: chat.Answered, reply: draft}, draft, nil
	}
	_, modelFailed := errors.AsType[*model.Error](err)
	timedOut := turnCtx.Err() != nil
	if ctx.Err() != nil || t.isHalted() || (!modelFailed && !timedOut) {
		return &ending{}, draft, err
	}
	if timedOut {
		err = fmt.Errorf("%w after %v", errTimedOut, timeout)
	}
	end := t.failure(err)
	end.timedOut = timedOut
	return end, draft, nil
}

// failure keeps the cause for the operator, and gives a person only a neutral notice.
func (t *turn) failure(cause error) *ending {
	end := &ending{outcome: chat.Failed, reason: t.g.opts.Redact(cause.Error())}
	if t.run == nil && t.workflow == nil {
		end.reply.Text = failureText
	}
	end.forStaff = t.run == nil && t.workflow != nil
	return end
}
