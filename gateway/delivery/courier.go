package delivery

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
	"parley/store"
)

const (
	// sendTimeout allows for a large mail on a slow line. A send that reaches it is uncertain.
	sendTimeout = 10 * time.Minute
	partTimeout = time.Minute
	lookTimeout = 20 * time.Second
	longPause   = 2 * time.Second
)

// courier delivers messages under one set of Options.
type courier struct {
	db    *store.Store
	opts  Options
	pacer *pacer

	opened      sync.Once
	connections chan struct{}
}

// deliver sends parts until the message is done or has to wait.
func (c *courier) deliver(ctx context.Context, send store.Send) (store.Send, error) {
	if send.Due.After(time.Now()) {
		return send, nil
	}
	parts, err := c.render(ctx, send)
	for err == nil && !send.Done() && !send.Due.After(time.Now()) {
		switch {
		case send.Part >= len(parts):
			send.State, send.Detail = store.Failed, "the reply holds nothing that this channel can show"
			send, err = c.save(ctx, send, "")
		case send.State == store.Sending:
			send, err = c.resolve(ctx, send, parts)
		default:
			send, err = c.attempt(ctx, send, parts)
		}
	}
	if err != nil || !send.Done() {
		return send, err
	}
	if c.opts.Ended(send); send.State != store.Sent {
		c.opts.Log.Warn("a reply was not delivered", "send", send.ID, "thread", send.ThreadID, "state", send.State, "cause", send.Detail)
		c.withdrawDraft(ctx, send)
	}
	return send, nil
}

func (c *courier) render(ctx context.Context, send store.Send) ([]channels.Part, error) {
	var files []chat.Attachment
	for _, file := range send.Files {
		stored, err := c.db.Read(ctx).File(file.ID)
		if errors.Is(err, store.ErrNotFound) {
			continue // it has expired
		}
		if err != nil {
			return nil, err
		}
		if c.opts.FilesURL != "" {
			stored.URL = c.opts.FilesURL + file.ID
		}
		files = append(files, stored.Attachment)
	}
	return c.opts.Outlet.Render(send.To, send.Text, files), nil
}

// attempt records a try at the part in hand, makes it, and records the result.
func (c *courier) attempt(ctx context.Context, send store.Send, parts []channels.Part) (store.Send, error) {
	traits := c.opts.Outlet.Traits(send.To)
	leave, err := c.awaitTurn(ctx, send, traits)
	if err != nil {
		return send, err
	}
	defer leave()
	if send, err = c.begin(ctx, send, parts[send.Part]); err != nil || send.State != store.Sending {
		return send, err
	}
	out := outgoing(send, parts)
	timeout := partTimeout
	if len(out.Files) > 0 || traits.ShowsRef {
		timeout = sendTimeout
	}
	sendCtx, cancel := context.WithTimeout(ctx, timeout)
	providerID, err := c.opts.Outlet.Send(sendCtx, out)
	cancel()
	if err == nil {
		c.opts.Health(nil)
		return c.saveAttempt(ctx, taken(send, providerID, len(parts)), providerID)
	}

	failure := channels.Classify(err)
	detail := c.opts.Redact(failure.Error())
	if failure.Class == channels.NeedsOperator {
		c.opts.Health(errors.New(detail))
	}
	if failure.Class == channels.Unsubscribed {
		if err := c.db.Write(ctx, func(tx *store.Tx) error { return tx.OptOut(send.Channel, send.To.To, time.Now()) }); err != nil {
			return send, err
		}
	}
	send = refused(send, failure, detail, time.Now())
	if !send.Done() {
		c.opts.Log.Warn("a send failed and will be tried again", "send", send.ID, "attempts", send.Attempts, "cause", detail)
	}
	if failure.MayHaveArrived() {
		return c.saveAttempt(ctx, send, "")
	}
	return c.save(ctx, send, "")
}

// saveAttempt is save after an attempt that may have arrived. If the send has passed to
// another node meanwhile, as when this one was frozen, that may have made it too.
func (c *courier) saveAttempt(ctx context.Context, send store.Send, providerID string) (store.Send, error) {
	saved, err := c.save(ctx, send, providerID)
	if errors.Is(err, store.ErrStale) && c.db.Shared() {
		err = errors.Join(err, c.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			return tx.MarkUncertain(send.ID, "a node that was cut off made an attempt too, so it may have arrived twice")
		}))
	}
	return saved, err
}

