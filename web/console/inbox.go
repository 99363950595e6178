package console

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"parley/chat"
	"parley/people"
	"parley/store"
	"parley/threading"
)

const threadsPerPage = 30

// threadRow is a thread in a list.
type threadRow struct {
	store.Thread
	With   chat.Readers
	Labels []string
	// Name is that of whoever wrote last, and Excerpt the newest message, or the one that was found.
	Name    string
	Excerpt store.Message
	Drafts  int
}

type inbox struct {
	Threads          []threadRow
	Channels, Labels []string
	Filtered         bool
	// Older is the address of the next page, if there may be one.
	Older string
}

func (v *visit) inboxPage() error {
	filter, query := store.ThreadFilter{Channel: v.Query("channel"), Label: v.Query("label"), Waiting: v.Query("waiting") != ""}, strings.TrimSpace(v.Query("q"))
	page := inbox{Channels: append(slices.Sorted(maps.Keys(v.node.Setup.Channels)), threading.APIChannel), Filtered: query != "" || filter != store.ThreadFilter{}}
	hits, next, err := v.findThreads(filter, query, number(v.Query("before")))
	if err != nil {
		return err
	}
	if next != 0 {
		page.Older = v.With("before", next)
	}
	if page.Threads, err = v.threadRows(hits); err != nil {
		return err
	}
	if page.Labels, err = v.db.AllLabels(); err != nil {
		return err
	}
	return v.render("inbox", "Inbox", page)
}

// findThreads takes a query for a thread's id or token, for the start of a number or
// address, or else for words. before and next are a time or a message's id, to match.
func (v *visit) findThreads(filter store.ThreadFilter, query string, before int64) (hits []store.Hit, next int64, err error) {
	if query != "" {
		thread, err := v.db.Thread(strings.TrimSpace(strings.TrimPrefix(query, "Ref:")))
		if !errors.Is(err, store.ErrNotFound) {
			return []store.Hit{{Thread: thread}}, 0, err
		}
		if filter.Person, err = v.personIn(query); err != nil {
			return nil, 0, err
		}
		if filter.Person == "" {
			if _, err := v.node.Store.IndexMessages(v.ctx); err != nil {
				return nil, 0, err
			}
			return v.db.SearchThreads(filter, query, before, threadsPerPage)
		}
	}
	threads, err := v.db.FindThreads(filter, time.UnixMicro(cmp.Or(before, farFuture)), threadsPerPage)
	if len(threads) == threadsPerPage {
		next = threads[len(threads)-1].Updated.UnixMicro()
	}
	return asHits(threads), next, err
}

// farFuture, in microseconds, is after any node's clock.
const farFuture = 1 << 60

func asHits(threads []store.Thread) (hits []store.Hit) {
	for _, t := range threads {
		hits = append(hits, store.Hit{Thread: t})
	}
	return hits
}

// personIn returns the id, or the start of ids, that a query is, or "".
func (v *visit) personIn(query string) (string, error) {
	const fewestDigits = 7
	for _, id := range people.Spellings(query) {
		found, err := v.db.PeopleStartingWith(string(id), 1)
		if err != nil {
			return "", err
		}
		if len(found) > 0 && (found[0] == id || strings.ContainsAny(query, "+@:") || (id[0] == '+' && len(id) > fewestDigits)) {
			return string(id), nil
		}
	}
	return "", nil
}

func (v *visit) threadRows(hits []store.Hit) (rows []threadRow, err error) {
	for _, hit := range hits {
		with, withErr := v.db.Participants(hit.ID)
		labels, labelsErr := v.db.Labels(hit.ID)
		pending, pendingErr := v.db.PendingIn(hit.ID)
		newest, err := v.db.Messages(hit.ID, 0, 4)
		if err = errors.Join(err, withErr, labelsErr, pendingErr); err != nil {
			return nil, err
		}
		row := threadRow{Thread: hit.Thread, With: with, Labels: labels, Drafts: len(pending)}
		for _, m := range slices.Backward(newest) {
			if row.Name = cmp.Or(m.AuthorName, row.Name); !m.IsToolExchange() {
				row.Excerpt = m
			}
		}
		if hit.MessageID != 0 {
			if row.Excerpt, err = v.db.Message(hit.MessageID); err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		row.Excerpt.Text = withoutSubject(row.Excerpt.Text)
		rows = append(rows, row)
	}
	return rows, nil
}

// withoutSubject takes off the line that tells the model a mail's subject, unless that is all.
func withoutSubject(text string) string {
	if line, rest, _ := strings.Cut(text, "\n\n"); strings.HasPrefix(line, "Subject: ") && rest != "" {
		return rest
	}
	return text
}
