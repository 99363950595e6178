// Package mcptool offers the tools of a Model Context Protocol server, which is
// either a child process or a streamable HTTP endpoint.
package mcptool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"parley/agent/tools"
	"parley/agent/tools/internal/remote"
	"parley/chat/retry"
)

const (
	// patience is how long after its start a turn waits for a list of tools.
	patience = 10 * time.Second
	// maxListAge is for servers that do not announce changes.
	maxListAge = time.Minute
	maxPause   = time.Minute
)

var errClosed = errors.New("the MCP server has been stopped")

// Settings describe a server. They have either a Command or a URL.
type Settings struct {
	Name string
	// Command runs in Dir, with Env and Parley's PATH as its whole environment.
	Command []string
	Dir     string
	Env     map[string]string
	URL     string
	Headers map[string]string
	// Enable lists tools by the server's names for them. Nil means all.
	Enable           []string
	ReadOnly, AsUser bool
	// Timeout limits each call, and is 30 seconds if zero.
	Timeout time.Duration
}

// Server is a tools.Source. From its first use until Close, it connects again
// whenever it has to. It is safe for concurrent use.
type Server struct {
	settings  Settings
	header    http.Header
	transport http.RoundTripper
	log       *slog.Logger
	life      context.Context
	stop      context.CancelFunc
	// running counts the rounds and the links.
	running sync.WaitGroup

	mu   sync.Mutex
	link *link
	// round is the one in progress, and last the latest to have finished.
	round, last *round
	// changed is true if the server has announced a change since a round began.
	changed  bool
	failures int
	again    *time.Timer
}

// round is one attempt to be connected and to know the server's tools.
type round struct {
	began time.Time
	// awaited is true if turns should wait for this round.
	awaited bool
	// done is closed once the rest is set.
	done chan struct{}
	offer
	err error
}

// New starts nothing, and reports each fault in s by its config key.
func New(s Settings, transport http.RoundTripper, log *slog.Logger, fault func(key, problem string)) *Server {
	s.URL, s.Timeout = strings.TrimSpace(s.URL), remote.Timeout(s.Timeout, fault)
	s.check(fault)
	server := &Server{settings: s, header: remote.Header(s.Headers, fault), transport: transport, log: log.With("tool", s.Name)}
	server.life, server.stop = context.WithCancel(context.Background())
	return server
}

func (s Settings) check(fault func(key, problem string)) {
	switch {
	case len(s.Command) == 0 && s.URL == "":
		fault("command", "is required, unless there is a url")
	case len(s.Command) > 0 && s.URL != "":
		fault("url", "cannot be given together with command")
	case s.URL != "":
		remote.CheckURL(s.URL, fault)
		if len(s.Env) > 0 {
			fault("env", "is for a command; a url takes headers")
		}
	case s.Command[0] == "":
		fault("command", "must start with a program")
	case len(s.Headers) > 0:
		fault("headers", "is for a url; a command takes env")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(s.Env[name], "\x00") {
			fault("env", "must be names with their values, such as {REGION: eu}")
		}
	}
}

// Tools returns the enabled tools. It waits for the first list, and for one that
// the server said has changed, but never for a server that is known to be down:
// that is an error at once, while Server goes on trying.
func (s *Server) Tools(ctx context.Context) ([]tools.Tool, error) {
	o, err := s.offer(ctx)
	return o.tools, err
}

func (s *Server) offer(ctx context.Context) (offer, error) {
	s.mu.Lock()
	if s.due() {
		s.refresh()
	}
	last, next := s.last, s.round
	s.mu.Unlock()
	if next != nil && next.awaited {
		bounded, cancel := context.WithDeadline(ctx, next.began.Add(patience))
		defer cancel()
		if next.wait(bounded) == nil {
			last = next
		}
	}
	switch {
	case s.life.Err() != nil:
		return offer{}, errClosed
	case last != nil:
		return last.offer, last.err
	case ctx.Err() != nil:
		return offer{}, ctx.Err()
	}
	return offer{}, errors.New("the MCP server is still starting")
}

