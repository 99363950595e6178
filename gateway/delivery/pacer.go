package delivery

import (
	"context"
	"maps"
	"sync"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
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

// wait returns when a message may be sent to the recipient. chosen is Options.Rate.
func (p *pacer) wait(ctx context.Context, to chat.ID, traits channels.Traits, chosen *float64) error {
	rate := traits.Rate
	if chosen != nil {
		if rate = *chosen; rate == 0 {
			return nil
		}
	}
	// The recipient's turn comes first, so that waiting for it wastes none of the channel's.
	if err := sleepUntil(ctx, p.recipientSlot(to, traits.Gap)); err != nil || rate == 0 {
		return err
	}
	return sleepUntil(ctx, p.channelSlot(to, traits, time.Duration(float64(time.Second)/rate)))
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
