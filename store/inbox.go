package store

import (
	"context"
	"encoding/json"
	"time"

	"parley/chat"
)

// EntryKind says what an inbox entry asks of its thread.
type EntryKind string

const (
	// KindMessage is a person's message, for the agent to answer.
	KindMessage EntryKind = "message"
	// KindRun is a call of the API.
	KindRun EntryKind = "run"
	// KindCommand is a message that is answered with no model call.
	KindCommand EntryKind = "command"
	// KindOutreach is a message of Parley's own, which answers none.
	KindOutreach EntryKind = "outreach"
	// KindUnconfirmed is a message whose sender must first confirm their address.
	KindUnconfirmed EntryKind = "unconfirmed"
	// KindDecision is what has become of a proposal.
	KindDecision EntryKind = "decision"
	// KindStaff is a message from staff to the thread's person.
	KindStaff EntryKind = "staff"
	// KindHandBack returns the thread from staff to the agent.
	KindHandBack EntryKind = "handback"
)

// IsEvent reports whether an entry of this kind holds no words for an agent to answer.
func (k EntryKind) IsEvent() bool {
	return k == KindOutreach || k == KindDecision || k == KindStaff || k == KindHandBack
}

// Entry is something that happened to a thread. One that was dropped on arrival
// has no thread.
type Entry struct {
	ID       int64
	Kind     EntryKind
	Channel  string
	ThreadID string
	Received time.Time
	// Outcome is empty while the entry waits.
	Outcome chat.Outcome
	Reason  string
	TurnID  int64
	EntryBody
}

// EntryBody is the part of an Entry that no query looks into.
type EntryBody struct {
	Message chat.Inbound `json:"message"`
	// OriginalID is the file that holds the message as it arrived.
	OriginalID string `json:"original,omitempty"`
	// Stray is true if the message names a thread that its sender has no part in.
	Stray bool `json:"stray,omitempty"`
	// Shares take effect when the entry's turn begins.
	Shares []Share `json:"shares,omitempty"`
	// Answer is the reply to a keyword.
	Answer string `json:"answer,omitempty"`
	// Send is the kind of send that a KindOutreach becomes.
	Send SendKind `json:"send,omitempty"`
	// Buttons go with a KindOutreach.
	Buttons []chat.Button `json:"buttons,omitempty"`
	// Proposal is the id of what a KindDecision decides.
	Proposal string `json:"proposal,omitempty"`
	// By is the member of staff behind a KindStaff or KindHandBack.
	By chat.ID `json:"by,omitempty"`
	// Run is the request of a KindRun.
	Run json.RawMessage `json:"run,omitempty"`
}

const entryColumns = `id, kind, channel, thread_id, received_at, outcome, reason, turn_id, body`

func entryFields(e *Entry) []any {
	return []any{&e.ID, &e.Kind, &e.Channel, &e.ThreadID, timeColumn{&e.Received}, &e.Outcome, &e.Reason, &e.TurnID, fromJSON(&e.EntryBody)}
}

// EntryByKey returns a channel's entry with this key. If it has none, no other
// transaction can add one before this one ends.
func (tx *Tx) EntryByKey(channel, key string) (Entry, error) {
	if err := tx.Lock("key " + channel + " " + key); err != nil {
		return Entry{}, err
	}
	return one(tx.Reader, entryFields, `SELECT `+entryColumns+` FROM inbox WHERE digest = $1`, digest(channel, key))
}

// Seen reports whether EntryByKey finds one.
func (tx *Tx) Seen(channel, key string) (bool, error) {
	entry, err := orZero(tx.EntryByKey(channel, key))
	return entry.ID != 0, err
}

// AddEntry appends an entry under its message's key, which must not have been Seen.
func (tx *Tx) AddEntry(e Entry) error {
	body, err := toJSON(e.EntryBody)
	if err != nil {
		return err
	}
	// A thread's entries must become visible in the order of their ids.
	if e.ThreadID != "" {
		if err := tx.LockThread(e.ThreadID); err != nil {
			return err
		}
	}
	return tx.change(errOvertaken, `INSERT INTO inbox (digest, kind, channel, thread_id, sender, received_at, outcome, reason, body)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9 WHERE $4 = '' OR EXISTS (SELECT 1 FROM threads WHERE id = $4)`,
		digest(e.Channel, e.Message.Key), string(e.Kind), e.Channel, e.ThreadID, string(e.Message.Sender),
		time.Now(), string(e.Outcome), e.Reason, body)
}

// Waiting returns a thread's oldest entries that have no outcome.
func (r Reader) Waiting(threadID string, limit int) ([]Entry, error) {
	return list(r, entryFields, `SELECT `+entryColumns+` FROM inbox
		WHERE thread_id = $1 AND outcome = '' ORDER BY id LIMIT $2`, threadID, limit)
}

// Pending names a queue that has work, and the time before which that must wait.
type Pending struct {
	Key string
	Due time.Time
}

func pendingFields(p *Pending) []any { return []any{&p.Key, timeColumn{&p.Due}} }

// PendingThreads lists the threads that have waiting entries and that no other node
// has, in order of id.
func (s *Store) PendingThreads(ctx context.Context, after string, limit int) ([]Pending, error) {
	return list(s.Read(ctx), pendingFields, `SELECT thread_id, 0 FROM inbox WHERE outcome = '' AND thread_id > $1
		AND NOT EXISTS (SELECT 1 FROM threads JOIN nodes ON nodes.id = node WHERE threads.id = thread_id AND node <> $3 LIMIT 1 OFFSET 0)
		GROUP BY thread_id ORDER BY thread_id LIMIT $2`, after, limit, s.node.id)
}

// EntriesFrom returns a sender's newest entries, newest first.
func (r Reader) EntriesFrom(sender chat.ID, limit int) ([]Entry, error) {
	return list(r, entryFields, `SELECT `+entryColumns+` FROM inbox WHERE sender = $1 ORDER BY id DESC LIMIT $2`,
		string(sender), limit)
}

// Settle gives an entry its outcome.
func (tx *Tx) Settle(entryID, turnID int64, outcome chat.Outcome, reason string) error {
	return tx.change(ErrStale, `UPDATE inbox SET outcome = $2, reason = $3, turn_id = $4 WHERE id = $1 AND outcome = ''`,
		entryID, string(outcome), reason, turnID)
}

// LastMessage returns the newest entry that a person wrote in a thread, of those
// that wait or are in its history.
func (r Reader) LastMessage(threadID string) (Entry, error) {
	return one(r, entryFields, `SELECT `+entryColumns+` FROM inbox WHERE kind = 'message' AND id IN (
		SELECT id FROM inbox WHERE thread_id = $1 AND outcome = '' UNION SELECT turn_id FROM messages WHERE thread_id = $1 AND role = 'user')
		ORDER BY id DESC LIMIT 1`, threadID)
}

// Entry returns the entry with the given id.
func (r Reader) Entry(id int64) (Entry, error) {
	return one(r, entryFields, `SELECT `+entryColumns+` FROM inbox WHERE id = $1`, id)
}
