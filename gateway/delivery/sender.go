// Package delivery sends what is in the outbox. Adapters say why a send failed;
// this package alone decides what follows.
package delivery

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/gateway/lanes"
	"parley/store"
)

// maxLanes bounds one channel's sends in progress.
const maxLanes = 512

// Outlet is the sending half of a channels.Adapter.
type Outlet interface {
	Traits(to chat.Destination) channels.Traits
	Render(to chat.Destination, markdown string, files []chat.Attachment) []channels.Part
	Send(ctx context.Context, out channels.Outgoing) (providerID string, err error)
}

// Options configure the Sender of one channel.
type Options struct {
	Channel string
	Outlet  Outlet
	// Rate replaces the provider's limit in messages a second. Zero turns all pacing off.
	Rate *float64
	// FilesURL, followed by a file's id, is where a provider can fetch it.
	FilesURL string
	// Permit, if set, judges each attempt in the transaction that records it.
	Permit func(tx *store.Tx, send store.Send, part channels.Part) (Verdict, error)
	// Health is told when the provider starts to need the operator, and nil when it takes a send.
	Health func(error)
	// Ended is told of each message that the Sender has finished with.
	Ended  func(store.Send)
	Redact func(string) string
	Log    *slog.Logger
}

// Verdict says whether an attempt may be made. It may if there is no Reason.
type Verdict struct {
	// Reason blocks the send or, if Until is set, holds it back.
	Reason string
	Until  time.Time
	// Copied are those of its copies that may go.
	Copied []chat.ID
	// After, if set, is called once the transaction has been committed.
	After func()
}

// Sender delivers one channel's outbox. Call Wake with a send's Lane once it is queued.
type Sender struct {
	*lanes.Runner
	db      *store.Store
	channel string
	pacer   *pacer
	courier atomic.Pointer[courier]
}

// NewSender returns a Sender that is idle until it is woken or resumed.
func NewSender(db *store.Store, opts Options) *Sender {
	s := &Sender{db: db, channel: opts.Channel, pacer: newPacer()}
	s.Runner = lanes.New(s, maxLanes, opts.Log)
	s.Configure(opts)
	return s
}

// Configure replaces the options, all but Channel, for the messages not yet begun.
func (s *Sender) Configure(opts Options) {
	s.courier.Store(&courier{db: s.db, opts: opts, pacer: s.pacer})
}

// Pending implements lanes.Queues.
func (s *Sender) Pending(ctx context.Context, after string, limit int) ([]store.Pending, error) {
	return s.db.Read(ctx).PendingLanes(s.channel, after, limit)
}

// Work implements lanes.Queues.
func (s *Sender) Work(ctx context.Context, lane string, _ *lanes.Bell) (time.Time, error) {
	const batch, maxReads = 4, 100
lane:
	for range maxReads {
		sends, err := s.db.Read(ctx).Unsent(s.channel, lane, batch)
		if err != nil {
			return time.Time{}, err
		}
		for _, send := range sends {
			if elsewhere, err := s.db.HandOver(ctx, send); err != nil || elsewhere {
				return time.Time{}, err
			}
			if send, err = s.courier.Load().deliver(ctx, send); errors.Is(err, store.ErrStale) {
				continue lane // someone else has moved it on
			} else if err != nil || !send.Done() {
				return send.Due, err
			}
		}
		if len(sends) < batch {
			return time.Time{}, nil
		}
	}
	return time.Now(), nil
}
