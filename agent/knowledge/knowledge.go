// Package knowledge keeps a searchable index of an agent's files: those in its
// folders, those built into the program, and uploads.
package knowledge

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"parley/agent/knowledge/extract"
	"parley/store"
)

const (
	// MaxFileBytes is the size of the largest file that is read.
	MaxFileBytes = extract.MaxBytes
	// MaxFiles is the most files that an agent has in its folders, and also the
	// most uploads.
	MaxFiles = 10_000

	// briefly is the longest that a search or an upload waits for indexing.
	briefly = 3 * time.Second
)

// Errors that refuse a file. Each is wrapped with the details.
var (
	ErrBadName  = errors.New("not a usable file name")
	ErrBadType  = errors.New("not a type of file that can be read")
	ErrTooLarge = errors.New("too large")
	ErrTooMany  = errors.New("too many files")
)

// Embedder turns texts into vectors, one for each, that lie close together when
// the texts mean much the same. It must give up when ctx ends.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
}

// Options describe an agent's knowledge.
type Options struct {
	Agent string
	// Paths are folders or single files on disk.
	Paths []string
	// Bundled holds files built into the program, or is nil.
	Bundled fs.FS
	// Embedder, if set, adds search by meaning. When EmbeddingModel, its name,
	// changes, every passage is embedded again.
	Embedder       Embedder
	EmbeddingModel string
	// Extractor may be nil, but a program should share one, which loads its PDF
	// reader once for all.
	Extractor *extract.Extractor
	// Log may be nil.
	Log *slog.Logger
}

func (o Options) withDefaults() Options {
	if o.Extractor == nil {
		o.Extractor = new(extract.Extractor)
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	return o
}

// Base is an agent's knowledge. It is safe for concurrent use, also beside
// another Base for the same agent.
type Base struct {
	db      *store.Store
	options Options
	log     *slog.Logger
	meaning *semantics // nil without an Embedder

	postings postingsCache

	// passing holds a token during a pass, and wake one while a pass is wanted.
	passing, wake chan struct{}
	// elsewhere is true while another node does the indexing.
	watching, elsewhere atomic.Bool
	// uploaded tells a pass that it is missing an upload, and indexed tells
	// uploads that a file is done.
	uploaded atomic.Bool
	indexed  signal

	// ready is closed when the first pass ends. Searches wait for that until
	// patience, which the first of them sets.
	ready     chan struct{}
	markReady func()
	patience  func() time.Time

	counting sync.Mutex
	totals   atomic.Pointer[store.KnowledgeTotals] // nil until first counted
}

// New returns an agent's knowledge. It does no I/O: call Sync or Watch.
func New(db *store.Store, o Options) *Base {
	o = o.withDefaults()
	b := &Base{
		db:       db,
		options:  o,
		log:      o.Log.With("agent", o.Agent),
		passing:  make(chan struct{}, 1),
		wake:     make(chan struct{}, 1),
		ready:    make(chan struct{}),
		patience: sync.OnceValue(func() time.Time { return time.Now().Add(briefly) }),
	}
	b.markReady = sync.OnceFunc(func() { close(b.ready) })
	if o.Embedder != nil {
		b.meaning = newSemantics(db, o, b.log)
	}
	return b
}

// Empty reports whether the agent has no paths, bundled files or uploads. It says
// false if the uploads cannot be counted, so that no message goes without them.
func (b *Base) Empty(ctx context.Context) bool {
	if len(b.options.Paths) > 0 || b.options.Bundled != nil || (b.totals.Load() == nil && b.recount(ctx) != nil) {
		return false
	}
	return b.totals.Load().Uploads == 0
}

// recount brings b.totals up to date.
func (b *Base) recount(ctx context.Context) error {
	b.counting.Lock()
	defer b.counting.Unlock()
	totals, err := b.db.Read(ctx).KnowledgeTotals(b.options.Agent)
	if err == nil {
		b.totals.Store(&totals)
	}
	return err
}

// signal wakes everyone who waits for something that happens again and again.
type signal struct {
	mu      sync.Mutex
	waiters chan struct{}
}

// next returns a channel that the next call of raise closes.
func (s *signal) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	return s.waiters
}

func (s *signal) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

// nudge leaves a token in a channel that has room for one.
func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
