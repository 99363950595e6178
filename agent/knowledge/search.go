package knowledge

import (
	"context"
	"slices"
	"time"

	"parley/store"
	"parley/store/terms"
)

const (
	// maxResults is the most passages that a search returns.
	maxResults = 50
	// spareCandidates is how many passages are scored exactly beyond those asked for.
	spareCandidates = 40
	maxTerms        = 48
	// postingsBudget, shared among a question's terms, bounds the work of a
	// search however much is indexed. It cuts off only very common terms.
	postingsBudget = 40_000
)

// Passage is a piece of a file.
type Passage struct {
	// Source is the file's name, and the page, sheet or heading.
	Source string `json:"source"`
	Text   string `json:"text"`
}

// Search returns up to limit passages that bear on query, best first. The query
// is plain text of any length. Just after a start, Search waits briefly for the
// first pass.
func (b *Base) Search(ctx context.Context, query string, limit int) ([]Passage, error) {
	q := terms.ParseQuery(query, maxTerms)
	if limit = min(limit, maxResults); limit <= 0 || len(q.Terms) == 0 {
		return nil, nil
	}
	if err := b.awaitFirstPass(ctx); err != nil {
		return nil, err
	}
	nearest := func() []int64 { return nil }
	if b.meaning != nil {
		nearest = b.meaning.lookUp(ctx, q.Text, limit+spareCandidates/2)
	}
	// If a file is replaced between the reads, look again rather than go without it.
	for attempt := 1; ; attempt++ {
		found, complete, err := b.find(ctx, q, limit, nearest)
		if err != nil || complete || attempt == 5 {
			return found, err
		}
	}
}

func (b *Base) awaitFirstPass(ctx context.Context) error {
	select {
	case <-b.ready:
		if b.totals.Load() != nil {
			return nil
		}
	default:
	}
	select {
	case <-b.ready:
	case <-time.After(time.Until(b.patience())):
	case <-ctx.Done():
		return ctx.Err()
	}
	return b.recount(ctx)
}

// find reads all its results at one moment, so they never hold two versions of
// a file. They are complete unless a candidate was withdrawn just before.
func (b *Base) find(ctx context.Context, q terms.Query, limit int, nearest func() []int64) (found []Passage, complete bool, err error) {
	most := postingsBudget / max(len(q.Terms), 4)
	postings, err := b.postings.read(b.db.Read(ctx), b.options.Agent, q.Terms, most)
	if err != nil {
		return nil, false, err
	}
	ranker := newRanker(q.Terms, postings, most, b.totals.Load().Passages)
	byWords, byMeaning := ranker.shortlist(postings, limit+spareCandidates), nearest()

	candidates := slices.Concat(byWords, byMeaning)
	slices.Sort(candidates)
	passages, err := b.db.Read(ctx).KnowledgePassages(b.options.Agent, slices.Compact(candidates))
	if err != nil {
		return nil, false, err
	}
	byID := make(map[int64]Passage, len(passages))
	for _, p := range passages {
		byID[p.ID] = Passage{Source: sourceOf(p), Text: p.Text}
	}
	withdrawn := func(id int64) bool { return byID[id] == Passage{} }
	for _, id := range fuse(ranker.rank(passages), byMeaning) {
		repeats := func(p Passage) bool { return p == byID[id] }
		if len(found) < limit && !withdrawn(id) && !slices.ContainsFunc(found, repeats) {
			found = append(found, byID[id])
		}
	}
	return found, !slices.ContainsFunc(byWords, withdrawn), nil
}

func sourceOf(p store.KnowledgePassage) string {
	if p.Place == "" {
		return p.File
	}
	return p.File + ", " + p.Place
}
