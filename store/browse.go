package store

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"
	"unicode"

	"parley/chat"
)

const (
	// newestAsked is how many threads are asked for a label, before all that have it are sorted.
	newestAsked = 2000
	// searchedAtOnce is how many matching messages one page of a search looks at.
	searchedAtOnce = 500
	maxWords       = 8
	indexedAtOnce  = 200
)

// ThreadFilter narrows a list of threads. The zero value lets all through.
type ThreadFilter struct {
	Channel, Label string
	// Waiting keeps those that staff have, that wait for them, or that have an undecided proposal.
	Waiting bool
	// Person is the start of a participant's id.
	Person string
}

// where returns the condition, which takes args as $1 to $3. The sets that it names
// are read first, unless askForLabel has each thread asked for the label instead.
func (f ThreadFilter) where(r Reader, askForLabel bool) (condition string, args []any) {
	parts := []string{`$1 = ''`, `$2 = ''`, `$3 = ''`}
	if f.Channel != "" && f.namesSet(askForLabel) {
		parts[0] = `channel || '' = $1` // which keeps the planner from walking the channel
	} else if f.Channel != "" {
		parts[0] = `channel = $1`
	}
	if f.Label != "" && askForLabel {
		parts[1] = `EXISTS (SELECT 1 FROM labels WHERE thread_id = threads.id AND label = $2 LIMIT 1 OFFSET 0)`
	} else if f.Label != "" {
		parts[1] = `id IN (SELECT thread_id FROM labels WHERE label = $2)`
	}
	if f.Person != "" {
		parts[2] = `id IN (SELECT thread_id FROM participants WHERE ` + r.personStartsWith("$3") + ` LIMIT 2000)`
	}
	if f.Waiting {
		parts = append(parts, `id IN (SELECT id FROM threads WHERE paused_at <> 0 OR waiting <> ''
			UNION ALL SELECT thread_id FROM proposals WHERE state = 'pending')`)
	}
	return strings.Join(parts, " AND "), []any{f.Channel, f.Label, f.Person}
}

func (f ThreadFilter) namesSet(askForLabel bool) bool {
	return f.Waiting || f.Person != "" || (f.Label != "" && !askForLabel)
}

func (r Reader) personStartsWith(parameter string) string {
	person := r.inDialect(`person`, `person COLLATE "C"`)
	return person + ` >= ` + parameter + ` AND ` + person + ` < ` + parameter + " || '\U0010FFFF'"
}

// FindThreads returns the threads that were last active before a time, newest first.
func (r Reader) FindThreads(f ThreadFilter, before time.Time, limit int) ([]Thread, error) {
	find := func(askForLabel bool, from time.Time) ([]Thread, error) {
		condition, args := f.where(r, askForLabel)
		updated := `updated_at`
		if f.namesSet(askForLabel) {
			updated += ` + 0` // the set is sorted, since its threads may all be old
		}
		return list(r, threadFields, `SELECT `+threadColumns+` FROM threads WHERE `+condition+` AND `+updated+` < $4 AND `+updated+` >= $5
			ORDER BY `+updated+` DESC LIMIT $6`, append(args, before, from, limit)...)
	}
	if f.Label == "" || f.namesSet(true) {
		return find(true, time.Time{})
	}
	// A label that is in use fills the page from the newest threads, however many have it.
	condition, args := ThreadFilter{Channel: f.Channel}.where(r, true)
	from, err := orZero(one(r, singleTime, `SELECT updated_at FROM threads WHERE `+condition+` AND updated_at < $4
		ORDER BY updated_at DESC LIMIT 1 OFFSET $5`, append(args, before, newestAsked)...))
	if err != nil {
		return nil, err
	}
	if threads, err := find(true, from); err != nil || len(threads) == limit || from.IsZero() {
		return threads, err
	}
	return find(false, time.Time{})
}

// Hit is a thread, and the newest of its messages that a search has found.
type Hit struct {
	Thread
	MessageID int64
}

