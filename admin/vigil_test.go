package admin

import (
	"testing"
	"time"

	"parley/store"
)

func TestOnlyAQueueThatStandsStillIsStuck(t *testing.T) {
	now := time.Now()
	long, lately := now.Add(-time.Hour), now.Add(-time.Minute)
	for name, c := range map[string]struct {
		oldest, progress, started time.Time
		stuck, late               bool
	}{
		"idle":            {progress: long, started: long},
		"just arrived":    {oldest: lately, progress: long, started: long},
		"long and moving": {oldest: long, progress: lately, started: long, late: true},
		"just started":    {oldest: long, progress: long, started: lately},
		"standing still":  {oldest: long, progress: long, started: long, stuck: true, late: true},
		"never moved":     {oldest: long, started: long, stuck: true, late: true},
	} {
		backlog, alerts := store.Backlog{Inbox: store.Queue{Oldest: c.oldest}, Progress: c.progress}, map[string]string{}
		lateAlerts(alerts, backlog, now.Sub(c.started), now)
		if err := stuck(backlog, c.started, now); (err != nil) != c.stuck || (len(alerts) > 0) != c.late {
			t.Errorf("%s: got %v and %v", name, err, alerts)
		}
	}
}
