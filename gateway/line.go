package gateway

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
	"parley/store"
)

const maxReconnectPause = 30 * time.Second

var errChannelGone = errors.New("the config no longer has the channel")

// line is a channel's connection to its provider, and the channels.Inbox of its
// adapter. It lasts as long as the adapter does.
type line struct {
	core    *core
	name    string
	adapter channels.Adapter
	log     *slog.Logger
	webhook http.Handler
	health  health

	// signals keeps typing and drafts from crowding replies out at the provider.
	signals *rate.Limiter
	// quickAnswers counts the latest answers in a row that came too soon for a draft.
	quickAnswers atomic.Int64

	stop      context.CancelFunc // nil until it is opened
	listening sync.WaitGroup
}

func newLine(core *core, c Channel, log *slog.Logger) *line {
	l := &line{core: core, name: c.Name, adapter: c.Adapter, log: log.With("channel", c.Name), signals: rate.NewLimiter(signalsPerSecond, 2*signalsPerSecond)}
	l.health.log = l.log
	l.webhook = c.Adapter.Webhook(l)
	return l
}

// open starts listening, on whichever node that falls to, unless that has been done.
func (l *line) open() {
	if l.stop == nil {
		var ctx context.Context
		ctx, l.stop = context.WithCancel(context.Background())
		l.listening.Go(func() {
			l.core.db.Share(ctx, store.Duty{Name: "channel " + l.name, Do: l.listen, Report: l.health.receiving, Heard: l.health.heard})
		})
	}
}

func (l *line) close() {
	if l.stop != nil {
		l.stop()
		l.listening.Wait()
	}
}

// listen keeps the adapter listening until ctx ends.
func (l *line) listen(ctx context.Context) {
	l.health.heard(notConnected)
	for {
		err := l.listenOnce(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		failures := l.health.disconnected(l.core.current.Load().opts.Redact(err.Error()))
		if retry.Wait(ctx, retry.Delay(failures, maxReconnectPause, channels.Classify(err).After)) != nil {
			return
		}
	}
}

// listenOnce keeps a panic in one adapter from stopping the other channels.
func (l *line) listenOnce(ctx context.Context) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return l.adapter.Listen(ctx, l)
}

// Accept implements channels.Inbox, by the rules that the channel has now.
func (l *line) Accept(ctx context.Context, messages ...chat.Inbound) error {
	return l.core.current.Load().Accept(ctx, l.name, messages...)
}

// Connected implements channels.Inbox.
func (l *line) Connected() { l.health.connected() }

// Report implements channels.Inbox.
func (l *line) Report(ctx context.Context, receipt channels.Receipt) error {
	return l.core.current.Load().senders[l.name].Report(ctx, receipt)
}

// Cursor implements channels.Inbox.
func (l *line) Cursor(ctx context.Context, name string) (string, error) {
	return l.core.db.Read(ctx).Setting(l.cursorName(name))
}

// SaveCursor implements channels.Inbox.
func (l *line) SaveCursor(ctx context.Context, name, value string) error {
	return l.core.db.Write(ctx, func(tx *store.Tx) error { return tx.SaveSetting(l.cursorName(name), value) })
}

func (l *line) cursorName(name string) string { return "cursor " + l.name + " " + name }