// due reports whether a turn should start a round. After a failure the timer does.
func (s *Server) due() bool {
	if s.last == nil || s.last.err != nil {
		return s.last == nil
	}
	age := time.Since(s.last.began)
	return s.changed || age > maxListAge || !s.link.alive() && age > time.Second
}

// Check connects and lists the tools now. Its warnings are sentences for the operator.
func (s *Server) Check(ctx context.Context) (warnings []string, err error) {
	s.mu.Lock()
	r := s.refresh()
	s.mu.Unlock()
	if err := r.wait(ctx); err != nil {
		return nil, fmt.Errorf("the MCP server has not answered: %w", err)
	}
	return r.warnings, r.err
}

// Close ends the calls in progress, and returns once the session or the process
// has ended.
func (s *Server) Close() {
	s.mu.Lock()
	s.stop()
	if s.again != nil {
		s.again.Stop()
	}
	s.mu.Unlock()
	s.running.Wait()
}

// connected returns a link that was alive just now.
func (s *Server) connected(ctx context.Context) (*link, error) {
	// A round that is about to finish may be about the link that has just died.
	for rounds := 0; ; rounds++ {
		s.mu.Lock()
		if l := s.link; l.alive() {
			s.mu.Unlock()
			return l, nil
		}
		if rounds == 2 {
			s.mu.Unlock()
			return nil, errors.New("the MCP server keeps stopping")
		}
		r := s.refresh()
		s.mu.Unlock()
		if err := r.wait(ctx); err != nil {
			return nil, err
		}
		if r.err != nil {
			return nil, r.err
		}
	}
}

func (r *round) wait(ctx context.Context) error {
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// probe finds out in the background whether the server still works.
func (s *Server) probe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh()
}

func (s *Server) noteChange() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changed = true
}

// refresh returns the round in progress, or starts one. The caller holds s.mu.
func (s *Server) refresh() *round {
	if s.round != nil {
		return s.round
	}
	r := &round{began: time.Now(), done: make(chan struct{})}
	if s.life.Err() != nil {
		r.err = errClosed
		close(r.done)
		return r
	}
	r.awaited = s.last == nil || s.changed && s.last.err == nil && s.link.alive()
	s.round, s.changed = r, false
	old := s.link
	s.running.Go(func() {
		var l *link
		l, r.offer, r.err = s.establish(old)
		s.finish(r, l)
	})
	return r
}

// establish lists the tools over the old link, or failing that over a new one.
func (s *Server) establish(old *link) (*link, offer, error) {
	if old.alive() {
		listed, err := s.list(old)
		if err == nil {
			return old, listed, nil
		}
		old.retire(err)
	}
	if old != nil && old.process != nil {
		<-old.ended // it may hold a port or a lock
	}
	l, err := s.connect()
	if err != nil {
		return nil, offer{}, err
	}
	listed, err := s.list(l)
	if err != nil {
		return nil, offer{}, s.abandon(l, "did not list its tools", err)
	}
	return l, listed, nil
}

func (s *Server) finish(r *round, l *link) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer close(r.done)
	before := s.last
	s.round, s.last, s.link = nil, r, l
	if s.again != nil {
		s.again.Stop()
	}
	switch {
	case s.life.Err() != nil:
	case r.err != nil:
		if s.failures++; s.failures == 1 {
			s.log.Warn("an MCP server is down, so its tools are not offered", "cause", r.err)
		}
		s.again = time.AfterFunc(retry.Delay(s.failures, maxPause, 0), s.probe)
	default:
		if s.failures > 0 {
			s.log.Info("an MCP server is back")
		}
		s.failures = 0
		if len(r.warnings) > 0 && (before == nil || !slices.Equal(before.warnings, r.warnings)) {
			s.log.Warn("an MCP server's tools need attention", "warnings", r.warnings)
		}
	}
}
