package gateway

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"parley/chat"
	"parley/people"
	"parley/store"
)

// IsPerson reports whether an id can be one person's, unlike a room's or a group's.
func (o Options) IsPerson(id chat.ID) bool {
	isRoom := func(c Channel) bool {
		to, _, ok := c.Adapter.Address(id)
		return ok && to.Room
	}
	return id != "" && !slices.ContainsFunc(o.Channels, isRoom) && !slices.ContainsFunc(o.Groups, func(g people.Group) bool { return g.ID == id })
}

// Link makes two ids one person, on the operator's word.
func (g *Gateway) Link(ctx context.Context, a, b chat.ID) error {
	if err := CheckID("userId", string(b)); err != nil || a == b || !g.opts.IsPerson(a) || !g.opts.IsPerson(b) {
		return fmt.Errorf("%w: a link needs two different user ids, and neither can be a room's or a group's", ErrInvalid)
	}
	return g.db.Write(ctx, func(tx *store.Tx) error { return people.Link(tx, a, b) })
}

// ChangePreferences changes a person's preferences, on the operator's word.
func (g *Gateway) ChangePreferences(ctx context.Context, id chat.ID, change people.Change) error {
	defer g.recheckSends()
	return g.db.Write(ctx, func(tx *store.Tx) error { return g.changePreferences(tx, id, change) })
}

// SetOptOut records, on the operator's word, that an id has said STOP or START on a channel.
func (g *Gateway) SetOptOut(ctx context.Context, channel string, id chat.ID, out bool) error {
	if g.channels[channel] == nil {
		return fmt.Errorf("%w: the config has no channel %q", ErrInvalid, channel)
	}
	return g.db.Write(ctx, func(tx *store.Tx) (err error) {
		if out {
			return tx.OptOut(channel, id, time.Now())
		}
		_, err = tx.OptIn(channel, id, time.Now(), true)
		return err
	})
}

// Erase removes all that is held on a person, under each of their ids, which it
// returns. Only what keeps their opt-outs in force stays.
func (g *Gateway) Erase(ctx context.Context, id chat.ID) (erased chat.Readers, err error) {
	var dismissed []string
	err = g.db.Write(ctx, func(tx *store.Tx) error {
		person, err := people.Find(tx.Reader, id)
		if err != nil {
			return err
		}
		erased, dismissed = person.IDs, nil
		for _, id := range erased {
			keys, err := waitingRuns(tx.Reader, id)
			if err != nil {
				return err
			}
			dismissed = append(dismissed, keys...)
			if err := tx.Erase(id); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, key := range dismissed {
		g.callers.answer(key, Result{Message: "The run failed.", Error: "its user was erased"})
	}
	return erased, nil
}

// waitingRuns returns the keys of a user's API runs that have not ended.
func waitingRuns(r store.Reader, user chat.ID) (keys []string, err error) {
	entries, err := r.EntriesFrom(user, math.MaxInt32)
	for _, e := range entries {
		if e.Kind != store.KindRun || e.Outcome != "" {
			continue
		}
		if run, err := decodeRun(e.Run); err == nil {
			keys = append(keys, run.Key)
		}
	}
	return keys, err
}
