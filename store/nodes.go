package store

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"sync"
	"sync/atomic"
)

// node is this process, as one of those that use a database.
type node struct {
	// id names it in claims.
	id, host string
	// url is what it has announced, which it says again whenever it joins.
	url atomic.Value
	// peers counts the other nodes, as of a second ago at most.
	peers    atomic.Int64
	listener atomic.Pointer[func(Signal)]
	// cutOff is the result of its last try to say that it is alive.
	cutOff atomic.Pointer[error]

	mu      sync.Mutex
	changed chan struct{} // closed and replaced when a duty may have come free
}

func newNode() *node {
	host, _ := os.Hostname() // without one, commands take any node's address for a local one
	n := &node{id: rand.Text()[:10], host: host, changed: make(chan struct{})}
	n.url.Store("")
	n.cutOff.Store(new(error))
	return n
}

// SignalKind says what a Signal asks of a node.
type SignalKind string

// The kinds.
const (
	// WakeThread and WakeLane go to the node that has the work. A lane follows its channel and a space.
	WakeThread SignalKind = "thread"
	WakeLane   SignalKind = "lane"
	// ResultReady has the key of an API run whose result has been saved.
	ResultReady SignalKind = "result"
	// TurnsOffered says that threads wait which their node has no room for.
	TurnsOffered SignalKind = "turns"
	// LookAgain says that any work may have come free, or signals been missed.
	LookAgain SignalKind = "again"
)

// Signal is a hint from one node to others. It may be lost, and then a LookAgain follows.
type Signal struct {
	Kind SignalKind
	Key  string
}

// everyone addresses a signal to all other nodes.
const everyone = "*"

// Signal tells the other nodes, once the transaction has been committed.
func (tx *Tx) Signal(s Signal) error { return tx.signal(everyone, s) }

func (tx *Tx) signal(to string, s Signal) error {
	if !tx.isPostgres() {
		return nil
	}
	return tx.do(`SELECT pg_notify(`+signalChannel+`, $1)`, s.encode(tx.node, to))
}

func (s Signal) encode(from, to string) string {
	return from + " " + to + " " + string(s.Kind) + " " + s.Key
}

// receive passes a payload on if it is for this node.
func (n *node) receive(payload string) {
	if parts := strings.SplitN(payload, " ", 4); len(parts) == 4 && parts[0] != n.id && (parts[1] == n.id || parts[1] == everyone) {
		n.peers.CompareAndSwap(0, 1) // it may have joined since they were counted
		n.hear(Signal{SignalKind(parts[2]), parts[3]})
	}
}

func (n *node) hear(s Signal) {
	if s.Kind == LookAgain {
		n.mu.Lock()
		close(n.changed)
		n.changed = make(chan struct{})
		n.mu.Unlock()
	}
	if listener := n.listener.Load(); listener != nil {
		(*listener)(s)
	}
}

func (n *node) nextChange() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.changed
}

// OnSignal has listener called with each signal for this node. It must not block.
func (s *Store) OnSignal(listener func(Signal)) { s.node.listener.Store(&listener) }

// HasPeers reports whether other nodes are using the database.
func (s *Store) HasPeers() bool { return s.node.peers.Load() > 0 }

// CutOff says why this node cannot tell the others that it is alive, or returns nil.
func (s *Store) CutOff() error { return *s.node.cutOff.Load() }

// Announce records where this node serves its API, or with "" that it does not.
func (s *Store) Announce(ctx context.Context, url string) error {
	s.node.url.Store(url)
	return s.Write(ctx, func(tx *Tx) error { return tx.do(`UPDATE nodes SET url = $2 WHERE id = $1`, tx.node, url) })
}

// Probe makes a write that changes nothing of note, to learn whether writes work. It
// returns ErrStale while this node counts as gone.
func (s *Store) Probe(ctx context.Context) error {
	return s.Write(ctx, func(tx *Tx) error {
		return tx.change(ErrStale, `UPDATE nodes SET seen_at = seen_at + 1 WHERE id = $1`, tx.node)
	})
}

// Servers returns how many nodes have announced an API.
func (r Reader) Servers() (int, error) {
	return one(r, single[int], `SELECT count(*) FROM nodes WHERE url <> ''`)
}

// ServerURL returns what a node on this machine has announced, or "". On SQLite it may
// be left from a crash.
func (r Reader) ServerURL() (string, error) {
	host, _ := os.Hostname()
	return orZero(one(r, single[string], r.inDialect(
		`SELECT url FROM nodes WHERE url <> '' AND $1 = $1 LIMIT 1`,
		`SELECT url FROM nodes WHERE url <> '' AND host = $1 AND NOT `+nodeIsCutOff+` ORDER BY seen_at DESC LIMIT 1`,
	), host))
}
