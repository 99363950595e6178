package gateway

import (
	"context"
	"errors"
	"strings"
	"time"

	"parley/chat/retry"
	"parley/store"
)

const (
	// offerInterval spaces a node's offers, each of which has the others list the inbox.
	offerInterval = 50 * time.Millisecond
	// configLag is how long a message waits for a node whose config knows how to answer it.
	configLag = 2 * time.Minute
)

// These undo a claim, so that another node can make it.
var (
	errNoRoom  = errors.New("the agent's model has no room here")
	errUnknown = errors.New("this node's config lacks what the entry needs")
)

// hear takes the signals of other nodes.
func (k *core) hear(s store.Signal) {
	g := k.current.Load()
	switch s.Kind {
	case store.WakeThread:
		k.turns.Wake(s.Key)
	case store.WakeLane:
		if channel, lane, _ := strings.Cut(s.Key, " "); g.senders[channel] != nil {
			g.senders[channel].Wake(lane)
		}
	case store.ResultReady:
		k.callers.nudge(s.Key)
	case store.TurnsOffered:
		k.turns.Sweep()
	case store.LookAgain:
		k.callers.nudgeAll()
		k.turns.Sweep()
		k.reminders.Sweep()
		k.timers.Sweep()
		for _, sender := range g.senders {
			sender.Sweep()
		}
	}
}

// offer has the other nodes look for threads that nobody has. It never blocks.
func (k *core) offer() {
	if k.offers.Add(1) > 1 {
		return
	}
	k.signalling.Go(func() {
		for n := int64(1); n > 0; n = k.offers.Add(-n) {
			ctx, cancel := context.WithTimeout(context.Background(), time.Second)
			// If it is lost, they look within a few seconds anyway.
			_ = k.db.Write(ctx, func(tx *store.Tx) error { return tx.Signal(store.Signal{Kind: store.TurnsOffered}) })
			_ = retry.Wait(ctx, offerInterval)
			cancel()
		}
	})
}

// takeSeat refuses a claim that would only wait here, while other nodes may be idle.
func (t *turn) takeSeat() error {
	if t.leave == nil && t.g.db.HasPeers() {
		if t.leave = t.agent.TryEnter(); t.leave == nil {
			return errNoRoom
		}
	}
	return nil
}

// claimWithSeat is claim. Where the model has no room, it offers the thread to the other
// nodes and waits, so that the first with room takes it.
func (t *turn) claimWithSeat(ctx context.Context, threadID string) (early *ending, err error) {
	if early, err = t.makeClaim(ctx, store.Repeatable, threadID); errors.Is(err, errNoRoom) {
		t.g.offer()
		if t.leave, err = t.agent.Enter(ctx); err == nil {
			early, err = t.makeClaim(ctx, store.Repeatable, threadID)
		}
	}
	if errors.Is(err, errUnknown) {
		// Nodes that all lack it would otherwise offer it back and forth without pause.
		if time.Since(t.last().Received) < time.Second {
			t.g.offer()
		}
		return &ending{postponed: time.Second}, nil
	}
	return early, err
}
