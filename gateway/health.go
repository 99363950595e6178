package gateway

import (
	"cmp"
	"log/slog"
	"sync"
	"time"
)

// Health is the state of one channel.
type Health struct {
	Name    string `json:"name"`
	Healthy bool   `json:"healthy"`
	// Problem says what is wrong if the channel is not healthy.
	Problem string `json:"problem,omitempty"`
}

// Health returns the state of every channel.
func (g *Gateway) Health() []Health {
	all := make([]Health, len(g.opts.Channels))
	for i, c := range g.opts.Channels {
		problem := g.channels[c.Name].health.problem(time.Now(), g.db.HasPeers())
		all[i] = Health{Name: c.Name, Healthy: problem == "", Problem: problem}
	}
	return all
}

// health follows whether a channel can receive and send, and logs the changes.
type health struct {
	log *slog.Logger

	mu             sync.Mutex
	up             bool
	failures       int
	receiveProblem string
	sendProblem    string
	sendFailed     time.Time
}

const (
	notConnected = "not connected yet"
	// A send that waits for the operator is tried several times within sendProblemLasts.
	sendProblemLasts = 2 * time.Minute
)

// problem forgets a failed send that has not failed again, if another node may have made it.
func (h *health) problem(now time.Time, hasPeers bool) string {
	receiving := h.receiving()
	h.mu.Lock()
	defer h.mu.Unlock()
	if hasPeers && now.Sub(h.sendFailed) > sendProblemLasts {
		h.sendProblem = ""
	}
	return cmp.Or(receiving, h.sendProblem)
}

// receiving returns what keeps the channel from receiving, or "".
func (h *health) receiving() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.up {
		return ""
	}
	return cmp.Or(h.receiveProblem, notConnected)
}

// heard takes what receiving says on the node that listens.
func (h *health) heard(problem string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.up, h.receiveProblem = problem == "", problem
}

func (h *health) connected() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.up {
		h.log.Info("channel connected")
	}
	h.up, h.failures = true, 0
}

// disconnected returns how many attempts in a row have failed.
func (h *health) disconnected(cause string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.up || cause != h.receiveProblem {
		h.log.Warn("channel cannot receive and will reconnect", "cause", cause)
	}
	h.up, h.receiveProblem = false, cause
	h.failures++
	return h.failures
}

// sending takes the failure that needs the operator, or nil after a send that worked.
func (h *health) sending(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.sendProblem = ""
		return
	}
	if h.sendProblem == "" {
		h.log.Error("channel cannot send until this is mended; replies are waiting", "cause", err)
	}
	h.sendProblem, h.sendFailed = err.Error(), time.Now()
}
