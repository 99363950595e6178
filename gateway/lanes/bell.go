package lanes

import "sync"

// Bell rings when a queue that has a worker gets new work. It costs no goroutine until then.
type Bell struct {
	mu      sync.Mutex
	rung    bool
	heed    func() bool
	heeding bool
	done    sync.WaitGroup
}

// Attend calls heed on another goroutine for a ring that has come or comes, one call at a
// time, until it returns false or stop is called. stop waits for it. A worker that has
// heeded a ring must look at its queue again before it returns.
func (b *Bell) Attend(heed func() (again bool)) (stop func()) {
	b.update(func() { b.heed = heed })
	return func() {
		b.update(func() { b.heed = nil })
		b.done.Wait()
	}
}

func (b *Bell) ring() { b.update(func() { b.rung = true }) }

// take reports whether there is a ring that nobody has heeded, and clears it.
func (b *Bell) take() (rung bool) {
	b.update(func() { rung, b.rung = b.rung, false })
	return rung
}

// update makes a change, and starts a call of heed if one is then due.
func (b *Bell) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if change(); !b.rung || b.heed == nil || b.heeding {
		return
	}
	heed := b.heed
	b.rung, b.heeding = false, true
	b.done.Go(func() {
		again := heed()
		b.update(func() {
			if b.heeding = false; !again {
				b.heed = nil
			}
		})
	})
}
