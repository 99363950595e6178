package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"parley/chat"
	"parley/store"
	"parley/workflow"
)

// alertsPerHour keeps a flood of senders from flooding the staff in turn.
const alertsPerHour = 20

// ErrRefused reports a message that its recipient does not want.
var ErrRefused = errors.New("the recipient has opted out")

// SendRequest asks for a message that answers none. docs/api.md describes the fields.
type SendRequest struct {
	Channel string  `json:"channel"`
	To      chat.ID `json:"to"`
	Text    string  `json:"text"`
	Subject string  `json:"subject,omitempty"`
}

// Send queues a message, and returns the thread whose history it joins. A repeat
// of the idempotency key, if there is one, sends nothing more.
func (g *Gateway) Send(ctx context.Context, req SendRequest, idempotencyKey string) (threadID string, err error) {
	err = g.commit(ctx, func(c *change) (err error) {
		threadID, err = c.sendTo(req, idempotencyKey)
		return err
	})
	return threadID, err
}

func (c *change) sendTo(req SendRequest, idempotencyKey string) (threadID string, err error) {
	ch, ok := c.g.channels[req.Channel]
	if !ok {
		return "", fmt.Errorf("%w: the config has no channel %q", ErrInvalid, req.Channel)
	}
	m, ok := ch.addressed(chat.ParseID(string(req.To)), req.Text)
	switch {
	case !ok:
		return "", fmt.Errorf("%w: to must be a user or room id that channel %s can reach", ErrInvalid, ch.Name)
	case strings.TrimSpace(req.Text) == "" || len(req.Text) > maxTextBytes:
		return "", fmt.Errorf("%w: text must have 1 to %d bytes", ErrInvalid, maxTextBytes)
	case idempotencyKey != "":
		m.Key = "given " + idempotencyKey
	}
	m.Subject = chat.Clip(req.Subject, maxSubjectBytes)
	m.Reply.Subject = m.Subject
	earlier, err := c.EntryByKey(ch.Name, m.Key)
	if !errors.Is(err, store.ErrNotFound) {
		if err == nil && earlier.Outcome != chat.Erased && (earlier.Message.Sender != m.Sender || earlier.Message.Text != m.Text) {
			return "", ErrKeyReused
		}
		return earlier.ThreadID, err
	}
	if reason, until, err := ch.consent(c.Reader, store.SendOutreach, m.Reply); err != nil {
		return "", err
	} else if reason != "" && until.IsZero() {
		return "", ErrRefused
	}
	return ch.reachOut(c, store.EntryBody{Message: m, Send: store.SendOutreach}, "")
}

// addressed returns a message of Parley's own to an id, if the channel reaches it.
// Its Sender is whom it concerns, by which it is found and erased.
func (ch *channel) addressed(id chat.ID, text string) (chat.Inbound, bool) {
	to, conversation, ok := ch.Adapter.Address(id)
	return chat.Inbound{Key: "own " + rand.Text(), Sender: id, Trust: chat.Verified, Reply: to, Conversation: conversation, Text: text}, ok
}

// reachOut puts a message of Parley's own into the inbox of its conversation's
// thread, or else of the given one, or else of a new one.
func (ch *channel) reachOut(c *change, body store.EntryBody, otherwise string) (threadID string, err error) {
	placed, err := ch.threading(body.Message.Reply).Resume(c.Tx, body.Message, otherwise)
	if err != nil {
		return "", err
	}
	return placed.ThreadID, c.enter(store.Entry{Kind: store.KindOutreach, Channel: ch.Name, ThreadID: placed.ThreadID, EntryBody: body})
}

// fireReminder is a reminders.Fire. One whose channel has left the config gets its
// outcome like any message.
func (k *core) fireReminder(tx *store.Tx, r store.Reminder) (after func(), err error) {
	g := k.current.Load()
	c := &change{Tx: tx, g: g}
	m := chat.Inbound{
		Key: fmt.Sprint("reminder ", r.ID, " ", r.Due.UnixMicro()), Sender: r.Author, Trust: chat.Verified,
		Reply: r.To, Conversation: r.Conversation, Text: "Reminder: " + r.Text,
	}
	if ch, ok := g.channels[r.Channel]; ok {
		_, err = ch.reachOut(c, store.EntryBody{Message: m, Send: store.SendOutreach}, r.ThreadID)
		return c.wake, err
	}
	entry := store.Entry{Kind: store.KindOutreach, Channel: r.Channel, Outcome: chat.Failed, Reason: "the config no longer has its channel"}
	entry.Message = m
	return c.wake, c.enter(entry)
}

// Alert tells the staff's chat, if there is one, of trouble. Of all nodes' alerts on one
// topic, it passes on one an hour.
func (g *Gateway) Alert(ctx context.Context, topic, text string) error {
	if g.opts.Staff.Channel == "" {
		return nil
	}
	return g.commit(ctx, func(c *change) error {
		if n, err := c.Count("staff", "alerts on "+topic, time.Hour); err != nil || n > 1 {
			return err
		}
		return c.tellStaff(note{text: "**Parley needs attention**\n" + workflow.Quote(text)})
	})
}

// alert tells the operator that an account has reached a limit: in the log, and in
// the staff's chat if there is one.
func (c *change) alert(account, limit string) error {
	c.after = append(c.after, func() { c.g.opts.Log.Warn("a limit was reached", "by", account, "limit", limit) })
	id, isPerson := store.PersonOf(account)
	if !isPerson {
		id = ""
	} else if n, err := c.Count("staff", "alerts", time.Hour); err != nil || n > alertsPerHour {
		return err
	}
	return c.tellStaff(note{about: id, text: fmt.Sprintf("Parley: %s has reached its limit of %s.", account, limit)})
}
