package proof

import (
	"math/rand/v2"
	"sync"
	"testing"
)

// dice decide from the seed what goes wrong, and count it. Which call gets which
// roll is up to the scheduler. Nil dice let nothing go wrong.
type dice struct {
	mu     sync.Mutex
	random *rand.Rand
	// chances and counts are by mishap.
	chances, counts map[string]int
	calm            bool
}

func newDice() *dice {
	return &dice{random: seeded(0), chances: map[string]int{}, counts: map[string]int{}}
}

func seeded(stream int) *rand.Rand { return rand.New(rand.NewPCG(*seed, uint64(stream))) }

// roll reports whether a mishap happens now. Each does at its tenth chance if it
// has not before, so that a short run has them all.
func (d *dice) roll(mishap string, odds float64) bool {
	if d == nil {
		return false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.chances[mishap]++
	if d.calm || d.random.Float64() >= odds && (d.counts[mishap] > 0 || d.chances[mishap] < 10) {
		return false
	}
	d.counts[mishap]++
	return true
}

// settle ends the mishaps, and returns how often each has happened.
func (d *dice) settle() map[string]int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calm = true
	return d.counts
}

// quiet keeps a fake from logging each failure that it is told to show.
type quiet struct{ testing.TB }

func (quiet) Logf(string, ...any) {}
