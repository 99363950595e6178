// Package reminders lets people have something sent to them later.
package reminders

import (
	"context"
	"log/slog"
	"time"

	"parley/gateway/lanes"
	"parley/people"
	"parley/store"
)

const (
	// queue is the key of the one queue that all reminders are in.
	queue = "reminders"
	batch = 100
)

// Fire puts a reminder that is due into its thread's inbox, in the transaction that
// moves it on. It returns what to do once that has been committed.
type Fire func(tx *store.Tx, r store.Reminder) (after func(), err error)

// Clock fires each reminder once for each time that it is due.
type Clock struct {
	*lanes.Runner
	db   *store.Store
	fire Fire
}

// NewClock returns a Clock that is idle until it is resumed.
func NewClock(db *store.Store, fire Fire, log *slog.Logger) *Clock {
	c := &Clock{db: db, fire: fire}
	c.Runner = lanes.New(c, 1, log)
	return c
}

// Pending implements lanes.Queues.
func (c *Clock) Pending(ctx context.Context, _ string, _ int) ([]store.Pending, error) {
	soonest, err := c.db.Read(ctx).NextReminders(1)
	if len(soonest) == 0 {
		return nil, err
	}
	return []store.Pending{{Key: queue, Due: soonest[0].Due}}, nil
}

// Work implements lanes.Queues. A series that was missed for a while fires once.
func (c *Clock) Work(ctx context.Context, _ string, _ *lanes.Bell) (time.Time, error) {
	for {
		soonest, err := c.db.Read(ctx).NextReminders(batch)
		if err != nil || len(soonest) == 0 {
			return time.Time{}, err
		}
		if soonest[0].Due.After(time.Now()) {
			return soonest[0].Due, nil
		}
		for _, r := range soonest {
			if r.Due.After(time.Now()) {
				break // one that has just moved on may be sooner
			}
			if err := c.advance(ctx, r); err != nil {
				return time.Time{}, err
			}
		}
	}
}

func (c *Clock) advance(ctx context.Context, r store.Reminder) error {
	following := next(r.First.In(people.Preferences{TimeZone: r.Zone}.Zone()), r.Repeat, time.Now())
	var after func()
	err := c.db.Write(ctx, func(tx *store.Tx) (err error) {
		if err := tx.AdvanceReminder(r, following); err != nil {
			return err
		}
		after, err = c.fire(tx, r)
		return err
	})
	if err == nil {
		after()
	}
	return err
}
