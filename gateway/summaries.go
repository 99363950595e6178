package gateway

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"parley/people"
	"parley/store"
)

const maxSummaries = 64

// summarizer writes summaries in the background. Nothing records that one is due:
// if it is skipped, fails or is cut off, the thread's next turn asks again.
type summarizer struct {
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu   sync.Mutex
	busy map[string]bool
}

func newSummarizer() *summarizer {
	ctx, stop := context.WithCancel(context.Background())
	return &summarizer{ctx: ctx, stop: stop, busy: map[string]bool{}}
}

// request has the summary for a finished turn's audience brought up to date, at
// that turn's expense.
func (s *summarizer) request(t *turn) {
	key := fmt.Sprint(t.claim.ThreadID, t.audience())
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy[key] || len(s.busy) == maxSummaries {
		return
	}
	s.busy[key] = true
	s.running.Go(func() {
		ctx, cancel := context.WithTimeout(s.ctx, defaultTimeout)
		defer cancel()
		if err := s.write(ctx, t); err != nil && s.ctx.Err() == nil && !errors.Is(err, store.ErrStale) {
			t.g.opts.Log.Warn("a thread could not be summarised", "thread", t.claim.ThreadID, "cause", err)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.busy, key)
	})
}

// write reaches halfway into the history window, so that one summary serves
// several turns and no message is ever in neither.
func (s *summarizer) write(ctx context.Context, t *turn) error {
	view := t.view(ctx)
	erasures, err := view.Store.Erasures(view.ThreadID)
	if err != nil {
		return err
	}
	// The turn's own audience is from before that number, and may have lost a link.
	if view.Audience, err = people.FindAudience(view.Store, t.audience()); err != nil {
		return err
	}
	backlog, err := view.Backlog(t.agent.History / 2)
	if err != nil || len(backlog.Messages) == 0 {
		return err
	}
	text, spend, err := t.agent.Summarize(ctx, backlog.Earlier, backlog.Messages)
	if err != nil {
		return err
	}
	return t.g.db.Write(ctx, func(tx *store.Tx) error {
		if err := errors.Join(tx.AddSpend(t.claim.TurnID(), spend), t.g.charge(tx, t.accounts, usageOf(spend, 0))); err != nil {
			return err
		}
		return tx.SaveSummary(view.ThreadID, t.audience(), store.Summary{Through: backlog.Through, Text: text}, erasures)
	})
}

// drain waits for the summaries in hand, or until ctx ends.
func (s *summarizer) drain(ctx context.Context) {
	defer context.AfterFunc(ctx, s.stop)()
	s.running.Wait()
	s.stop()
}
