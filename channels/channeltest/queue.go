package channeltest

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// Patience is how long a test waits for an event before it fails.
const Patience = 60 * time.Second

// Queue collects events for a test to wait on. The zero value is ready to use.
type Queue[T any] struct {
	mu    sync.Mutex
	all   []T
	taken int
	grown chan struct{}
	watch func(T)
}

// Watch hands each later event to f, one at a time, and keeps none. It is for
// runs too long to remember. The fake waits for f, which must not call it.
func (q *Queue[T]) Watch(f func(T)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.watch = f
}

// Discard drops each later event.
func (q *Queue[T]) Discard() { q.Watch(func(T) {}) }

// Add appends an event. It never blocks.
func (q *Queue[T]) Add(event T) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.watch != nil {
		q.watch(event)
		return
	}
	q.all = append(q.all, event)
	if q.grown != nil {
		close(q.grown)
		q.grown = nil
	}
}

// Next waits for the oldest event that it has not yet returned.
func (q *Queue[T]) Next(t testing.TB) T {
	t.Helper()
	deadline := time.After(Patience)
	for {
		q.mu.Lock()
		if q.taken < len(q.all) {
			defer q.mu.Unlock()
			q.taken++
			return q.all[q.taken-1]
		}
		if q.grown == nil {
			q.grown = make(chan struct{})
		}
		grown := q.grown
		q.mu.Unlock()
		select {
		case <-grown:
		case <-deadline:
			t.Fatalf("no %T came after these: %+v", *new(T), q.All())
		}
	}
}

// All returns every event so far.
func (q *Queue[T]) All() []T {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Clone(q.all)
}
