package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxGroup bounds how long the first write of a group waits for the last.
const maxGroup = 256

var errClosed = errors.New("the database is closed")

// groupWriter runs all the writes that are waiting in one transaction, so that
// each page of the log is written once for them all.
type groupWriter struct {
	db       *connection
	commits  atomic.Int64
	requests chan *writeRequest
	chores   chan *writeRequest // each is run outside any transaction
	closing  chan struct{}
	running  sync.WaitGroup
}

type writeRequest struct {
	work func(writer) error
	done chan error
}

func startGroupWriter(db *connection) *groupWriter {
	w := &groupWriter{
		db:       db,
		requests: make(chan *writeRequest),
		chores:   make(chan *writeRequest),
		closing:  make(chan struct{}),
	}
	w.running.Go(w.run)
	return w
}

func (w *groupWriter) write(ctx context.Context, work func(writer) error) error {
	return w.submit(ctx, w.requests, work)
}

// alone runs work between two groups.
func (w *groupWriter) alone(ctx context.Context, work func(writer) error) error {
	return w.submit(ctx, w.chores, work)
}

// submit waits for the result even if ctx ends once the work has been taken, so
// that ctx's error always means that nothing was written.
func (w *groupWriter) submit(ctx context.Context, queue chan<- *writeRequest, work func(writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	request := &writeRequest{work, make(chan error, 1)}
	select {
	case queue <- request:
		return <-request.done
	case <-ctx.Done():
		return ctx.Err()
	case <-w.closing:
		return errClosed
	}
}

func (w *groupWriter) close() error {
	close(w.closing)
	w.running.Wait()
	return w.db.close()
}

func (w *groupWriter) run() {
	for {
		select {
		case first := <-w.requests:
			w.commit(w.gather(first))
		case chore := <-w.chores:
			chore.done <- chore.run(w.db)
		case <-w.closing:
			return
		}
	}
}

func (w *groupWriter) gather(first *writeRequest) []*writeRequest {
	// Whoever is ready to run may be about to write. On an idle machine this returns at once.
	runtime.Gosched()
	group := []*writeRequest{first}
	for len(group) < maxGroup {
		select {
		case next := <-w.requests:
			group = append(group, next)
		default:
			return group
		}
	}
	return group
}

// commit answers every request in group. When one fails, those before and after
// it are committed without it, which spares the usual case a savepoint for each.
func (w *groupWriter) commit(group []*writeRequest) {
	if len(group) == 0 {
		return
	}
	culprit, err := w.transact(group)
	if culprit < 0 {
		for _, request := range group {
			request.done <- err
		}
		return
	}
	w.commit(group[:culprit])
	group[culprit].done <- err
	w.commit(group[culprit+1:])
}

// transact returns the index of the request that failed, or -1 if none did.
func (w *groupWriter) transact(group []*writeRequest) (culprit int, err error) {
	if err := w.control("BEGIN IMMEDIATE"); err != nil {
		return -1, err
	}
	defer func() {
		if err != nil {
			_ = w.control("ROLLBACK") // after some errors, SQLite has done so itself
		}
	}()
	for i, request := range group {
		if err := request.run(w.db); err != nil {
			return i, err
		}
	}
	defer w.commits.Add(1)
	return -1, w.control("COMMIT")
}

func (w *groupWriter) control(statement string) error {
	return w.db.do(context.Background(), statement, nil)
}

// run keeps a panic in one request from ending the process.
func (r *writeRequest) run(db writer) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in a write: %v", cause)
		}
	}()
	return r.work(db)
}
