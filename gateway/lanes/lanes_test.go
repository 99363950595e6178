package lanes_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"parley/gateway/lanes"
	"parley/store"
)

// queues holds a count of jobs for each key. Each job takes a second.
type queues struct {
	t *testing.T
	// hitch, if set, is asked before each job, and may end the worker with its result.
	hitch func(key string) (time.Time, error)

	mu            sync.Mutex
	jobs          map[string]int
	busy          map[string]bool
	running, peak int
}

func newQueues(t *testing.T) *queues {
	return &queues{t: t, jobs: map[string]int{}, busy: map[string]bool{}}
}

func (q *queues) add(key string, n int) (left int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.jobs[key] += n; q.jobs[key] == 0 {
		delete(q.jobs, key)
	}
	return q.jobs[key]
}

func (q *queues) mark(key string, busy bool, change int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy[key] == busy {
		q.t.Errorf("%s has two workers", key)
	}
	q.busy[key], q.running = busy, q.running+change
	q.peak = max(q.peak, q.running)
}

func (q *queues) Work(ctx context.Context, key string, _ *lanes.Bell) (time.Time, error) {
	q.mark(key, true, 1)
	defer q.mark(key, false, -1)
	for range q.add(key, 0) {
		if q.hitch != nil {
			if again, err := q.hitch(key); err != nil || !again.IsZero() {
				return again, err
			}
		}
		select {
		case <-time.After(time.Second):
			q.add(key, -1)
		case <-ctx.Done():
			return time.Time{}, ctx.Err()
		}
	}
	return time.Time{}, nil
}

func (q *queues) Pending(_ context.Context, after string, limit int) (page []store.Pending, _ error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(q.jobs)) {
		if key > after && len(page) < limit {
			page = append(page, store.Pending{Key: key})
		}
	}
	return page, nil
}

func TestBacklogPastTheLimitIsAllWorkedThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueues(t)
		q.add("from before the start", 1)
		runner := lanes.New(q, 50, slog.New(slog.DiscardHandler))
		runner.Resume()
		for range 3 {
			for i := range 1200 {
				q.add(fmt.Sprint(i), 1)
				runner.Wake(fmt.Sprint(i))
			}
			time.Sleep(1500 * time.Millisecond)
		}
		time.Sleep(75 * time.Second)
		runner.Drain(t.Context())
		if len(q.jobs) != 0 || q.peak != 50 {
			t.Errorf("%d queues are left, and %d ran at once", len(q.jobs), q.peak)
		}
	})
}

func TestQueueIsTakenUpAgainAfterAPauseAnErrorAndAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, began := newQueues(t), time.Now()
		var tries []time.Duration
		q.hitch = func(string) (time.Time, error) {
			switch tries = append(tries, time.Since(began).Truncate(time.Minute)); len(tries) {
			case 1:
				return time.Now().Add(time.Hour), nil
			case 2:
				return time.Time{}, errors.New("the disk is full")
			case 3:
				panic("a bug")
			}
			return time.Time{}, nil
		}
		runner := lanes.New(q, 1, slog.New(slog.DiscardHandler))
		q.add("a", 1)
		runner.Resume()
		time.Sleep(2 * time.Hour)
		runner.Drain(t.Context())
		if want := []time.Duration{0, time.Hour, time.Hour, time.Hour}; !slices.Equal(tries, want) || len(q.jobs) != 0 {
			t.Errorf("tried at %v, and left %v", tries, q.jobs)
		}
	})
}

func TestDrainWaitsOnlyUntilItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newQueues(t)
		runner := lanes.New(q, 5, slog.New(slog.DiscardHandler))
		for key, n := range map[string]int{"short": 2, "long": 100} {
			q.add(key, n)
			runner.Wake(key)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10500*time.Millisecond)
		defer cancel()
		runner.Drain(ctx)
		q.add("late", 1)
		runner.Wake("late")
		time.Sleep(time.Minute)
		if want := map[string]int{"long": 90, "late": 1}; !maps.Equal(q.jobs, want) {
			t.Errorf("left %v, want %v", q.jobs, want)
		}
	})
}
