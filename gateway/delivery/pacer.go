package delivery

import (
	"context"
	"maps"
	"sync"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
	"parley/store"
)

// pacer keeps a channel within its provider's limits. Each lane asks for one
// slot at a time and slots are given in order of asking, so a chat with a long
// reply takes turns with the others.
type pacer struct {
	mu sync.Mutex
	// media and recipients hold the time of the next free slot.
	media      map[string]time.Time
	recipients map[chat.ID]time.Time
	pruneAt    int
}

func newPacer() *pacer {
	return &pacer{media: map[string]time.Time{}, recipients: map[chat.ID]time.Time{}}
}

// awaitTurn returns when a send may be attempted, after which leave must be called. All
// waiting comes before the attempt is recorded: a crash after that leaves it in doubt.
func (c *courier) awaitTurn(ctx context.Context, send store.Send, traits channels.Traits) (leave func(), err error) {
	if rate := c.opts.Rate; rate != nil {
		if traits.Rate = *rate; *rate == 0 {
			traits.Gap = 0
		}
	}
	if traits.Rate > 0 || traits.Gap > 0 {
		if err = c.pacer.wait(ctx, send.To.To, traits); err == nil && c.db.HasPeers() {
			err = c.awaitSharedSlot(ctx, send, traits)
		}
	}
	if err != nil || traits.Connections == 0 {
		return func() {}, err
	}
	c.opened.Do(func() { c.connections = make(chan struct{}, traits.Connections) })
	select {
	case c.connections <- struct{}{}:
		return func() { <-c.connections }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// awaitSharedSlot holds a send, whose turn has come on this node, to the pace of all nodes together.
func (c *courier) awaitSharedSlot(ctx context.Context, send store.Send, traits channels.Traits) error {
	// A wait for one recipient must not hold the whole channel up.
	paces := []store.Pace{{Name: "to " + string(send.To.To), Gap: traits.Gap, Horizon: 20 * time.Millisecond}}
	if traits.Rate > 0 {
		paces = append(paces, store.Pace{Name: traits.Medium, Gap: gapOf(traits.Rate), Horizon: time.Second + 2*gapOf(traits.Rate)})
	}
	for {
		var (
			wait  time.Duration
			taken bool
		)
		err := c.db.Write(ctx, func(tx *store.Tx) (err error) {
			wait, taken, err = tx.TakeSlot(send, paces...)
			return err
		})
		if err == nil {
			err = sleepUntil(ctx, time.Now().Add(wait))
		}
		if err != nil || taken {
			return err
		}
		if err := c.pacer.wait(ctx, send.To.To, channels.Traits{Medium: traits.Medium, Rate: traits.Rate}); err != nil {
			return err
		}
	}
}

func gapOf(rate float64) time.Duration { return time.Duration(float64(time.Second) / rate) }

// wait returns when this node may send a message to the recipient.
func (p *pacer) wait(ctx context.Context, to chat.ID, traits channels.Traits) error {
	// The recipient's turn comes first, so that waiting for it wastes none of the channel's.
	if err := sleepUntil(ctx, p.recipientSlot(to, traits.Gap)); err != nil || traits.Rate == 0 {
		return err
	}
	return sleepUntil(ctx, p.channelSlot(to, traits, gapOf(traits.Rate)))
}

func (p *pacer) recipientSlot(to chat.ID, gap time.Duration) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if len(p.recipients) > p.pruneAt {
		maps.DeleteFunc(p.recipients, func(_ chat.ID, next time.Time) bool { return next.Before(now) })
		p.pruneAt = 2*len(p.recipients) + 100
	}
	slot := later(now, p.recipients[to])
	p.recipients[to] = slot.Add(gap)
	return slot
}

func (p *pacer) channelSlot(to chat.ID, traits channels.Traits, gap time.Duration) time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	slot := later(time.Now(), p.media[traits.Medium])
	p.media[traits.Medium] = slot.Add(gap)
	p.recipients[to] = later(p.recipients[to], slot.Add(traits.Gap))
	return slot
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func sleepUntil(ctx context.Context, t time.Time) error {
	if pause := time.Until(t); pause > 0 {
		return retry.Wait(ctx, pause)
	}
	return nil
}
