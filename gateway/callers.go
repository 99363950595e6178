package gateway

import (
	"maps"
	"slices"
	"sync"
)

// caller waits in Run. Its channels hold the latest value, and never block a turn.
type caller struct {
	result chan Result
	text   chan string
	// stored says that another node may have stored the result.
	stored chan struct{}
}

// callers are those who wait, by their run's key. A repeated request makes several.
type callers struct {
	mu      sync.Mutex
	waiting map[string][]*caller
}

// expect adds a caller, until leave is called.
func (cs *callers) expect(key string) (c *caller, leave func()) {
	c = &caller{result: make(chan Result, 1), text: make(chan string, 1), stored: make(chan struct{}, 1)}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if cs.waiting == nil {
		cs.waiting = map[string][]*caller{}
	}
	cs.waiting[key] = append(cs.waiting[key], c)
	return c, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		if cs.waiting[key] = slices.DeleteFunc(cs.waiting[key], func(other *caller) bool { return other == c }); len(cs.waiting[key]) == 0 {
			delete(cs.waiting, key)
		}
	}
}

func (cs *callers) show(key, text string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.waiting[key] {
		replace(c.text, text)
	}
}

func (cs *callers) answer(key string, result Result) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.waiting[key] {
		replace(c.result, result)
	}
}

func (cs *callers) has(key string) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return len(cs.waiting[key]) > 0
}

func (cs *callers) nudge(key string) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, c := range cs.waiting[key] {
		replace(c.stored, struct{}{})
	}
}

func (cs *callers) nudgeAll() {
	cs.mu.Lock()
	keys := slices.Collect(maps.Keys(cs.waiting))
	cs.mu.Unlock()
	for _, key := range keys {
		cs.nudge(key)
	}
}

// replace must be the channel's only sender while it runs.
func replace[T any](c chan T, value T) {
	select {
	case <-c:
	default:
	}
	c <- value
}
