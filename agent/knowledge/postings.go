package knowledge

import (
	"slices"
	"strings"
	"sync"

	"parley/store"
	"parley/store/terms"
)

// keptIDs bounds the postings in memory to 8 MB. A term counts for termIDs besides its lists.
const keptIDs, termIDs = 1_000_000, 32

// postingsCache keeps the lists of terms that have been asked for, until the index
// changes. A search spends most on the long lists of common words, and those are the
// words that questions share.
type postingsCache struct {
	mu      sync.Mutex
	edition string
	terms   map[string]termLists
	ids     int
}

// termLists are a term's tiers, each read up to most ids.
type termLists struct {
	tiers [][]int64
	most  int
}

// read returns the tiers of each term in turn, each cut off at most ids. They must not be changed.
func (c *postingsCache) read(r store.Reader, agent string, asked []terms.Term, most int) ([][]int64, error) {
	edition, err := r.KnowledgeEdition(agent)
	if err != nil {
		return nil, err
	}
	var (
		postings = make([][]int64, len(asked)*tiers)
		missing  []int
		keys     store.KnowledgeKeys
	)
	for i, t := range asked {
		if !c.get(edition, t.Text, most, postings[i*tiers:]) {
			missing = append(missing, i)
			for tier := range byte(tiers) {
				keys.Add(agent, t.Text, tier)
			}
		}
	}
	if missing == nil {
		return postings, nil
	}
	lists, err := r.KnowledgePostings(keys, most)
	if err != nil {
		return nil, err
	}
	for n, i := range missing {
		own := slices.Clone(lists[n*tiers:][:tiers])
		copy(postings[i*tiers:], own)
		c.put(edition, asked[i].Text, termLists{own, most})
	}
	return postings, nil
}

// get reports whether it could give all of a term's tiers.
func (c *postingsCache) get(edition, term string, most int, into [][]int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept, ok := c.terms[term]
	for tier, ids := range kept.tiers {
		into[tier] = ids[:min(len(ids), most)]
		ok = ok && (len(ids) < kept.most || most <= kept.most)
	}
	return ok && edition == c.edition
}

// put makes room by dropping terms at random: a common one is soon back.
func (c *postingsCache) put(edition, term string, lists termLists) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.terms == nil || edition != c.edition {
		c.edition, c.terms, c.ids = edition, map[string]termLists{}, 0
	}
	if old, ok := c.terms[term]; ok {
		c.ids -= old.size()
	}
	c.terms[strings.Clone(term)], c.ids = lists, c.ids+lists.size()
	for other, kept := range c.terms {
		if c.ids <= keptIDs {
			break
		}
		delete(c.terms, other)
		c.ids -= kept.size()
	}
}

func (l termLists) size() int {
	size := termIDs
	for _, ids := range l.tiers {
		size += len(ids)
	}
	return size
}
