package gateway

import (
	"cmp"
	"context"
	"time"

	"parley/chat"
	"parley/gateway/controls"
	"parley/people"
	"parley/store"
	"parley/threading"
)

// maxTextBytes bounds a message's text, and its quoted text, in the inbox and in
// a prompt. Mail that is longer is still kept whole as its original.
const (
	maxTextBytes    = 100_000
	maxSubjectBytes = 1000
)

// Accept is channels.Inbox.Accept for the named channel. It decides each message's thread
// in the transaction that stores it, so the order of arrival is the order of answering.
func (g *Gateway) Accept(ctx context.Context, channel string, messages ...chat.Inbound) error {
	ch := g.channels[channel]
	if ch == nil {
		return errChannelGone
	}
	if len(messages) == 0 {
		return nil
	}
	arrivals := make([]arrival, len(messages))
	for i, m := range messages {
		clues := threading.FindClues(m)
		m.Subject, m.Text, m.Quoted = chat.Clip(m.Subject, maxSubjectBytes), chat.Clip(m.Text, maxTextBytes), chat.Clip(m.Quoted, maxTextBytes)
		arrivals[i] = arrival{ch: ch, message: m, clues: clues}
	}
	err := g.commitAs(ctx, store.Awaited, func(c *change) error {
		for i := range arrivals {
			if err := arrivals[i].store(c); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		if ctx.Err() == nil {
			ch.log.Error("a message could not be stored and was not acknowledged", "error", err)
		}
		return err
	}
	for i := range arrivals {
		if e := &arrivals[i].entry; e.Outcome != "" {
			ch.log.Info("a message was recorded and not answered", "outcome", e.Outcome, "sender", e.Message.Sender)
			g.opts.Observer.Ended(Report{Kind: e.Kind, Channel: ch.Name, Entries: 1, Outcome: e.Outcome, Reason: e.Reason})
		}
	}
	return nil
}

// arrival is one message on its way into the inbox.
type arrival struct {
	ch      *channel
	message chat.Inbound
	clues   threading.Clues
	// entry is what was stored. It stays zero for a repeat, and for talk in a room
	// that the agent has no part in.
	entry store.Entry
}

func (a *arrival) store(c *change) error {
	a.entry = store.Entry{}
	m, tx := a.message, c.Tx
	order, isOrder := a.ch.order(m)
	if m.Overheard && !isOrder {
		if binding, err := tx.Binding(a.ch.Name, m.Conversation); err != nil || binding.ThreadID == "" {
			return err
		}
	}
	if seen, err := tx.Seen(a.ch.Name, m.Key); err != nil || seen {
		return err
	}
	a.entry = store.Entry{Kind: store.KindMessage, Channel: a.ch.Name, Outcome: m.Dropped, Reason: m.Reason}
	a.entry.Message = m
	var err error
	switch {
	case isOrder:
		err = a.carryOut(c, order)
	case m.Dropped != "":
	case m.Reply.Room && a.ch.isStaffChat(m):
		a.entry.Outcome, a.entry.Reason = chat.NotAddressed, "the staff's room takes only their commands"
		a.entry.Message = addressOf(m) // their talk concerns customers, whose erasure would miss it
	default:
		err = a.admit(tx)
	}
	if err != nil {
		return err
	}
	if err := a.storeFiles(tx); err != nil {
		return err
	}
	if err := c.enter(a.entry); err != nil || a.entry.Kind != store.KindMessage || a.entry.Outcome != "" || len(c.g.opts.Workflows) == 0 {
		return err
	}
	return tx.OutdateDrafts(a.entry.ThreadID, m.Sender, wroteAgain)
}

// admit gives the entry either its thread or its outcome.
func (a *arrival) admit(tx *store.Tx) (err error) {
	e, m := &a.entry, &a.entry.Message
	if m.Trust, err = threading.Verify(tx.Reader, *m, a.clues); err != nil {
		return err
	}
	admission := a.ch.Allow.Admit(*m)
	// Consent counts at once and from anyone, ahead of whatever waits in the thread.
	answer, err := a.obeyKeyword(tx)
	switch {
	case err != nil:
		return err
	case answer != "" && (admission == people.Refused || !m.Sent.IsZero() || a.ch.Adapter.Traits(m.Reply).AnswersKeywords):
		e.Kind, e.Outcome, e.Reason = store.KindCommand, chat.Command, string(m.Keyword)
		return nil
	case admission == people.Refused:
		e.Outcome, e.Reason = chat.NotAllowed, "the sender is not on the channel's allow list"
		return nil
	}

	command, isCommand, err := a.command(tx)
	if err != nil {
		return err
	}
	if e.Answer = answer; answer != "" || isCommand {
		// Its answer is for the sender alone.
		e.Kind, m.Reply.Copied = store.KindCommand, nil
	}
	rules := a.ch.threading(m.Reply)
	var placed threading.Placement
	switch {
	case admission == people.MustConfirm:
		e.Kind = store.KindUnconfirmed
		fallthrough
	case isCommand && m.Trust != chat.Verified:
		// A thread of their own, so that its token proves the address.
		m.Reply.Copied, m.Conversation = nil, ""
		placed, err = rules.Start(tx, *m)
	case isCommand && command.Name == controls.New:
		placed, err = rules.Start(tx, *m)
	default:
		placed, err = rules.Place(tx, *m, a.clues)
	}
	e.ThreadID, e.Shares, e.Stray = placed.ThreadID, placed.Shares, placed.Stray
	if !placed.NeedsQuote {
		m.Quoted = ""
	}
	return err
}

// obeyKeyword applies a carrier keyword, and returns the words that confirm it.
func (a *arrival) obeyKeyword(tx *store.Tx) (answer string, err error) {
	m := &a.entry.Message
	at := cmp.Or(m.Sent, time.Now())
	switch m.Keyword {
	case chat.Stop:
		// Providers give whole seconds, and in doubt STOP is the later word.
		return stoppedText, tx.OptOut(a.ch.Name, m.Sender, earlier(at.Add(time.Second), time.Now()))
	case chat.Start, chat.Yes:
		wasOut, err := tx.OptIn(a.ch.Name, m.Sender, at, m.Keyword == chat.Start)
		if m.Keyword == chat.Yes && !wasOut {
			m.Keyword = ""
			return "", err
		}
		return startedText, err
	case chat.Help:
		return helpText, nil
	}
	return "", nil
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// command returns the control that the message is, if it is one.
func (a *arrival) command(tx *store.Tx) (command controls.Command, ok bool, err error) {
	m := a.entry.Message
	if command, ok = controls.Parse(m); !ok || command.Name != controls.Code {
		return command, ok, nil
	}
	awaited, err := tx.LinkRequests(m.Sender)
	return command, len(awaited) > 0 && !m.Reply.Room, err
}

// storeFiles keeps the original and, if a turn will read them, the attachments.
func (a *arrival) storeFiles(tx *store.Tx) error {
	e := &a.entry
	keep := func(file chat.Attachment) (chat.Attachment, error) {
		return tx.AddFile(store.File{Attachment: file, ThreadID: e.ThreadID, Owner: e.Message.Sender})
	}
	if len(e.Message.Original) > 0 {
		original, err := keep(chat.Attachment{Name: store.OriginalName, Type: "message/rfc822", Data: e.Message.Original})
		if err != nil {
			return err
		}
		e.OriginalID = original.ID
	}
	e.Message.Attachments = append([]chat.Attachment(nil), e.Message.Attachments...)
	for i, file := range e.Message.Attachments {
		if file.Source != "" || e.Outcome != "" || i >= maxFiles {
			continue
		}
		stored, err := keep(file)
		if err != nil {
			return err
		}
		e.Message.Attachments[i] = stored
	}
	return nil
}
