package knowledge

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"parley/store"
	"parley/store/terms"
)

// Passages are ranked by BM25F in two rounds. The index has several lists for
// each term, by how much the term matters in a passage, so the lists alone give
// a rough score. The best passages by that are then read and scored exactly.
const (
	tiers = 4

	saturation = 1.2 // BM25's k1
	lengthBias = 0.6 // BM25's b
	usualChars = 700

	// nearness is the most terms between two of a question's that counts as a phrase.
	nearness     = 2
	phraseWeight = 0.4
	// headingBonus favours a passage whose heading is the question, as in a list of questions.
	headingBonus = 1.5
	// A passage that scores below this share of the best one is noise.
	leastShare = 0.25
)

// The fields of a passage's terms, which are stored as a line each.
const (
	// topicField has the file's name and the headings above the passage's own.
	topicField = iota
	headingField
	textField
)

// occurrence is what one mention of a term counts for, in a field of a passage.
func occurrence(field int, text string) float64 {
	switch field {
	case topicField:
		return 1
	case headingField:
		return 2.5
	}
	return 1 / (1 - lengthBias + lengthBias*float64(max(utf8.RuneCountInString(text), minPassage/2))/usualChars)
}

// impact is what a term adds to a score, given its weighted mentions.
func impact(mentions float64) float64 { return mentions * (saturation + 1) / (mentions + saturation) }

// tierOf puts 0-1.5 mentions in tier 0, up to 3 in tier 1, up to 6 in tier 2.
func tierOf(mentions float64) byte {
	tier := byte(0)
	for bound := 1.5; mentions >= bound && tier < tiers-1; bound *= 2 {
		tier++
	}
	return tier
}

// describer prepares the passages of one file for the index.
type describer struct {
	terms.Analyzer
	agent, title string
	fields       [3][]terms.Term
	place        string
	mentions     map[string]float64
}

func newDescriber(agent, title string) *describer {
	d := &describer{agent: agent, title: title, mentions: map[string]float64{}}
	d.enter("")
	return d
}

// enter moves to a page, a sheet or a path of headings.
func (d *describer) enter(place string) {
	d.place = place
	if page, ok := strings.CutPrefix(place, "page "); ok && strings.Trim(page, "0123456789") == "" {
		place = "" // "3 days" has nothing to do with page 3
	}
	last := strings.LastIndex(place, " > ") + 1
	d.fields[topicField] = d.Append(nil, d.title+" "+place[:last])
	d.fields[headingField] = d.Append(nil, place[last:])
}

func (d *describer) describe(place, text string) store.KnowledgePassage {
	if place != d.place {
		d.enter(place)
	}
	d.fields[textField] = d.Append(d.fields[textField][:0], text)
	clear(d.mentions)
	var stored strings.Builder
	stored.Grow(len(text))
	for field, held := range d.fields {
		weight := occurrence(field, text)
		for _, t := range held {
			d.mentions[t.Text] += weight
			stored.WriteString(t.Text)
			stored.WriteByte(' ')
		}
		stored.WriteByte('\n')
	}
	passage := store.KnowledgePassage{Place: place, Text: text, Terms: stored.String()}
	for term, mentions := range d.mentions {
		passage.Keys.Add(d.agent, term, tierOf(mentions))
	}
	return passage
}

// ranker scores passages for one question.
type ranker struct {
	index map[string]int // of each term in worth
	worth []float64
	// question is the terms as a field of a passage would hold them.
	question string
}

// newRanker weighs each term by its rarity among all the agent's passages.
// postings has the tiers of each term in turn, each cut off at most ids.
func newRanker(asked []terms.Term, postings [][]int64, most, passages int) ranker {
	r := ranker{index: make(map[string]int, len(asked)), worth: make([]float64, len(asked))}
	having := make([]float64, len(asked))
	total := float64(passages)
	for i, ids := range postings {
		n := float64(len(ids))
		if len(ids) == most { // the true number is between this and the total
			n = max(n, math.Sqrt(n*float64(passages)))
		}
		having[i/tiers] += n
		total = max(total, having[i/tiers])
	}
	texts := make([]string, len(asked))
	for i, t := range asked {
		r.index[t.Text], texts[i] = i, t.Text
		r.worth[i] = t.Weight() * math.Log(1+(total-having[i]+0.5)/(having[i]+0.5))
	}
	r.question = strings.Join(texts, " ")
	return r
}

