package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"parley/store"
)

const (
	// format is part of every stamp and digest. Raise it when the same file would
	// give other passages or terms, and every file is indexed again.
	format = "1:"
	// doubtful ends a stamp that does not prove a file unchanged.
	doubtful = "?"

	progressEvery = 5 * time.Second
)

// item is a file as it is now, beside what the database has on it.
type item struct {
	source
	stored store.KnowledgeFile
}

// waiting reports whether the index is known to be behind the file.
func (i item) waiting() bool { return strings.TrimSuffix(i.stored.Stamp, doubtful) != format+i.stamp }

// upToDate reports whether the index is known not to be.
func (i item) upToDate() bool { return i.stored.Stamp == format+i.stamp }

// survey matches sources and uploads with the database, which also has files that are gone.
func (b *Base) survey(ctx context.Context, sources []source) (items []item, gone []store.KnowledgeFile, err error) {
	files, err := b.db.Read(ctx).KnowledgeFiles(b.options.Agent)
	if err != nil {
		return nil, nil, err
	}
	type key struct{ origin, name string }
	stored := make(map[key]store.KnowledgeFile, len(files))
	for _, f := range files {
		if f.Origin == string(FromUpload) {
			items = append(items, b.uploadItem(ctx, f))
		} else {
			stored[key{f.Origin, f.Name}] = f
		}
	}
	for _, s := range sources {
		k := key{string(s.origin), s.name}
		f := stored[k]
		f.Agent, f.Origin, f.Name = b.options.Agent, k.origin, k.name
		items = append(items, item{s, f})
		delete(stored, k)
	}
	for _, f := range stored {
		gone = append(gone, f)
	}
	return items, gone, nil
}

// Sync indexes what is new or changed, drops what is gone, and embeds what lacks
// vectors. A bad file or a failing embedder shows in Status and is no error: an
// error is the database's or ctx's.
func (b *Base) Sync(ctx context.Context) error {
	if _, err := b.pass(ctx, false); err != nil {
		return err
	}
	if b.meaning == nil {
		return nil
	}
	return b.meaning.catchUp(ctx)
}

// pass brings the full-text index up to date with the sources that it returns.
// A patient one leaves files that are still being written for the next.
func (b *Base) pass(ctx context.Context, patient bool) (sources []source, err error) {
	select {
	case b.passing <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() {
		b.markReady()
		<-b.passing
	}()
	if err := b.recount(ctx); err != nil {
		return nil, fmt.Errorf("index knowledge: %w", err)
	}
	report := progress{began: time.Now(), told: time.Now()}
	for finished := false; !finished && err == nil; {
		b.uploaded.Store(false)
		sources = scan(b.options)
		finished, err = b.reconcile(ctx, sources, patient, &report)
	}
	if err == nil {
		err = b.recount(ctx)
	}
	if err == nil && b.meaning != nil {
		err = b.meaning.load(ctx)
	}
	b.markReady()
	if err == nil {
		err = b.db.SettleKnowledge(ctx)
	}
	if err == nil {
		err = b.sweep(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("index knowledge: %w", err)
	}
	if report.changed > 0 {
		b.log.Info("knowledge indexed", "changed", report.changed, "passages", b.totals.Load().Passages, "took", time.Since(report.began).Round(time.Millisecond))
	}
	return sources, nil
}

// progress is how far a pass has come.
type progress struct {
	began, told time.Time
	// changed counts the files done, and left those to come.
	changed, left int
}

// tell logs the progress of a long pass now and then.
func (b *Base) tell(ctx context.Context, p *progress, file string, passages int) error {
	if time.Since(p.told) < progressEvery {
		return nil
	}
	p.told = time.Now()
	b.log.Info("indexing knowledge", "done", p.changed, "left", p.left, "file", file, "passages", passages)
	return b.recount(ctx)
}

// reconcile stops unfinished when an upload comes, so that it need not wait for
// the end of a long pass.
func (b *Base) reconcile(ctx context.Context, sources []source, patient bool, report *progress) (finished bool, err error) {
	items, gone, err := b.survey(ctx, sources)
	if err != nil {
		return false, err
	}
	for _, f := range gone {
		err := b.db.Write(ctx, func(tx *store.Tx) error { return tx.DeleteKnowledgeFile(f.Agent, f.Origin, f.Name) })
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return false, err
		}
		report.changed++
	}
	items = slices.DeleteFunc(items, func(i item) bool { return i.upToDate() || patient && i.age == fresh })
	slices.SortStableFunc(items, byUrgency)
	for n, i := range items {
		report.left = len(items) - n
		// Stale: the upload was replaced, or another Base got there first.
		if err := b.update(ctx, i, report); err != nil && !errors.Is(err, store.ErrStale) {
			return false, err
		}
		b.indexed.raise()
		if b.uploaded.Load() {
			return false, nil
		}
	}
	return true, nil
}

// byUrgency puts uploads first, since someone waits for them, and then what
// gives answers soonest: small files, and PDFs last, whose reader is slow to load.
func byUrgency(x, y item) int {
	class := func(i item) int {
		switch {
		case i.origin == FromUpload:
			return 0
		case strings.EqualFold(path.Ext(i.name), ".pdf"):
			return 2
		}
		return 1
	}
	return cmp.Or(cmp.Compare(class(x), class(y)), cmp.Compare(x.size, y.size))
}

// sweep deletes what searches no longer see, a little in each transaction.
func (b *Base) sweep(ctx context.Context) error {
	litter, err := b.db.Read(ctx).KnowledgeLitter()
	for len(litter) > 0 && err == nil {
		var gone bool
		err = b.db.Write(ctx, func(tx *store.Tx) (err error) {
			gone, err = tx.SweepKnowledge(litter[0])
			return err
		})
		if err == nil {
			err = b.db.TidyKnowledge(ctx)
		}
		if gone {
			litter = litter[1:]
		}
	}
	return err
}
