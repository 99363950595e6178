package gateway

import (
	"context"
	"errors"
	"slices"

	"parley/agent"
	"parley/store"
)

// maxRestarts is how often newer messages may restart one answer.
const maxRestarts = 2

var errSuperseded = errors.New("a newer message has restarted the answer")

// answer does the turn's work, and starts over when the same person writes more before
// anything has come of the answer. A resumed turn is finished as it was begun.
func (t *turn) answer(ctx context.Context, work func(context.Context, agent.Turn) (agent.Draft, error)) (agent.Draft, error) {
	var dropped agent.Draft
	for restarts := 0; ; restarts++ {
		request, err := t.request(ctx, t.agent)
		if err != nil {
			return dropped, err
		}
		runCtx, supersede := context.WithCancel(ctx)
		unwatch := func() {}
		if t.channel != nil && t.bell != nil {
			unwatch = t.bell.Attend(func() bool { return t.heed(runCtx, t.claim.Starts == 1 && restarts < maxRestarts, supersede) })
		}
		draft, err := work(runCtx, request)
		supersede()
		unwatch()

		draft.Log, draft.Spend = slices.Concat(dropped.Log, draft.Log), draft.Spend.Plus(dropped.Spend)
		if err == nil || !t.superseded {
			return draft, err
		}
		dropped = draft
		if err := t.extend(ctx); err != nil {
			return dropped, err
		}
	}
}

// heed halts the turn if staff have taken over and, if it may restart, calls supersede
// if a message has arrived that belongs in it. It reports whether the turn goes on.
func (t *turn) heed(ctx context.Context, mayRestart bool, supersede func()) bool {
	t.more = true
	// If a look fails, the turn's last commit finds the pause, and a message gets a turn of its own.
	if thread, err := t.g.db.Read(ctx).Thread(t.claim.ThreadID); err == nil && !thread.Paused.IsZero() {
		t.halt()
		return false
	}
	if burst, err := t.burst(t.g.db.Read(ctx)); mayRestart && err == nil && len(burst) > len(t.claim.Entries) && t.giveWay() {
		supersede()
		return false
	}
	return true
}

// burst returns the turn's entries and those that have joined them since.
func (t *turn) burst(r store.Reader) ([]store.Entry, error) {
	waiting, err := r.Waiting(t.claim.ThreadID, store.MaxBurst)
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	return waiting[:store.BurstLength(waiting, together)], nil
}

// giveWay marks the answer as superseded, unless the turn has acted or a
// draft is showing. From then on neither can happen.
func (t *turn) giveWay() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.superseded = !t.recorded && t.live.startOver()
	return t.superseded
}

// extend takes the messages that have joined the burst into the turn.
func (t *turn) extend(ctx context.Context) error {
	wider := *t.claim
	err := t.g.db.Write(ctx, func(tx *store.Tx) (err error) {
		if wider.Entries, err = t.burst(tx.Reader); err != nil {
			return err
		}
		if len(wider.Entries) < len(t.claim.Entries) {
			return store.ErrStale
		}
		if err := errors.Join(tx.Hold(&wider), tx.DropCheckpoints(wider.TurnID())); err != nil {
			return err
		}
		return t.applyShares(tx, wider.Entries[len(t.claim.Entries):])
	})
	if err == nil {
		t.claim.Entries, t.superseded = wider.Entries, false
	}
	return err
}
