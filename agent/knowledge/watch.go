package knowledge

import (
	"context"
	"slices"
	"sync"
	"time"

	"parley/chat/retry"
	"parley/store"
)

// Folders are watched by listing them, since change notices do not cross the
// network shares and container mounts on which handbooks often live.
const (
	lookEvery = time.Second
	// idleFactor spaces the looks at large or slow folders, up to passEvery.
	idleFactor = 500
	// passEvery retries what failed for reasons that no listing shows.
	passEvery = time.Minute
	// retryAfter follows a pass that the database failed.
	retryAfter = 5 * time.Second
)

// Watch syncs now, and whenever the folders change or an upload comes. Of several
// nodes one does so, from its own folders. It returns when ctx ends.
func (b *Base) Watch(ctx context.Context) {
	b.watching.Store(true)
	defer b.watching.Store(false)
	var following sync.WaitGroup
	defer following.Wait()
	if b.db.Shared() {
		following.Go(func() { b.followOthers(ctx) })
	}
	b.db.Share(ctx, store.Duty{Name: "knowledge " + b.options.Agent, Do: b.keepSyncing, Heard: func(string) { b.elsewhere.Store(true) }})
}

// followOthers takes note of what other nodes upload and index.
func (b *Base) followOthers(ctx context.Context) {
	for seen := (store.KnowledgeTotals{Mark: -1}); ctx.Err() == nil; _ = retry.Wait(ctx, lookEvery) {
		if b.recount(ctx) != nil {
			continue
		}
		if totals := *b.totals.Load(); totals != seen && (b.meaning == nil || b.meaning.load(ctx) == nil) {
			if seen = totals; totals.Passages > 0 || b.Empty(ctx) {
				b.markReady()
			}
			nudge(b.wake)
			b.indexed.raise()
		}
	}
}

func (b *Base) keepSyncing(ctx context.Context) {
	b.elsewhere.Store(false)
	// A slow embedder must not keep new files out of full-text search.
	var embedding sync.WaitGroup
	defer embedding.Wait()
	passed := make(chan struct{}, 1)
	if b.meaning != nil {
		embedding.Go(func() { b.meaning.follow(ctx, passed) })
	}
	for first := true; ctx.Err() == nil; first = false {
		sources, err := b.pass(ctx, !first)
		if err == nil {
			nudge(passed)
			b.awaitChange(ctx, sources)
		} else if ctx.Err() == nil {
			b.log.Error("knowledge is not up to date", "error", err)
			select {
			case <-time.After(retryAfter):
			case <-ctx.Done():
			}
		}
	}
}

// awaitChange returns when there is cause for another pass, or ctx ends.
func (b *Base) awaitChange(ctx context.Context, indexed []source) {
	due := time.After(passEvery)
	pause := lookEvery
	if len(b.options.Paths) == 0 {
		pause = 2 * passEvery
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.wake:
			return
		case <-due:
			return
		case <-time.After(pause):
		}
		began := time.Now()
		same := slices.EqualFunc(indexed, scan(b.options), func(x, y source) bool {
			return x.name == y.name && x.stamp == y.stamp && x.age == y.age
		})
		if !same {
			return
		}
		pause = max(lookEvery, idleFactor*time.Since(began))
	}
}
