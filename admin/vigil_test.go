package admin

import (
	"strings"
	"testing"
	"time"

	"parley/gateway"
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
		backlog := store.Backlog{Inbox: store.Queue{Oldest: c.oldest}, Progress: c.progress}
		alerts := lateAlerts(backlog, now.Sub(c.started), now)
		if err := stuck(backlog, c.started, now); (err != nil) != c.stuck || (len(alerts) > 0) != c.late {
			t.Errorf("%s: got %v and %v", name, err, alerts)
		}
	}
}

func TestStaffHearOnlyOfAChannelThatStaysDown(t *testing.T) {
	v, began := vigil{downSince: map[string]time.Time{}}, time.Now()
	for _, look := range []struct {
		second         int
		healthy, alert bool
	}{{second: 0}, {second: 50}, {second: 55, healthy: true}, {second: 110}, {second: 120, alert: true}, {second: 121, healthy: true}} {
		alerts := map[string]string{}
		v.downAlerts(alerts, []gateway.Health{{Name: "tg", Healthy: look.healthy, Problem: "revoked"}}, began.Add(time.Duration(look.second)*time.Second))
		if strings.Contains(alerts["channel tg"], "revoked") != look.alert {
			t.Errorf("after %d s: got %v", look.second, alerts)
		}
	}
}
