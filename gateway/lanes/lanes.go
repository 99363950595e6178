// Package lanes works through many queues that are kept in the store: one worker
// at a time in each, and any number side by side up to a limit. Past the limit,
// and during pauses, work waits on disk and not in memory.
package lanes

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"parley/store"
)

const (
	pageSize   = 500
	errorPause = time.Second
	// sweepStep lets one sweep serve all the queues that fall due at about the same time.
	sweepStep = 200 * time.Millisecond
)

// Queues is the stored work.
type Queues interface {
	// Work works through the queue with the given key. It returns when to come
	// back, or the zero time if the queue is empty.
	Work(ctx context.Context, key string, bell *Bell) (again time.Time, err error)
	// Pending lists the queues that have work, in order of key.
	Pending(ctx context.Context, after string, limit int) ([]store.Pending, error)
}

// Runner runs the workers for one set of queues.
type Runner struct {
	queues Queues
	log    *slog.Logger

	ctx      context.Context // ends when workers must give up
	abort    context.CancelFunc
	draining chan struct{}
	sweepDue chan struct{}
	resumed  sync.Once
	running  sync.WaitGroup

	mu      sync.Mutex
	limit   int
	workers map[string]*Bell
	// changed is signalled when a worker ends, the limit changes or draining begins.
	changed sync.Cond
	alarm   *time.Timer
	alarmAt time.Time
}

// New returns a Runner of at most limit workers. It does only what it is woken
// for until Resume is called.
func New(queues Queues, limit int, log *slog.Logger) *Runner {
	ctx, abort := context.WithCancel(context.Background())
	r := &Runner{
		queues: queues, log: log, limit: limit,
		ctx: ctx, abort: abort, draining: make(chan struct{}), sweepDue: make(chan struct{}, 1),
		workers: map[string]*Bell{},
	}
	r.changed.L = &r.mu
	return r
}

// SetLimit changes the limit. Workers that are past it finish.
func (r *Runner) SetLimit(limit int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limit = limit
	r.changed.Broadcast()
}

// Rest returns once no worker is running, and reports whether it had to wait.
func (r *Runner) Rest() (waited bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ; len(r.workers) > 0; waited = true {
		r.changed.Wait()
	}
	return waited
}

// Resume takes up the work that is in the store, now and whenever some has had
// to be left there. It can be called again.
func (r *Runner) Resume() {
	signal(r.sweepDue)
	r.resumed.Do(func() { r.running.Go(r.keepSweeping) })
}

func (r *Runner) keepSweeping() {
	for {
		select {
		case <-r.sweepDue:
			if err := r.sweep(); err != nil {
				r.fail("", err)
			}
		case <-r.draining:
			return
		}
	}
}

// Wake says that a queue has new work. It never blocks.
func (r *Runner) Wake(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if bell, busy := r.workers[key]; busy {
		bell.ring()
	} else if len(r.workers) < r.limit {
		r.start(key)
	} else {
		signal(r.sweepDue)
	}
}

// Sweep is Recheck, at once.
func (r *Runner) Sweep() { signal(r.sweepDue) }

// Recheck has the store searched shortly for work that nobody was woken for.
func (r *Runner) Recheck() { r.sweepAt(time.Now().Add(errorPause)) }

// Drain starts no more workers and waits for those that are running. When ctx
// ends, it stops them and waits for that.
func (r *Runner) Drain(ctx context.Context) {
	r.mu.Lock()
	if !r.isDraining() {
		close(r.draining)
	}
	r.changed.Broadcast()
	if r.alarm != nil {
		r.alarm.Stop()
	}
	r.mu.Unlock()
	defer context.AfterFunc(ctx, r.abort)()
	r.running.Wait()
	r.abort()
}

func (r *Runner) isDraining() bool {
	select {
	case <-r.draining:
		return true
	default:
		return false
	}
}

// start's caller holds mu.
func (r *Runner) start(key string) {
	if r.isDraining() {
		return
	}
	bell := &Bell{}
	r.workers[key] = bell
	r.running.Go(func() {
		growStack(0)
		for {
			again, err := r.work(key, bell)
			if r.retire(key, bell) {
				r.comeBack(key, again, err)
				return
			}
		}
	})
}

// growStack gives a new worker the stack that it will need. That is quick while the stack
// is empty, and slow when Go finds out step by step.
//
//go:noinline
func growStack(at int) byte {
	var room [10 << 10]byte
	return room[at]
}

// work keeps a panic in one queue from stopping the others.
func (r *Runner) work(key string, bell *Bell) (again time.Time, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return r.queues.Work(r.ctx, key, bell)
}

// retire ends a worker, unless it has been woken again.
func (r *Runner) retire(key string, bell *Bell) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if bell.take() {
		return false
	}
	delete(r.workers, key)
	r.changed.Broadcast()
	return true
}

func (r *Runner) comeBack(key string, at time.Time, err error) {
	if err != nil {
		r.fail(key, err)
	} else if !at.IsZero() {
		r.sweepAt(at)
	}
}

func (r *Runner) fail(key string, err error) {
	if r.ctx.Err() == nil && !errors.Is(err, store.ErrStale) {
		r.log.Error("work failed and will be tried again", "queue", key, "error", err)
	}
	r.Recheck()
}

// sweepAt makes sure of a sweep soon after at, or of an earlier one, which will
// ask for the next.
func (r *Runner) sweepAt(at time.Time) {
	at = at.Truncate(sweepStep).Add(sweepStep)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.alarmAt.After(time.Now()) {
		if !r.alarmAt.After(at) {
			return
		}
		r.alarm.Stop()
	}
	r.alarmAt = at
	r.alarm = time.AfterFunc(time.Until(at), func() { signal(r.sweepDue) })
}

// sweep starts a worker for each queue that is due and has none, waiting for
// free slots as it goes.
func (r *Runner) sweep() error {
	for after := ""; ; {
		page, err := r.queues.Pending(r.ctx, after, pageSize)
		if err != nil {
			return err
		}
		for _, p := range page {
			after = p.Key
			if p.Due.After(time.Now()) {
				r.sweepAt(p.Due)
			} else if !r.adopt(p.Key) {
				return nil
			}
		}
		if len(page) < pageSize {
			return nil
		}
	}
}

// adopt returns false if the Runner is draining.
func (r *Runner) adopt(key string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.workers[key] == nil && !r.isDraining() {
		if len(r.workers) < r.limit {
			r.start(key)
		} else {
			r.changed.Wait()
		}
	}
	return !r.isDraining()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
