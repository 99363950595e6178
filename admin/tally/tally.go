// Package tally counts what a gateway does, for the console's charts, for metrics and for alerts.
package tally

import (
	"context"
	"sync"
	"time"

	"parley/chat"
	"parley/gateway"
	"parley/gateway/delivery"
	"parley/store"
)

// Tally is a gateway.Observer. It adds up in memory, so that a turn pays for no write.
type Tally struct {
	mu       sync.Mutex
	unstored map[store.ChannelHour]store.Activity
	trouble  map[string]string
	metrics  metrics
}

// New returns an empty Tally.
func New() *Tally {
	return &Tally{unstored: map[store.ChannelHour]store.Activity{}, trouble: map[string]string{}, metrics: newMetrics()}
}

// Ended implements gateway.Observer.
func (t *Tally) Ended(r gateway.Report) {
	a := store.Activity{Tokens: r.Spend.InputTokens + r.Spend.OutputTokens, Cost: r.Spend.Cost}
	if !r.Kind.IsEvent() {
		a.Messages, a.Last = r.Entries, time.Now().Add(-r.Took)
	}
	if r.Outcome == chat.Failed {
		a.Failures = 1
		t.report("failed turns on "+r.Channel, "A message on "+r.Channel+" could not be answered, in thread "+r.ThreadID+". The console has the cause.")
	}
	if r.Agent != "" {
		a.Answers, a.Waited = 1, r.Took
	}
	t.add(thisHour(r.Channel), a)
	t.metrics.ended(r)
}

// Sent implements gateway.Observer.
func (t *Tally) Sent(s store.Send) {
	t.metrics.sent(s)
	if s.State == store.Failed {
		t.add(thisHour(s.Channel), store.Activity{Failures: 1})
	}
	if (s.State == store.Failed || s.Detail == delivery.Unanswered) && s.Kind != store.SendToStaff {
		t.report("failed sends on "+s.Channel, "A reply on "+s.Channel+" may not have arrived, in thread "+s.ThreadID+". It can be sent again from the console.")
	}
}

func (t *Tally) report(topic, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.trouble[topic] = text
}

// TakeTrouble returns a text on the latest failure of each kind since it was last called.
func (t *Tally) TakeTrouble() (byTopic map[string]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	byTopic, t.trouble = t.trouble, map[string]string{}
	return byTopic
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
