package store

import (
	"encoding/json"
	"math"
	"time"

	"parley/chat"
)

// Message is a message in its place in a thread.
type Message struct {
	ID     int64
	TurnID int64
	chat.Message
}

// messageExtra holds the fields that most messages lack.
type messageExtra struct {
	AuthorName string            `json:"name,omitempty"`
	Files      []chat.Attachment `json:"files,omitempty"`
	Calls      []chat.ToolCall   `json:"calls,omitempty"`
	Reasoning  json.RawMessage   `json:"reasoning,omitempty"`
	CallID     string            `json:"callId,omitempty"`
	Failed     bool              `json:"failed,omitempty"`
	Unverified bool              `json:"unverified,omitempty"`
}

// extraColumn decodes a writer's name once for a run of their messages.
type extraColumn struct {
	to    *chat.Message
	text  string
	extra messageExtra
}

func (c *extraColumn) Scan(value any) (err error) {
	text, _ := value.(string)
	if text == "" {
		return nil
	}
	x, m := &c.extra, c.to
	if text != c.text || x.Files != nil || x.Calls != nil { // messages must not share those
		c.text, c.extra = text, messageExtra{}
		err = fromJSON(x).Scan(value)
	}
	m.AuthorName, m.Unverified, m.Files = x.AuthorName, x.Unverified, x.Files
	m.Calls, m.Reasoning, m.CallID, m.Failed = x.Calls, x.Reasoning, x.CallID, x.Failed
	return err
}

const messageColumns = `id, turn_id, role, author, readers, created_at, extra, text`

// usualWindow is room for the history of most turns.
const usualWindow = 24

// messageFields gives named string types as plain ones, which spares the use of
// reflection on every row.
func messageFields(m *Message) []any {
	return []any{&m.ID, &m.TurnID, (*string)(&m.Role), (*string)(&m.Author), &readersColumn{to: &m.Readers},
		timeColumn{&m.At}, &extraColumn{to: &m.Message}, &m.Text}
}

// readersColumn decodes a run of rows with the same readers once.
type readersColumn struct {
	to      *chat.Readers
	text    string
	readers chat.Readers
}

func (c *readersColumn) Scan(value any) (err error) {
	if text, _ := value.(string); text != c.text {
		c.text, c.readers = text, nil
		err = fromJSON(&c.readers).Scan(value)
	}
	*c.to = c.readers
	return err
}

// AddMessages appends messages to a thread's history.
func (tx *Tx) AddMessages(threadID string, turnID int64, messages ...chat.Message) error {
	for _, m := range messages {
		readers, err := toJSON(m.Readers)
		if err != nil {
			return err
		}
		extra, err := toJSON(messageExtra{m.AuthorName, m.Files, m.Calls, m.Reasoning, m.CallID, m.Failed, m.Unverified})
		if err != nil {
			return err
		}
		if extra == "{}" {
			extra = ""
		}
		if m.At.IsZero() {
			m.At = time.Now()
		}
		err = tx.do(`INSERT INTO messages (thread_id, turn_id, role, author, readers, shareable, created_at, extra, text)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
			threadID, turnID, string(m.Role), string(m.Author), readers, !m.IsToolExchange(), m.At, extra, m.Text)
		if err != nil {
			return err
		}
	}
	return nil
}

// Messages returns a thread's newest messages, newest first. A before of 0 starts
// at the end; any other starts below that id.
func (r Reader) Messages(threadID string, before int64, limit int) ([]Message, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	var messages []Message
	err := each(r, messageFields, func(m *Message) {
		if messages == nil {
			messages = make([]Message, 0, min(limit, usualWindow))
		}
		messages = append(messages, *m)
	}, `SELECT `+messageColumns+` FROM messages WHERE thread_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, threadID, before, limit)
	return messages, err
}

// Message returns the message with the given id.
func (r Reader) Message(id int64) (Message, error) {
	return one(r, messageFields, `SELECT `+messageColumns+` FROM messages WHERE id = $1`, id)
}

// Share lets more people read the messages that a thread holds so far. Tool
// calls and their results are never shared.
type Share struct {
	// From limits the share to what this reader may read. Empty means everything.
	From chat.ID   `json:"from,omitempty"`
	With []chat.ID `json:"with"`
}

// ApplyShare widens the readers of a thread's messages.
func (tx *Tx) ApplyShare(threadID string, share Share) error {
	sets, err := list(tx.Reader, single[string], `SELECT DISTINCT readers FROM messages WHERE thread_id = $1 AND shareable = 1`, threadID)
	if err != nil {
		return err
	}
	for _, stored := range sets {
		var readers chat.Readers
		if err := fromJSON(&readers).Scan(stored); err != nil {
			return err
		}
		if readers.Cover(share.With) || (share.From != "" && !readers.Has(share.From)) {
			continue
		}
		widened, err := toJSON(readers.With(share.With...))
		if err != nil {
			return err
		}
		if err := tx.do(`UPDATE messages SET readers = $3 WHERE thread_id = $1 AND shareable = 1 AND readers = $2`,
			threadID, stored, widened); err != nil {
			return err
		}
	}
	return nil
}
