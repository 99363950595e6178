package memory

import (
	"cmp"
	"math"
	"slices"
	"time"

	"parley/chat"
	"parley/store"
	"parley/store/terms"
)

const (
	// itemBytes is what a memory takes in a prompt besides its text, so that a
	// budget bounds their number too.
	itemBytes = 24
	// A search reads so many terms of the message, so many memories with each, and
	// keeps so many of the best.
	maxTerms    = 24
	maxPostings = 100
	maxRelevant = 60
)

// Recall returns the owners' memories for a prompt, oldest first. That is all of
// them while they fit a budget in bytes. Past it, the pinned ones come in any case,
// then those that bear most on the message, then the newest.
func Recall(r store.Reader, owners []chat.ID, message string, budget int) ([]store.Memory, error) {
	chosen, err := enough(r, owners, budget)
	if err != nil {
		return nil, err
	}
	if size(chosen...) > budget {
		if chosen, err = choose(r, owners, message, budget, chosen); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(chosen, func(a, b store.Memory) int { return a.Created.Compare(b.Created) })
	return chosen, nil
}

// enough returns each owner's newest memories, newest first: all of them, or more
// than fill the budget.
func enough(r store.Reader, owners []chat.ID, budget int) (all []store.Memory, err error) {
	// No memory counts for more than a share, so that a few long ones, which may not
	// fit, do not hide the short ones that would.
	share, pageLength := max(budget/16, itemBytes), budget/(8*itemBytes)+1
	for _, owner := range owners {
		page, err := r.Memories(owner, pageLength)
		for room := budget; err == nil; page, err = r.MemoriesBefore(owner, page[pageLength-1].Created, pageLength) {
			for _, m := range page {
				room -= min(size(m), share)
			}
			if all = append(all, page...); room < 0 || len(page) < pageLength {
				break
			}
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(all, newestFirst)
	return all, nil
}

func newestFirst(a, b store.Memory) int { return b.Created.Compare(a.Created) }

func size(memories ...store.Memory) (bytes int) {
	for _, m := range memories {
		bytes += len(m.Text) + itemBytes
	}
	return bytes
}

// ref identifies a memory.
type ref struct {
	owner   chat.ID
	created time.Time
}

func choose(r store.Reader, owners []chat.ID, message string, budget int, recent []store.Memory) (chosen []store.Memory, err error) {
	for _, owner := range owners {
		pinned, err := r.PinnedMemories(owner)
		if err != nil {
			return nil, err
		}
		chosen = append(chosen, pinned...)
	}
	relevant, err := search(r, owners, message)
	if err != nil {
		return nil, err
	}
	// However much is pinned, what bears on the message keeps a share.
	room, seen := max(budget-size(chosen...), budget/4), map[ref]bool{}
	for _, m := range slices.Concat(relevant, recent) {
		if id := (ref{m.Owner, m.Created}); !m.Pinned && !seen[id] && size(m) <= room {
			chosen, room, seen[id] = append(chosen, m), room-size(m), true
		}
	}
	return chosen, nil
}

// search returns the memories that share the most, and the rarest, words with a
// text, best first.
func search(r store.Reader, owners []chat.ID, text string) (found []store.Memory, err error) {
	scores := map[ref]float64{}
	for _, term := range terms.ParseQuery(text, maxTerms).Terms {
		for _, owner := range owners {
			having, err := r.MemoriesWith(owner, term, maxPostings)
			if err != nil {
				return nil, err
			}
			for _, created := range having {
				scores[ref{owner, created}] += term.Weight() * math.Log(1.1*maxPostings/float64(len(having)))
			}
		}
	}
	type match struct {
		ref
		score float64
	}
	bestFirst := func(a, b match) int { return cmp.Or(cmp.Compare(b.score, a.score), b.created.Compare(a.created)) }
	best := make([]match, 0, len(scores))
	for id, score := range scores {
		best = append(best, match{id, score})
	}
	slices.SortFunc(best, bestFirst)
	wanted := map[chat.ID][]time.Time{}
	for _, m := range best[:min(len(best), maxRelevant)] {
		wanted[m.owner] = append(wanted[m.owner], m.created)
	}
	for owner, created := range wanted {
		memories, err := r.MemoriesAt(owner, created)
		if err != nil {
			return nil, err
		}
		found = append(found, memories...)
	}
	matchOf := func(m store.Memory) match {
		id := ref{m.Owner, m.Created}
		return match{id, scores[id]}
	}
	slices.SortFunc(found, func(a, b store.Memory) int { return bestFirst(matchOf(a), matchOf(b)) })
	return found, nil
}