// shortlist returns the n passages with the best rough scores.
func (r ranker) shortlist(postings [][]int64, n int) []int64 {
	total := 0
	for _, ids := range postings {
		total += len(ids)
	}
	scores := newTally(total)
	for i, ids := range postings {
		gain := r.worth[i/tiers] * impact(float64(int(1)<<(i%tiers)))
		for _, id := range ids {
			scores.add(id, gain)
		}
	}
	best := leaders{room: n}
	for _, s := range scores {
		if s.id != 0 {
			best.offer(s)
		}
	}
	return best.ids()
}

// tally is a hash table of scores, several times as fast as a map. No passage has id 0.
type tally []scored

func newTally(most int) tally { return make(tally, most+most/2+1) }

func (t tally) add(id int64, gain float64) {
	const golden = 0x9E3779B97F4A7C15 // Fibonacci hashing
	at, _ := bits.Mul64(uint64(id)*golden, uint64(len(t)))
	for t[at].id != id && t[at].id != 0 {
		if at++; at == uint64(len(t)) {
			at = 0
		}
	}
	t[at] = scored{id, t[at].score + gain}
}

// score is BM25F, with a bonus where the question's neighbouring terms are
// neighbours in the passage too.
func (r ranker) score(p store.KnowledgePassage) float64 {
	mentions := make([]float64, len(r.worth))
	lastAt := make([]int, len(r.worth))
	follows := make([]bool, len(r.worth))
	field, at, factor := 0, 0, 1.0
	for line := range strings.Lines(p.Terms) {
		if field == headingField && strings.TrimSpace(line) == r.question {
			factor = headingBonus
		}
		weight := occurrence(field, p.Text)
		at += nearness + 1
		for text := range strings.FieldsSeq(line) {
			at++
			if i, asked := r.index[text]; asked {
				mentions[i] += weight
				follows[i] = follows[i] || i > 0 && at-lastAt[i-1] <= nearness
				lastAt[i] = at
			}
		}
		field++
	}
	score := 0.0
	for i, worth := range r.worth {
		score += worth * impact(mentions[i])
		if follows[i] {
			score += phraseWeight * min(worth, r.worth[i-1])
		}
	}
	return factor * score
}

// rank orders the passages that are relevant, best first.
func (r ranker) rank(passages []store.KnowledgePassage) []int64 {
	best := leaders{room: len(passages)}
	for _, p := range passages {
		if score := r.score(p); score > 0 {
			best.offer(scored{p.ID, score})
		}
	}
	if len(best.list) > 0 {
		least := best.list[0].score * leastShare
		best.list = slices.DeleteFunc(best.list, func(s scored) bool { return s.score < least })
	}
	return best.ids()
}

// fuse merges rankings by reciprocal rank, which needs no common scale of scores.
func fuse(rankings ...[]int64) []int64 {
	const damping = 10 // small, so that first in one ranking beats middling in both
	scores := map[int64]float64{}
	for _, ranking := range rankings {
		for rank, id := range ranking {
			scores[id] += 1 / float64(damping+rank)
		}
	}
	best := leaders{room: len(scores)}
	for id, score := range scores {
		best.offer(scored{id, score})
	}
	return best.ids()
}

type scored struct {
	id    int64
	score float64
}

// byScore puts the best first, and of equals the earlier passage.
func byScore(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) }

// leaders keeps the best few of many, in order.
type leaders struct {
	room int
	list []scored
}

func (l *leaders) offer(s scored) {
	if len(l.list) == l.room {
		if last := l.list[l.room-1]; s.score < last.score || byScore(s, last) > 0 {
			return
		}
		l.list = l.list[:l.room-1]
	}
	at, _ := slices.BinarySearchFunc(l.list, s, byScore)
	l.list = slices.Insert(l.list, at, s)
}

func (l *leaders) ids() []int64 {
	ids := make([]int64, len(l.list))
	for i, s := range l.list {
		ids[i] = s.id
	}
	return ids
}