// SearchThreads finds those with a message that has all the words of a text, newest
// first. It looks below a message id, or with 0 at all, and returns where to go on, or 0.
func (r Reader) SearchThreads(f ThreadFilter, text string, below int64, limit int) (hits []Hit, next int64, err error) {
	words := strings.FieldsFunc(text, func(c rune) bool { return !unicode.In(c, unicode.L, unicode.N, unicode.M) })
	if words = words[:min(len(words), maxWords)]; len(words) == 0 {
		return nil, 0, nil
	}
	ids, err := list(r, single[int64], r.inDialect(
		`SELECT rowid FROM message_index WHERE message_index MATCH $1 AND rowid < $2 ORDER BY rowid DESC LIMIT $3`,
		`SELECT messages_with($1, $2, $3)`,
	), `"`+strings.Join(words, `" "`)+`"`, cmp.Or(below, math.MaxInt64), searchedAtOnce)
	if err != nil || len(ids) == 0 {
		return nil, 0, err
	}
	found, _ := toJSON(ids) // numbers always have an encoding
	condition, args := f.where(r, true)
	hits, err = list(r, func(h *Hit) []any { return append(threadFields(&h.Thread), &h.MessageID) },
		`SELECT `+threadColumns+`, hit FROM (SELECT thread_id AS hit_in, max(id) AS hit FROM messages WHERE `+
			r.inDialect(`id IN (SELECT value FROM json_each($4))`, `id = ANY (ARRAY(SELECT json_array_elements_text($4)::bigint))`)+`
		GROUP BY thread_id) AS hits CROSS JOIN threads WHERE id = hit_in AND `+condition+` ORDER BY hit DESC LIMIT $5`, append(args, found, limit)...)
	if len(hits) == limit {
		next = hits[limit-1].MessageID
	} else if len(ids) == searchedAtOnce {
		next = ids[len(ids)-1]
	}
	return hits, next, err
}

// IndexMessages lets SearchThreads find a batch of those that it does not know yet, and
// reports whether more wait. PostgreSQL knows them all at once.
func (s *Store) IndexMessages(ctx context.Context) (more bool, err error) {
	const unindexed = ` FROM messages WHERE id > (SELECT id FROM message_index_end)`
	if s.Shared() {
		return false, nil
	}
	if n, err := one(s.Read(ctx), single[int], `SELECT count(*) FROM (SELECT 1`+unindexed+` LIMIT $1)`, indexedAtOnce+1); err != nil || n == 0 {
		return false, err
	} else if n > indexedAtOnce {
		more = true
	}
	return more, s.Write(ctx, func(tx *Tx) error {
		return tx.doAll([]string{
			`INSERT INTO message_index (rowid, text) SELECT id, text FROM (SELECT id, role, text` + unindexed + ` ORDER BY id LIMIT $1) WHERE role <> 'tool'`,
			`UPDATE message_index_end SET id = coalesce((SELECT max(id) FROM (SELECT id` + unindexed + ` ORDER BY id LIMIT $1)), id)`,
		}, indexedAtOnce)
	})
}

// AllLabels returns each label that some thread has, in order.
func (r Reader) AllLabels() ([]string, error) {
	return list(r, single[string], `WITH RECURSIVE known (name) AS (
		SELECT min(label) FROM labels UNION ALL SELECT (SELECT min(label) FROM labels WHERE label > name) FROM known WHERE name IS NOT NULL
	) SELECT name FROM known WHERE name IS NOT NULL`)
}

// PeopleStartingWith returns the first ids, of people and rooms that have a thread, that start so.
func (r Reader) PeopleStartingWith(prefix string, limit int) ([]chat.ID, error) {
	return list(r, single[chat.ID], `SELECT DISTINCT `+r.inDialect(`person`, `person COLLATE "C"`)+` FROM participants
		WHERE `+r.personStartsWith("$1")+` ORDER BY 1 LIMIT $2`, prefix, limit)
}
