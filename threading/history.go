package threading

import (
	"iter"
	"slices"

	"parley/chat"
	"parley/people"
	"parley/store"
)

const (
	// maxSkipped bounds the search for readable messages in a thread that is mostly
	// closed to the audience.
	maxSkipped = 2000
	pageSize   = 200
	// usualHistory is room for the history of most turns.
	usualHistory = 20
)

// View is a thread as one audience may read it. It is the only way from stored
// messages into a prompt.
type View struct {
	Store    store.Reader
	ThreadID string
	Audience people.Audience
}

// newest yields the readable messages, newest first. It expects to be stopped
// after about wanted of them.
func (v View) newest(wanted int) iter.Seq2[store.Message, error] {
	return func(yield func(store.Message, error) bool) {
		var before int64
		for size, skipped := wanted, 0; skipped <= maxSkipped; size = pageSize {
			page, err := v.Store.Messages(v.ThreadID, before, size)
			if err != nil {
				yield(store.Message{}, err)
				return
			}
			for _, m := range page {
				if before = m.ID; !v.Audience.MayRead(m.Readers) {
					skipped++
				} else if !yield(m, nil) {
					return
				}
			}
			if len(page) < size {
				return
			}
		}
	}
}

// Window is what a turn sees of its thread, oldest first.
type Window struct {
	// Summary stands for older messages, and may overlap with Earlier.
	Summary string
	// Earlier holds the last messages before the turn. It never starts inside a
	// tool exchange.
	Earlier []chat.Message
	// Own holds what the turn itself recorded before it was interrupted.
	Own []chat.Message
	// Unsummarized counts the messages before the turn that Summary does not cover,
	// up to one more than the window holds.
	Unsummarized int
	// Overtaken is true if the thread has had later turns.
	Overtaken bool
}

// Window returns a turn's Window, with at most limit Earlier messages.
func (v View) Window(turnID int64, limit int) (w Window, err error) {
	ids := make([]int64, 0, limit+1)
	for m, err := range v.newest(limit + 1) {
		if err != nil {
			return Window{}, err
		}
		if w.Overtaken = w.Overtaken || m.TurnID > turnID; m.TurnID == turnID {
			w.Own = append(w.Own, m.Message)
			continue
		}
		if ids = append(ids, m.ID); len(ids) > limit {
			break
		}
		if w.Earlier == nil {
			w.Earlier = make([]chat.Message, 0, min(limit, usualHistory))
		}
		w.Earlier = append(w.Earlier, m.Message)
	}
	slices.Reverse(w.Own)
	slices.Reverse(w.Earlier)
	w.Earlier = chat.WholeExchanges(w.Earlier)
	if len(ids) > limit && limit > 0 {
		summary, err := v.Store.Summary(v.ThreadID, v.Audience.Readers())
		if err != nil {
			return Window{}, err
		}
		w.Summary, ids = summary.Text, slices.DeleteFunc(ids, func(id int64) bool { return id <= summary.Through })
	}
	w.Unsummarized = len(ids)
	return w, nil
}

// Backlog is what a thread's next summary is made from.
type Backlog struct {
	Earlier  string
	Messages []chat.Message
	// Through is the id of the last of the Messages.
	Through int64
}

// Backlog returns up to a page of the messages that the summary does not cover,
// leaving out the newest few.
func (v View) Backlog(leaveOut int) (b Backlog, err error) {
	summary, err := v.Store.Summary(v.ThreadID, v.Audience.Readers())
	if err != nil {
		return b, err
	}
	for m, err := range v.newest(pageSize) {
		if err != nil {
			return b, err
		}
		if m.ID <= summary.Through || len(b.Messages) == pageSize {
			break
		}
		if leaveOut--; leaveOut < 0 {
			b.Messages, b.Through = append(b.Messages, m.Message), max(b.Through, m.ID)
		}
	}
	slices.Reverse(b.Messages)
	b.Earlier = summary.Text
	return b, nil
}

// File returns the newest file that is named, with its Data, or store.ErrNotFound.
// It searches a few pages of messages.
func (v View) File(named func(store.Message, chat.Attachment) bool) (chat.Attachment, error) {
	searched := 0
	for m, err := range v.newest(pageSize) {
		if err != nil {
			return chat.Attachment{}, err
		}
		for _, file := range slices.Backward(m.Files) {
			if named(m, file) {
				stored, err := v.Store.File(file.ID)
				file.Data = stored.Data
				return file, err
			}
		}
		if searched++; searched == 5*pageSize {
			break
		}
	}
	return chat.Attachment{}, store.ErrNotFound
}
