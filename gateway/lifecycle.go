package gateway

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"parley/gateway/delivery"
	"parley/gateway/lanes"
	"parley/gateway/reminders"
	"parley/store"
	"parley/threading"
)

// core is what outlasts a change of Options: the queues, and those who wait on them.
type core struct {
	db         *store.Store
	current    atomic.Pointer[Gateway]
	turns      *lanes.Runner
	callers    callers
	summaries  *summarizer
	reminders  *reminders.Clock
	timers     *lanes.Runner
	signalling sync.WaitGroup // typing signals, live drafts and offers
	// offers counts those that have been asked for and not made.
	offers  atomic.Int64
	started bool
}

// New returns a Gateway that answers calls and nothing else until Start. Start,
// Reconfigure, StopListening and Drain must not overlap.
func New(db *store.Store, opts Options) *Gateway {
	c := &core{db: db, summaries: newSummarizer()}
	c.reminders = reminders.NewClock(db, c.fireReminder, opts.Log)
	c.timers = lanes.New(timers{c}, 1, opts.Log)
	c.turns = lanes.New(threads{c}, opts.MaxTurns, opts.Log)
	none := &Gateway{core: c, senders: map[string]*delivery.Sender{}}
	g := none.Reconfigure(opts)
	db.OnSignal(c.hear)
	return g
}

// Reconfigure returns the Gateway that takes over from the current one, g. Turns
// in hand end as they began. A channel that keeps its Adapter stays connected.
func (g *Gateway) Reconfigure(opts Options) *Gateway {
	next := &Gateway{
		core: g.core, opts: opts, channels: map[string]*channel{}, senders: maps.Clone(g.senders),
		zone: opts.Defaults.Zone(), preferenceSpec: preferenceSpec(opts.Media),
	}
	next.setSender(delivery.Options{Channel: threading.APIChannel, Outlet: newCallback(opts.Transport, opts.WebhookSecret), Health: func(error) {}})
	for _, c := range opts.Channels {
		ch := &channel{Channel: c, g: next}
		if old := g.channels[c.Name]; old != nil && old.Adapter == c.Adapter {
			ch.line = old.line
		} else {
			ch.line = newLine(g.core, c, opts.Log)
		}
		next.channels[c.Name] = ch
		next.setSender(delivery.Options{Channel: c.Name, Outlet: c.Adapter, Rate: c.SendRate, Permit: ch.permit, Health: ch.health.sending})
	}
	for name, old := range g.channels {
		if kept := next.channels[name]; kept == nil || kept.line != old.line {
			old.close()
		}
	}
	g.current.Store(next)
	g.turns.SetLimit(opts.MaxTurns)
	if g.started {
		next.Start()
	}
	return next
}

func (g *Gateway) setSender(o delivery.Options) {
	o.FilesURL, o.Redact, o.Log, o.Ended = g.opts.FilesURL, g.opts.Redact, g.opts.Log.With("channel", o.Channel), g.opts.Observer.Sent
	if sender := g.senders[o.Channel]; sender != nil {
		sender.Configure(o)
	} else {
		g.senders[o.Channel] = delivery.NewSender(g.db, o)
	}
}

// Retire waits for the turns of a Gateway that has been reconfigured, after which
// its tools can be closed.
func (g *Gateway) Retire() { g.inUse.Lock() }

// use returns the current Gateway, whose inUse the caller must unlock.
func (k *core) use() *Gateway {
	for {
		if g := k.current.Load(); g.inUse.TryRLock() {
			return g
		}
	}
}

// Start takes up the turns and sends that were left unfinished, and listens on
// every channel.
func (g *Gateway) Start() {
	g.started = true
	g.turns.Resume()
	g.reminders.Resume()
	g.timers.Resume()
	for _, sender := range g.senders {
		sender.Resume()
	}
	for _, ch := range g.channels {
		ch.open()
	}
}

// Rest returns once no turn and no send is under way.
func (g *Gateway) Rest() {
	for busy := true; busy; {
		busy = g.turns.Rest()
		for _, sender := range g.senders {
			busy = sender.Rest() || busy
		}
	}
}

// StopListening ends polling and closes the channels' sockets.
func (g *Gateway) StopListening() {
	var closing sync.WaitGroup
	for _, ch := range g.channels {
		closing.Go(ch.close)
	}
	closing.Wait()
}

// Drain stops the current Gateway once the turns in hand have been answered and their
// replies sent. When ctx ends, whatever is unfinished is left for the next start.
func (g *Gateway) Drain(ctx context.Context) {
	g.StopListening()
	g.reminders.Drain(ctx)
	g.timers.Drain(ctx)
	g.turns.Drain(ctx)
	for _, sender := range g.senders {
		sender.Drain(ctx)
	}
	g.summaries.drain(ctx)
	g.signalling.Wait()
}

// threads presents the inbox to a lanes.Runner, as a queue for each thread.
type threads struct{ *core }

func (q threads) Pending(ctx context.Context, after string, limit int) ([]store.Pending, error) {
	return q.db.PendingThreads(ctx, after, limit)
}

func (q threads) Work(ctx context.Context, threadID string, bell *lanes.Bell) (time.Time, error) {
	for {
		t := &turn{bell: bell}
		if err := q.run(ctx, t, threadID); t.postponed > 0 {
			return time.Now().Add(t.postponed), err
		} else if err != nil || !t.more {
			return time.Time{}, err
		}
	}
}

func (q threads) run(ctx context.Context, t *turn, threadID string) error {
	t.g = q.use()
	defer t.g.inUse.RUnlock()
	return t.take(ctx, threadID)
}
