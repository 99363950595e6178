package store

import (
	"slices"
	"strconv"
	"time"
)

// Each Expire method removes a batch of what is older than cutoff, small enough to
// hold up no conversation, and reports whether to call it again. Ids rise with
// time, so the oldest rows are found without an index on it.
const (
	expiryBatch  = "200"
	expiryCursor = "expired inbox"
)

// ExpireTraces removes the records of turns.
func (tx *Tx) ExpireTraces(cutoff time.Time) (more bool, err error) {
	return tx.expire(cutoff, `DELETE FROM turns WHERE id IN (SELECT id FROM turns ORDER BY id LIMIT `+expiryBatch+`) AND started_at < $1`)
}

// ExpireFiles removes attachments and the originals of mail.
func (tx *Tx) ExpireFiles(cutoff time.Time) (more bool, err error) {
	const oldest = `(SELECT id FROM files WHERE created_at < $1 ORDER BY created_at, id LIMIT 5)`
	return tx.expire(cutoff, `DELETE FROM file_chunks WHERE file_id IN `+oldest, `DELETE FROM files WHERE id IN `+oldest)
}

// ExpireMemories removes memories that are not pinned and have not been changed since.
func (tx *Tx) ExpireMemories(cutoff time.Time) (more bool, err error) {
	const oldest = `(SELECT owner, created_at FROM memories WHERE updated_at < $1 AND pinned = 0 ORDER BY owner, created_at LIMIT ` + expiryBatch + `)`
	return tx.expire(cutoff, `DELETE FROM memory_terms WHERE (owner, created_at) IN `+oldest, `DELETE FROM memories WHERE (owner, created_at) IN `+oldest)
}

// ExpireMessages removes messages with their summaries and sends, decided proposals,
// closed cases, and the threads that are left with none.
func (tx *Tx) ExpireMessages(cutoff time.Time) (more bool, err error) {
	const oldest = `id IN (SELECT id FROM messages ORDER BY id LIMIT ` + expiryBatch + `) AND created_at < $1`
	more, err = tx.expire(cutoff,
		`DELETE FROM summaries WHERE thread_id IN (SELECT thread_id FROM messages WHERE `+oldest+`)`,
		`DELETE FROM messages WHERE `+oldest,
		`DELETE FROM cases WHERE state = 'closed' AND updated_at < $1`,
		`DELETE FROM proposals WHERE id IN (SELECT id FROM proposals WHERE created_at < $1 AND state <> 'pending'
			AND NOT EXISTS (SELECT 1 FROM inbox WHERE thread_id = proposals.thread_id AND outcome = '') LIMIT `+expiryBatch+`)`,
		`DELETE FROM outbox WHERE id IN (SELECT id FROM outbox WHERE done = 1 ORDER BY id LIMIT `+expiryBatch+`) AND queued_at < $1`)
	for _, expire := range []func(time.Time) (bool, error){tx.expireThreads, tx.expireEntries} {
		if err == nil && !more {
			more, err = expire(cutoff)
		}
	}
	return more, err
}

func (tx *Tx) expireThreads(cutoff time.Time) (more bool, err error) {
	const idle = `(SELECT id FROM threads WHERE updated_at < $1
		AND NOT EXISTS (SELECT 1 FROM inbox WHERE thread_id = threads.id AND outcome = '')
		AND NOT EXISTS (SELECT 1 FROM proposals WHERE thread_id = threads.id)
		AND NOT EXISTS (SELECT 1 FROM messages WHERE thread_id = threads.id) ORDER BY updated_at, id LIMIT ` + expiryBatch + `)`
	if err := tx.lockThreads(idle, cutoff); err != nil {
		return false, err
	}
	return tx.expire(cutoff, append(threadParts(idle), `DELETE FROM participants WHERE thread_id IN `+idle, `DELETE FROM threads WHERE id IN `+idle)...)
}

// expireEntries keeps a cursor, since the rows of the inbox stay. It stops at an
// entry that still waits.
func (tx *Tx) expireEntries(cutoff time.Time) (more bool, err error) {
	stored, err := tx.Setting(expiryCursor)
	if err != nil {
		return false, err
	}
	after, _ := strconv.ParseInt(stored, 10, 64) // with no cursor, from the start
	entries, err := list(tx.Reader, func(e *Entry) []any { return []any{&e.ID, timeColumn{&e.Received}, &e.Outcome} },
		`SELECT id, received_at, outcome FROM inbox WHERE id > $1 ORDER BY id LIMIT `+expiryBatch, after)
	if kept := slices.IndexFunc(entries, func(e Entry) bool { return e.Outcome == "" || !e.Received.Before(cutoff) }); kept >= 0 {
		entries = entries[:kept]
	}
	if err != nil || len(entries) == 0 {
		return false, err
	}
	through := entries[len(entries)-1].ID
	err = tx.doAll([]string{
		`UPDATE inbox SET ` + blankEntry + ` WHERE id > $1 AND id <= $2`,
		`DELETE FROM results WHERE entry_id > $1 AND entry_id <= $2`,
	}, after, through)
	if err != nil {
		return false, err
	}
	return true, tx.SaveSetting(expiryCursor, strconv.FormatInt(through, 10))
}

// ExpireCounters removes the meters, link requests and passes whose time is over.
func (tx *Tx) ExpireCounters(cutoff time.Time) (more bool, err error) {
	return false, tx.doAll([]string{
		`DELETE FROM meters WHERE ends_at < $1`, `DELETE FROM link_requests WHERE expires_at < $1`, `DELETE FROM passes WHERE expires_at < $1`,
	}, cutoff)
}

func (tx *Tx) expire(cutoff time.Time, statements ...string) (more bool, err error) {
	for _, statement := range statements {
		n, err := tx.exec(statement, cutoff)
		if err != nil {
			return false, err
		}
		more = more || n > 0
	}
	return more, nil
}
