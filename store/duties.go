package store

import (
	"context"
	"sync"
	"time"
)

// Duty is work that exactly one node does at a time.
type Duty struct {
	Name string
	// Do must return promptly when ctx ends. If it returns earlier, the duty stays with its node.
	Do func(ctx context.Context)
	// Report, if set, gives the state of the work, and Heard is told it on the other nodes.
	Report func() string
	Heard  func(report string)
}

// Share does a duty whenever it falls to this node, until ctx ends. A node that has been
// removed may go on for a moment before it learns of that.
func (s *Store) Share(ctx context.Context, d Duty) {
	if !s.Shared() {
		d.Do(ctx)
		return
	}
	var (
		doing     sync.WaitGroup
		stop      context.CancelFunc
		confirmed time.Time
	)
	end := func() {
		if stop != nil {
			stop()
			doing.Wait()
			stop = nil
		}
	}
	defer s.resign(d.Name)
	defer end()
	for ctx.Err() == nil {
		changed := s.node.nextChange()
		switch ours, err := s.bid(ctx, d); {
		case err != nil && time.Since(confirmed) < beatTimeout:
		case err != nil || !ours:
			end()
		default:
			if confirmed = time.Now(); stop == nil {
				stop = begin(ctx, &doing, d.Do)
			}
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-time.After(beatInterval):
		}
	}
}

func begin(ctx context.Context, doing *sync.WaitGroup, do func(context.Context)) context.CancelFunc {
	ctx, stop := context.WithCancel(ctx)
	doing.Go(func() { do(ctx) })
	return stop
}

// bid takes a duty that nobody has, and reports whether it is this node's.
func (s *Store) bid(ctx context.Context, d Duty) (ours bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, beatTimeout)
	defer cancel()
	held, err := orZero(one(s.Read(ctx), func(h *[2]string) []any { return []any{&h[0], &h[1]} },
		`SELECT node, report FROM duties JOIN nodes ON nodes.id = node WHERE name = $1`, d.Name))
	holder, reported, report := held[0], held[1], ""
	if d.Report != nil && holder == s.node.id {
		report = d.Report()
	} else if d.Report != nil && holder == "" {
		report = "moving to another node"
	}
	switch {
	case err != nil:
		return false, err
	case holder == s.node.id && report == reported:
		return true, nil
	case holder != "" && holder != s.node.id:
		if d.Heard != nil {
			d.Heard(reported)
		}
		return false, nil
	}
	err = s.Write(ctx, func(tx *Tx) error {
		n, err := tx.exec(`INSERT INTO duties (name, node, report) SELECT $1, id, $3 FROM nodes WHERE id = $2
			ON CONFLICT (name) DO UPDATE SET node = $2, report = $3
			WHERE duties.node = $2 OR NOT EXISTS (SELECT 1 FROM nodes WHERE id = duties.node)`, d.Name, tx.node, report)
		ours = n > 0
		return err
	})
	return ours, err
}

func (s *Store) resign(name string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	// If this fails, the duty comes free when the node leaves.
	_ = s.Write(ctx, func(tx *Tx) error { return tx.do(`DELETE FROM duties WHERE name = $1 AND node = $2`, name, tx.node) })
}