// begin records an attempt, if it is permitted at this moment.
func (c *courier) begin(ctx context.Context, send store.Send, part channels.Part) (begun store.Send, err error) {
	var verdict Verdict
	asked := time.Now()
	err = c.db.Write(ctx, func(tx *store.Tx) (err error) {
		if c.opts.Permit != nil {
			if verdict, err = c.opts.Permit(tx, send, part); err != nil {
				return err
			}
		}
		begun, err = tx.SaveProgress(judged(send, verdict, time.Now()))
		return err
	})
	begun.To.Copied = verdict.Copied
	if err == nil && verdict.After != nil {
		verdict.After()
	}
	// After a long pause, another node may have taken the attempt for lost.
	if err == nil && begun.State == store.Sending && time.Since(asked) > longPause {
		begun, err = c.save(ctx, begun, "")
	}
	return begun, err
}

// resolve deals with an attempt whose result was never learned.
func (c *courier) resolve(ctx context.Context, send store.Send, parts []channels.Part) (store.Send, error) {
	if finder, ok := c.opts.Outlet.(channels.Finder); ok {
		lookCtx, cancel := context.WithTimeout(ctx, lookTimeout)
		providerID, err := finder.Find(lookCtx, outgoing(send, parts))
		cancel()
		switch {
		case ctx.Err() != nil:
			return send, ctx.Err()
		case err != nil:
			c.opts.Log.Warn("a doubtful send could not be looked up", "send", send.ID, "cause", c.opts.Redact(err.Error()))
			if later, ok := lookLater(send, channels.Classify(err), time.Now()); ok {
				return c.save(ctx, later, "")
			}
		case providerID != "":
			return c.save(ctx, taken(send, providerID, len(parts)), providerID)
		default:
			return c.save(ctx, missing(send, time.Now()), "")
		}
	}
	next := doubted(send, len(parts))
	c.opts.Log.Warn("a send may or may not have arrived", "send", send.ID, "repeating", next.Part == send.Part)
	return c.save(ctx, next, "")
}

// save records progress. It holds on through store failures, because a result
// that is forgotten makes the send uncertain.
func (c *courier) save(ctx context.Context, send store.Send, providerID string) (saved store.Send, err error) {
	for failures := 1; ; failures++ {
		err = c.db.Write(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
			if saved, err = tx.SaveProgress(send); err != nil || providerID == "" {
				return err
			}
			return c.leadRepliesHere(tx, send, providerID)
		})
		if err == nil || errors.Is(err, store.ErrStale) {
			return saved, err
		}
		c.opts.Log.Error("the result of a send could not be stored", "send", send.ID, "error", err)
		if retry.Wait(ctx, retry.Delay(failures, 5*time.Second, 0)) != nil {
			return send, fmt.Errorf("store the result of send %d: %w", send.ID, err)
		}
	}
}

// leadRepliesHere has replies that refer to a sent message find its thread.
func (c *courier) leadRepliesHere(tx *store.Tx, send store.Send, providerID string) error {
	switch traits := c.opts.Outlet.Traits(send.To); {
	case traits.ShowsRef:
		return tx.AddMailID(send.Channel, providerID, send.ThreadID)
	case traits.PostsStartThreads && send.To.Room && send.To.Place == "":
		return tx.Bind(send.Channel, providerID, store.Binding{ThreadID: send.ThreadID})
	}
	return nil
}

func (c *courier) withdrawDraft(ctx context.Context, send store.Send) {
	drafter, ok := c.opts.Outlet.(channels.Drafter)
	if !ok || send.Draft == "" || send.Part > 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if err := drafter.WithdrawDraft(ctx, send.To, send.Draft); err != nil {
		c.opts.Log.Debug("a draft could not be withdrawn", "send", send.ID, "cause", c.opts.Redact(err.Error()))
	}
}

func outgoing(send store.Send, parts []channels.Part) channels.Outgoing {
	out := channels.Outgoing{ID: partID(send), To: send.To, Part: parts[send.Part], Ref: send.Ref, Queued: send.Began}
	if send.Part == 0 {
		out.Draft = send.Draft
	}
	if send.Part == len(parts)-1 {
		out.Buttons = send.Buttons
	}
	return out
}
