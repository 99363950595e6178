// Package tally counts what a gateway does, for the console's charts.
package tally

import (
	"context"
	"sync"
	"time"

	"parley/chat"
	"parley/gateway"
	"parley/store"
)

// Tally is a gateway.Observer. It adds up in memory, so that a turn pays for no write.
type Tally struct {
	mu       sync.Mutex
	unstored map[store.ChannelHour]store.Activity
}

// New returns an empty Tally.
func New() *Tally { return &Tally{unstored: map[store.ChannelHour]store.Activity{}} }

// Ended implements gateway.Observer.
func (t *Tally) Ended(r gateway.Report) {
	a := store.Activity{Tokens: r.Spend.InputTokens + r.Spend.OutputTokens, Cost: r.Spend.Cost}
	if !r.Kind.IsEvent() {
		a.Messages, a.Last = r.Entries, time.Now().Add(-r.Took)
	}
	if r.Outcome == chat.Failed {
		a.Failures = 1
	}
	if r.Agent != "" {
		a.Answers, a.Waited = 1, r.Took
	}
	t.add(thisHour(r.Channel), a)
}

// Sent implements gateway.Observer.
func (t *Tally) Sent(s store.Send) {
	if s.State == store.Failed {
		t.add(thisHour(s.Channel), store.Activity{Failures: 1})
	}
}

func thisHour(channel string) store.ChannelHour {
	return store.ChannelHour{Channel: channel, Hour: time.Now().UTC().Truncate(time.Hour)}
}

func (t *Tally) add(at store.ChannelHour, a store.Activity) {
	t.mu.Lock()
	defer t.mu.Unlock()
	a.Add(t.unstored[at])
	t.unstored[at] = a
}

// Flush stores what has been counted, or keeps it for the next time.
func (t *Tally) Flush(ctx context.Context, db *store.Store) error {
	t.mu.Lock()
	counted := t.unstored
	t.unstored = map[store.ChannelHour]store.Activity{}
	t.mu.Unlock()
	if len(counted) == 0 {
		return nil
	}
	err := db.Write(ctx, func(tx *store.Tx) error {
		for at, a := range counted {
			if err := tx.AddActivity(at, a); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		for at, a := range counted {
			t.add(at, a)
		}
	}
	return err
}
