package store

import (
	"errors"
	"time"
)

// Claim is the right to run a thread's turn. Each commit of the turn checks it,
// and fails with ErrStale once the thread has been claimed again.
type Claim struct {
	ThreadID string
	Token    string
	number   int64

	// Entries are those that the turn answers, and More is true if others wait.
	Entries []Entry
	More    bool
	// Starts counts the times that this turn has been claimed, this one included.
	Starts int
	// Draft is the handle of the live draft that an earlier start left showing.
	Draft string
	// Paused is true if staff had the thread when it was claimed, or released.
	Paused bool
}

// TurnID is the same for every start of a turn.
func (c *Claim) TurnID() int64 { return c.Entries[0].ID }

// MaxBurst is the most entries that one turn answers.
const MaxBurst = 20

// LockThread makes transactions on one thread run one after another.
func (tx *Tx) LockThread(id string) error { return tx.Lock("thread " + id) }

// Claim starts a thread's next turn, with its oldest waiting entry and those
// after it that go together with that one. An unfinished turn keeps the entries
// that it had. Claim returns nil if nothing waits, or if another node has the
// thread, which is then told.
func (tx *Tx) Claim(threadID string, together func(first, next Entry) bool) (*Claim, error) {
	if err := tx.LockThread(threadID); err != nil {
		return nil, err
	}
	waiting, err := tx.Waiting(threadID, MaxBurst+1)
	if err != nil || len(waiting) == 0 {
		return nil, err
	}
	var through, pausedAt int64
	claim, err := one(tx.Reader,
		func(c *Claim) []any { return []any{&c.Token, &c.number, &c.Starts, &c.Draft, &pausedAt, &through} },
		`UPDATE threads SET claim = claim + 1, node = $2, turn_starts = turn_starts + 1,
			turn_through = CASE turn_through WHEN 0 THEN $3 ELSE turn_through END
		WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM nodes WHERE nodes.id = threads.node AND nodes.id <> $2)
		RETURNING token, claim, turn_starts, draft, paused_at, turn_through`,
		threadID, tx.node, waiting[BurstLength(waiting, together)-1].ID)
	if errors.Is(err, ErrNotFound) {
		holder, err := orZero(one(tx.Reader, single[string], `SELECT node FROM threads WHERE id = $1`, threadID))
		return nil, errors.Join(err, tx.signal(holder, Signal{WakeThread, threadID}))
	}
	if err != nil {
		return nil, err
	}
	claim.ThreadID, claim.Paused = threadID, pausedAt != 0
	n := BurstLength(waiting, func(_, next Entry) bool { return next.ID <= through })
	claim.Entries, claim.More = waiting[:n], n < len(waiting)
	return &claim, nil
}

// BurstLength returns how many of the waiting entries, at least one, make a turn.
func BurstLength(waiting []Entry, together func(first, next Entry) bool) int {
	n := 1
	for n < min(len(waiting), MaxBurst) && together(waiting[0], waiting[n]) {
		n++
	}
	return n
}

// isClaimed goes by the node too: a crash of PostgreSQL can undo a claim, and its number is then given again.
const isClaimed = ` WHERE id = $1 AND claim = $2 AND node = $3`

// Hold checks the claim and records the turn's last entry as it now stands.
func (tx *Tx) Hold(c *Claim) error {
	return tx.change(ErrStale, `UPDATE threads SET turn_through = $4`+isClaimed, c.ThreadID, c.number, tx.node, c.Entries[len(c.Entries)-1].ID)
}

// SaveDraft records the handle of the turn's live draft.
func (tx *Tx) SaveDraft(c *Claim, handle string) error {
	return tx.change(ErrStale, `UPDATE threads SET draft = $4`+isClaimed, c.ThreadID, c.number, tx.node, handle)
}

// Release ends the turn. The same transaction must Settle its entries.
func (tx *Tx) Release(c *Claim) error {
	const release = `UPDATE threads SET claim = claim + 1, node = '', turn_through = 0, turn_starts = 0,
		draft = '', updated_at = $4` + isClaimed
	// A Claim on another node must see the turn as unfinished throughout, or as ended.
	if err := tx.LockThread(c.ThreadID); err != nil {
		return err
	}
	// This tells a pause apart without RETURNING, which every turn would pay for.
	n, err := tx.exec(release+` AND paused_at = 0`, c.ThreadID, c.number, tx.node, time.Now())
	if c.Paused = err == nil && n == 0; !c.Paused {
		return err
	}
	return tx.change(ErrStale, release, c.ThreadID, c.number, tx.node, time.Now())
}
