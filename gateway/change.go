package gateway

import (
	"context"
	"errors"

	"parley/store"
)

// change is a write transaction that knows whom to wake once it is committed.
type change struct {
	*store.Tx
	g *Gateway
	// after may be called before the commit is on disk, so none may tell anyone outside of it.
	after []func()
}

// commit is store.Store.Write for work that queues something.
func (g *Gateway) commit(ctx context.Context, work func(*change) error) error {
	return g.commitAs(ctx, store.Ordinary, work)
}

func (g *Gateway) commitAs(ctx context.Context, how store.Manner, work func(*change) error) error {
	var c change
	err := g.db.WriteAs(ctx, how, func(tx *store.Tx) error {
		c = change{Tx: tx, g: g}
		tx.Committed = c.wake
		return work(&c)
	})
	if err != nil && len(c.after) > 0 && !errors.Is(err, store.ErrStale) {
		// The commit may have been made, and only its answer lost.
		g.turns.Recheck()
		g.recheckSends()
	}
	return err
}

func (g *Gateway) recheckSends() {
	for _, sender := range g.current.Load().senders {
		sender.Recheck()
	}
}

func (c *change) wake() {
	for _, wake := range c.after {
		wake()
	}
}

// enter adds an entry to the inbox.
func (c *change) enter(e store.Entry) error {
	if e.Outcome == "" {
		c.after = append(c.after, func() { c.g.turns.Wake(e.ThreadID) })
	}
	return c.AddEntry(e)
}

// send adds a message to the outbox.
func (c *change) send(s store.Send) error {
	c.dispatch(s)
	return c.AddSend(s)
}

// dispatch has the sender of a queued send woken. If its channel has been taken
// out of the config, the send waits for the channel's return.
func (c *change) dispatch(s store.Send) {
	if sender, ok := c.g.current.Load().senders[s.Channel]; ok {
		c.after = append(c.after, func() { sender.Wake(s.Lane()) })
	}
}
