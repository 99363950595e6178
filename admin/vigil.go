package admin

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"parley/gateway"
	"parley/store"
)

const (
	vigilInterval  = time.Second
	cutOffInterval = 5 * time.Second
	// stuckAfter is a little more than one turn may take.
	stuckAfter = 6 * time.Minute
	// The staff hear of a channel that has been down for so long, and of work that has waited.
	downAfter    = time.Minute
	lateAfter    = 15 * time.Minute
	probeTimeout = 3 * time.Second
)

// vigil is what a Service knows of its own health.
type vigil struct {
	since  time.Time
	probes singleflight.Group

	mu      sync.Mutex
	probed  time.Time
	unready error

	// The rest belongs to raiseAlerts.
	downSince map[string]time.Time
	told      map[string]time.Time
	looked    time.Time
}

// Ready says why the node cannot do its job, or returns nil. Its words hold nothing private.
// Anyone may ask, so the database is tried once a second at most.
func (s *Service) Ready() error {
	result := s.vigil.probes.DoChan("", func() (any, error) {
		s.vigil.mu.Lock()
		defer s.vigil.mu.Unlock()
		if time.Since(s.vigil.probed) > vigilInterval {
			s.vigil.unready, s.vigil.probed = s.probe(), time.Now()
		}
		return nil, s.vigil.unready
	})
	select {
	case r := <-result:
		return r.Err
	case <-time.After(probeTimeout):
		return errors.New("the database does not answer")
	}
}

func (s *Service) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	backlog, err := s.Store.Read(ctx).Backlog()
	if err != nil {
		return errors.New("the database cannot be read")
	}
	if err := s.Store.Probe(ctx); errors.Is(err, store.ErrStale) {
		return errors.New("this node was taken for dead, and has not been able to join again")
	} else if err != nil {
		return errors.New("the database cannot be written")
	}
	return stuck(backlog, s.vigil.since, time.Now())
}

// stuck is for a queue that does not move. One that is only long is no reason to turn
// messages away, and a node that has just started has not had its chance.
func stuck(b store.Backlog, started, now time.Time) error {
	if still := min(b.Inbox.Age(now), now.Sub(b.Progress), now.Sub(started)); still > stuckAfter {
		return fmt.Errorf("the queue is stuck: %d messages wait, and no turn has ended for %v", b.Inbox.Waiting, still.Round(time.Minute))
	}
	return nil
}

// raiseAlerts tells the staff's chat what has gone wrong since it last looked.
func (s *Service) raiseAlerts(ctx context.Context) (err error) {
	n, v, now := s.Node(), &s.vigil, time.Now()
	if v.told == nil {
		v.told, v.downSince = map[string]time.Time{}, map[string]time.Time{}
	}
	alerts := s.Tally.TakeTrouble()
	v.downAlerts(alerts, n.Gateway.Health(), now)
	if trouble := s.Trouble(); trouble != "" {
		alerts["config"] = "The config in force is not the file's. The console says why."
	}
	if now.Sub(v.looked) > time.Minute {
		backlog, _ := s.Store.Read(ctx).Backlog() // without the database, no alert can go out either
		v.looked = now
		for topic, text := range lateAlerts(backlog, now.Sub(v.since), now) {
			s.source.Log.Warn("work is late", "what", text) // the other alerts are logged where they arise
			alerts[topic] = text
		}
	}
	for topic, text := range alerts {
		if now.Sub(v.told[topic]) > time.Minute {
			v.told[topic], err = now, errors.Join(err, n.Gateway.Alert(ctx, topic, text))
		}
	}
	return err
}

func (v *vigil) downAlerts(alerts map[string]string, channels []gateway.Health, now time.Time) {
	for _, h := range channels {
		if h.Healthy || v.downSince[h.Name].IsZero() {
			v.downSince[h.Name] = now
		} else if now.Sub(v.downSince[h.Name]) > downAfter {
			alerts["channel "+h.Name] = fmt.Sprintf("Channel %s is not working: %s", h.Name, h.Problem)
		}
	}
}

func lateAlerts(b store.Backlog, running time.Duration, now time.Time) map[string]string {
	alerts := map[string]string{}
	for what, q := range map[string]store.Queue{"messages wait for an answer": b.Inbox, "replies wait to be sent": b.Outbox} {
		if min(q.Age(now), running) > lateAfter {
			alerts[what] = fmt.Sprintf("%d %s, the oldest for %v.", q.Waiting, what, q.Age(now).Round(time.Minute))
		}
	}
	return alerts
}
