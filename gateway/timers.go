package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"parley/gateway/lanes"
	"parley/store"
	"parley/workflow"
)

// timers presents the expiry of proposals and the schedules of workflows to a
// lanes.Runner, as one queue.
type timers struct{ *core }

// Pending says that the queue is due, since Work finds out at little cost whether it is.
func (timers) Pending(context.Context, string, int) ([]store.Pending, error) {
	return []store.Pending{{Key: "timers"}}, nil
}

func (q timers) Work(ctx context.Context, _ string, _ *lanes.Bell) (time.Time, error) {
	g := q.current.Load()
	soonest, err := g.expireProposals(ctx)
	for _, w := range g.opts.Workflows {
		if w.Schedule == nil {
			continue
		}
		next, fireErr := g.fire(ctx, w)
		if err = errors.Join(err, fireErr); soonest.IsZero() || next.Before(soonest) {
			soonest = next
		}
	}
	return soonest, err
}

// expireProposals returns when the next one expires.
func (g *Gateway) expireProposals(ctx context.Context) (time.Time, error) {
	for {
		pending, err := g.db.Read(ctx).PendingProposals(1)
		if err != nil || len(pending) == 0 {
			return time.Time{}, err
		}
		if pending[0].Expires.After(time.Now()) {
			return pending[0].Expires, nil
		}
		if err := g.commit(ctx, func(c *change) error { return c.expire(pending[0]) }); err != nil {
			return time.Time{}, err
		}
	}
}

// fire starts a workflow if its time has come, and returns its next. Times that were
// missed make one run, and so do those that come while a run is waiting to start.
// A workflow's runs share a thread, so they never overlap.
func (g *Gateway) fire(ctx context.Context, w *workflow.Workflow) (next time.Time, err error) {
	setting, now := "schedule "+w.Name, time.Now().In(g.zone)
	err = g.commit(ctx, func(c *change) error {
		if err := c.Lock(setting); err != nil {
			return err
		}
		stored, err := c.InitSetting(setting, now.Format(time.RFC3339Nano))
		if err != nil {
			return err
		}
		last, err := time.Parse(time.RFC3339Nano, stored)
		if next = w.Schedule.Next(last.In(g.zone)); err != nil || next.After(now) {
			return err
		}
		next = w.Schedule.Next(now)
		run := &apiRun{Key: setting + " " + stored, Workflow: w.Name, RunRequest: RunRequest{Agent: g.opts.LeadAgent(w), ThreadID: "schedule:" + w.Name}}
		waiting, err := c.Waiting(run.ThreadID, 2)
		if err = errors.Join(err, c.SaveSetting(setting, now.Format(time.RFC3339Nano))); err != nil || len(waiting) == 2 {
			return err
		}
		body, err := json.Marshal(run)
		if err == nil {
			_, err = c.enterRun(run, body)
		}
		return err
	})
	return next, err
}
