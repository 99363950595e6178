package store

import (
	"context"
	"crypto/rand"
	"time"

	"parley/chat"
)

// SendKind says why a message is sent, which decides the consent that it needs.
type SendKind string

const (
	// SendReply answers a message.
	SendReply SendKind = "reply"
	// SendKeywordAnswer confirms STOP or HELP, and so reaches those who opted out.
	SendKeywordAnswer SendKind = "keyword"
	// SendNotice tells a person of a limit, and so is not held to it.
	SendNotice SendKind = "notice"
	// SendOutreach is a message that its recipient did not just ask for.
	SendOutreach SendKind = "outreach"
	// SendUrgent is outreach that cannot wait for the end of quiet hours, and is no
	// part of the conversation: a link's code.
	SendUrgent SendKind = "urgent"
	// SendToStaff is the same for the staff's chat, and is held to no limit.
	SendToStaff SendKind = "staff"
	// SendFromStaff is a reply that a person wrote.
	SendFromStaff SendKind = "human"
)

// Answers reports whether a send of this kind is a direct reply.
func (k SendKind) Answers() bool { return k != SendOutreach && !k.OffRecord() }

// OffRecord reports whether a send of this kind stays out of its thread's history.
func (k SendKind) OffRecord() bool { return k == SendUrgent || k == SendToStaff }

// SendState is how far a send has come.
type SendState string

// The states. A send in one of the first two is not done.
const (
	Queued    SendState = "queued"
	Sending   SendState = "sending" // an attempt has begun, and its result is not known
	Sent      SendState = "sent"    // the provider has every part
	Delivered SendState = "delivered"
	Failed    SendState = "failed"
	Blocked   SendState = "blocked" // by the recipient's wish, or a limit
)

// Send is a message for a provider, and its progress.
type Send struct {
	ID       int64
	Kind     SendKind
	Channel  string
	ThreadID string
	TurnID   int64
	// Nonce is random, and changes when an operator has the message sent again.
	Nonce  string
	Queued time.Time
	SendBody
	Progress
	// Receipt is Delivered or Failed once the provider has reported back.
	Receipt       SendState
	ReceiptDetail string
	// Withdrawn is true if no further attempt may begin.
	Withdrawn bool
	version   int64
	// node is the one that is making an attempt, or waits to.
	node string
}

// SendBody is the part of a Send that never changes.
type SendBody struct {
	To    chat.Destination  `json:"to"`
	Text  string            `json:"text"`
	Files []chat.Attachment `json:"files,omitempty"`
	Ref   string            `json:"ref,omitempty"`
	// Buttons go with the last part, on channels that have them.
	Buttons []chat.Button `json:"buttons,omitempty"`
	// Draft is the handle of the live draft that the message replaces.
	Draft string `json:"draft,omitempty"`
}

// Progress is the part of a Send that the sender keeps.
type Progress struct {
	State SendState
	Due   time.Time
	// Part is the index of the part in hand. Attempts counts the tries at it, Began
	// is the time of the first, and Repeats counts those that followed one of unknown result.
	Part     int
	Attempts int
	Began    time.Time
	Repeats  int
	// Uncertain is true if some part may have arrived twice, or not at all.
	Uncertain  bool
	ProviderID string
	Detail     string
}

// Done reports whether the sender has finished with the message.
func (p Progress) Done() bool { return p.State != Queued && p.State != Sending }

// Status returns the state and its cause as the operator should see them.
func (s Send) Status() (state SendState, detail string) {
	if s.State == Sent && s.Receipt != "" {
		return s.Receipt, s.ReceiptDetail
	}
	return s.State, s.Detail
}

// Lane names the queue, within a channel, in which the send keeps its order.
// Outreach may be held for hours, so it has its own.
func (s Send) Lane() string {
	if s.Kind == SendOutreach {
		return s.ThreadID + " " + string(s.To.To) + " " + string(s.Kind)
	}
	return s.ThreadID + " " + string(s.To.To)
}

const sendColumns = `id, kind, channel, thread_id, turn_id, nonce, queued_at, body,
	state, due_at, part, attempts, began_at, repeated, uncertain, provider_id, detail, receipt, receipt_detail, withdrawn, version, node`

func sendFields(s *Send) []any {
	return []any{&s.ID, &s.Kind, &s.Channel, &s.ThreadID, &s.TurnID, &s.Nonce, timeColumn{&s.Queued}, fromJSON(&s.SendBody),
		&s.State, timeColumn{&s.Due}, &s.Part, &s.Attempts, timeColumn{&s.Began}, &s.Repeats, &s.Uncertain, &s.ProviderID, &s.Detail,
		&s.Receipt, &s.ReceiptDetail, &s.Withdrawn, &s.version, &s.node}
}

func newNonce() string { return rand.Text()[:16] }

// AddSend queues a message.
func (tx *Tx) AddSend(s Send) error {
	body, err := toJSON(s.SendBody)
	if err != nil {
		return err
	}
	return tx.do(`INSERT INTO outbox (kind, channel, lane, thread_id, turn_id, nonce, queued_at, body)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		string(s.Kind), s.Channel, s.Lane(), s.ThreadID, s.TurnID, newNonce(), time.Now(), body)
}

// Send returns the send with the given id.
func (r Reader) Send(id int64) (Send, error) {
	return one(r, sendFields, `SELECT `+sendColumns+` FROM outbox WHERE id = $1`, id)
}

// SendsOf returns what a turn sent.
func (r Reader) SendsOf(turnID int64) ([]Send, error) {
	return list(r, sendFields, `SELECT `+sendColumns+` FROM outbox WHERE turn_id = $1 ORDER BY id`, turnID)
}

// FailedSends returns the newest of those that the provider refused or could not deliver.
func (r Reader) FailedSends(limit int) ([]Send, error) {
	return list(r, sendFields, `SELECT `+sendColumns+` FROM outbox WHERE state = 'failed' OR receipt = 'failed' ORDER BY id DESC LIMIT $1`, limit)
}

// Unsent returns the oldest sends in a lane that are not done.
func (r Reader) Unsent(channel, lane string, limit int) ([]Send, error) {
	return list(r, sendFields, `SELECT `+sendColumns+` FROM outbox
		WHERE channel = $1 AND lane = $2 AND done = 0 ORDER BY id LIMIT $3`, channel, lane, limit)
}

// PendingLanes lists a channel's lanes that have unsent messages, in order of name.
func (r Reader) PendingLanes(channel, after string, limit int) ([]Pending, error) {
	return list(r, pendingFields, `SELECT lane, max(due_at) FROM outbox WHERE channel = $1 AND lane > $2 AND done = 0
		GROUP BY lane ORDER BY lane LIMIT $3`, channel, after, limit)
}

// SaveProgress stores s.Progress and returns the send as it now stands. It fails
// with ErrStale if the send has changed since it was read, if another node is in
// the middle of an attempt, or if it would begin one at a withdrawn send.
func (tx *Tx) SaveProgress(s Send) (Send, error) {
	node := ""
	if s.State == Sending {
		node = tx.node
	}
	err := tx.change(ErrStale, `UPDATE outbox SET version = version + 1, node = $4, state = $5, done = $6, due_at = $7,
			part = $8, attempts = $9, repeated = $10, uncertain = CASE uncertain WHEN 0 THEN $11 ELSE 1 END, provider_id = $12, detail = $13, began_at = $14
		WHERE id = $1 AND version = $2 AND nonce = $15 AND (withdrawn = 0 OR $5 <> 'sending')
			AND NOT EXISTS (SELECT 1 FROM nodes WHERE nodes.id = outbox.node AND nodes.id <> $3)`,
		s.ID, s.version, tx.node, node, string(s.State), s.Done(), s.Due,
		s.Part, s.Attempts, s.Repeats, s.Uncertain, s.ProviderID, s.Detail, s.Began, s.Nonce)
	s.version++
	return s, err
}

// HandOver reports whether another node has a send in hand, and then tells it to look
// at the lane again.
func (s *Store) HandOver(ctx context.Context, send Send) (handed bool, err error) {
	if send.node == "" || send.node == s.node.id || !s.Shared() {
		return false, nil
	}
	err = s.Write(ctx, func(tx *Tx) (err error) {
		if handed, err = one(tx.Reader, single[bool], `SELECT EXISTS (SELECT 1 FROM nodes WHERE id = $1)`, send.node); !handed {
			return err
		}
		return tx.signal(send.node, Signal{WakeLane, send.Channel + " " + send.Lane()})
	})
	return handed, err
}

// MarkUncertain records that a send may have arrived twice, whoever has it now.
func (tx *Tx) MarkUncertain(id int64, detail string) error {
	return tx.do(`UPDATE outbox SET uncertain = 1, detail = CASE detail WHEN '' THEN $2 ELSE detail END WHERE id = $1`, id, detail)
}

// ReleaseHeld has the outreach that waits for a recipient judged again.
func (tx *Tx) ReleaseHeld(recipient chat.ID) error {
	return tx.do(`UPDATE outbox SET due_at = 0 WHERE done = 0 AND attempts = 0 AND lane = thread_id || ' ' || $1 || ' outreach'`, string(recipient))
}

// SaveReceipt records a provider's report. A failure of any part stands, in
// whichever order the reports come.
func (tx *Tx) SaveReceipt(s Send, receipt SendState, detail string) error {
	return tx.do(`UPDATE outbox SET receipt = $3, receipt_detail = $4 WHERE id = $1 AND nonce = $2 AND receipt <> 'failed'`,
		s.ID, s.Nonce, string(receipt), detail)
}

// Requeue has a failed, blocked or uncertain send made again under a new nonce, so
// that late reports on the old attempt do not count. It goes on from a part that
// was refused, and otherwise from the start. It fails with ErrStale for a send in
// any other state.
func (tx *Tx) Requeue(id int64) error {
	return tx.change(ErrStale, `UPDATE outbox SET version = version + 1, nonce = $2, queued_at = $3, due_at = 0,
			state = 'queued', done = 0, part = CASE WHEN state = 'sent' OR receipt = 'failed' THEN 0 ELSE part END,
			attempts = 0, withdrawn = 0, uncertain = 0, repeated = 0, detail = '', receipt = '', receipt_detail = ''
		WHERE id = $1 AND done = 1 AND (state <> 'sent' OR receipt = 'failed' OR uncertain = 1)`, id, newNonce(), time.Now())
}
