package store

import (
	"context"
	"errors"
	"slices"
	"strings"

	"parley/chat"
)

// Erased stands where an erased person took part. It keeps the others from
// seeming to have been alone, which would let the thread's token verify them.
const Erased chat.ID = "erased@invalid"

// Sets of rows that concern the person $1. A turn's id is that of its first entry.
const (
	theirEntries = `(SELECT id FROM inbox WHERE sender = $1)`
	theirThreads = `(SELECT thread_id FROM participants WHERE person = $1)`
	involved     = `(SELECT thread_id FROM inbox WHERE sender = $1 UNION SELECT thread_id FROM participants WHERE person = $1)`
	theirsAlone  = `(SELECT thread_id FROM participants p WHERE person = $1 AND NOT EXISTS (SELECT 1 FROM participants o
		WHERE o.thread_id = p.thread_id AND o.person NOT IN ($1, '` + string(Erased) + `')))`
	// Others' mail in their threads may quote them.
	theirFiles = `(SELECT id FROM files WHERE owner = $1 OR thread_id IN ` + theirsAlone + `
		OR (type = 'message/rfc822' AND name = '` + OriginalName + `' AND thread_id IN ` + theirThreads + `))`
)

// Erase removes all that is held on an id, but for hashes that keep its opt-outs
// in force and its messages from being taken again. In threads that it shares,
// its turns go and the others' stay. Turns in progress there lose their claims.
func (tx *Tx) Erase(person chat.ID) error {
	if err := tx.lockThreads(involved, string(person)); err != nil {
		return err
	}
	if err := errors.Join(tx.eraseMentions(person), tx.eraseReports(person)); err != nil {
		return err
	}
	err := tx.doAll(slices.Concat([]string{
		`UPDATE threads SET claim = claim + 1, erasures = erasures + 1 WHERE id IN ` + involved,
		`DELETE FROM running_turns WHERE thread_id IN ` + involved,
		`UPDATE threads SET node = '', turn_through = 0, turn_starts = 0, draft = '' WHERE id IN ` + involved + ` AND turn_through IN ` + theirEntries,
		`UPDATE threads SET subject = '', waiting = CASE waiting WHEN '' THEN '' ELSE 'it needs an answer' END WHERE id IN ` + theirThreads,
		`DELETE FROM messages WHERE thread_id IN ` + involved + ` AND (turn_id IN ` + theirEntries + ` OR thread_id IN ` + theirsAlone + `)`,
		`DELETE FROM summaries WHERE thread_id IN ` + involved,
		`DELETE FROM turns WHERE id IN ` + theirEntries + ` OR thread_id IN ` + theirsAlone,
		`DELETE FROM outbox WHERE turn_id IN ` + theirEntries + ` OR thread_id IN ` + theirsAlone,
		`DELETE FROM checkpoints WHERE turn_id IN (SELECT id FROM inbox WHERE sender = $1 OR thread_id IN ` + theirsAlone + `)`,
		`DELETE FROM proposals WHERE person = $1 OR thread_id IN ` + theirsAlone,
		`DELETE FROM cases WHERE person = $1`,
		`DELETE FROM results WHERE entry_id IN (SELECT id FROM inbox WHERE sender = $1 OR thread_id IN ` + theirsAlone + `)`,
		`DELETE FROM file_chunks WHERE file_id IN ` + theirFiles,
		`DELETE FROM files WHERE id IN ` + theirFiles,
		`UPDATE inbox SET ` + blankEntry + ` WHERE sender = $1 OR thread_id IN ` + theirsAlone,
		`DELETE FROM conversations WHERE name = $1`,
	}, threadParts(theirsAlone), []string{
		`DELETE FROM threads WHERE id IN ` + theirsAlone,
		`DELETE FROM participants WHERE thread_id IN ` + theirsAlone,
		`INSERT INTO participants (thread_id, person) SELECT thread_id, '` + string(Erased) + `' FROM participants WHERE person = $1 ON CONFLICT DO NOTHING`,
		`DELETE FROM participants WHERE person = $1`,

		`DELETE FROM memory_terms WHERE (owner, created_at) IN (SELECT owner, created_at FROM memories WHERE owner = $1 OR author = $1)`,
		`DELETE FROM memories WHERE owner = $1 OR author = $1`,
		`DELETE FROM reminders WHERE owner = $1 OR author = $1`,
		`DELETE FROM test_inputs WHERE person = $1`,
		`DELETE FROM links WHERE person = $1 OR other = $1`,
		`DELETE FROM link_requests WHERE person = $1 OR other = $1`,
		`DELETE FROM usage WHERE account IN ('` + PersonAccount + `' || $1, '` + ClaimantAccount + `' || $1)`,
		`DELETE FROM meters WHERE subject IN ('` + PersonAccount + `' || $1, '` + ClaimantAccount + `' || $1)`,
	}), string(person))
	if err != nil {
		return err
	}
	return tx.do(`DELETE FROM preferences WHERE person = $1 AND refusal = 0`, digest(string(person)))
}

// threadParts returns the statements that remove what leads to a set of threads.
func threadParts(set string) []string {
	return []string{
		`DELETE FROM mail_ids WHERE thread_id IN ` + set,
		`DELETE FROM conversations WHERE thread_id IN ` + set,
		`DELETE FROM labels WHERE thread_id IN ` + set,
	}
}

func (tx *Tx) lockThreads(set string, args ...any) error {
	ids, err := list(tx.Reader, single[string], `SELECT id FROM threads WHERE id IN `+set+` ORDER BY id`, args...)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = tx.LockThread(ids[i])
	}
	return err
}

// eraseReports removes what names an address and is filed under another: the
// bounces of mail to it, the codes that were sent on its request, and notes to staff.
func (tx *Tx) eraseReports(person chat.ID) error {
	if !strings.ContainsAny(string(person), "@+:") {
		return nil
	}
	entries, err := list(tx.Reader, entryFields, `SELECT `+entryColumns+` FROM inbox
		WHERE (outcome = 'automated' OR kind = 'outreach') AND replace(body || reason, $1, '') <> body || reason`, string(person))
	for _, e := range entries {
		if e.Outcome == chat.Automated || e.Send.OffRecord() {
			err = errors.Join(err,
				tx.doAll([]string{`DELETE FROM file_chunks WHERE file_id = $1`, `DELETE FROM files WHERE id = $1`}, e.OriginalID),
				tx.doAll([]string{`DELETE FROM outbox WHERE turn_id = $1`, `UPDATE inbox SET ` + blankEntry + ` WHERE id = $1`}, e.ID))
		}
	}
	return err
}

// blankEntry leaves only an entry's hashed key, its channel and its time.
const blankEntry = `sender = '', thread_id = '', turn_id = 0, body = '', reason = '', outcome = '` + string(chat.Erased) + `'`

// eraseMentions takes the id out of the rows that others keep.
func (tx *Tx) eraseMentions(person chat.ID) error {
	quoted, err := toJSON(person)
	if err != nil {
		return err
	}
	const placeholder = `'"` + string(Erased) + `"'`
	statements := []string{
		`DELETE FROM messages WHERE thread_id IN ` + theirThreads + ` AND readers = '[' || $2 || ']'`,
		`UPDATE messages SET readers = replace(readers, $2, ` + placeholder + `) WHERE thread_id IN ` + theirThreads,
	}
	// Only mail has copies, and any other id might be a key of the JSON.
	if strings.Contains(quoted, "@") {
		statements = append(statements,
			`UPDATE inbox SET body = replace(body, $2, `+placeholder+`) WHERE thread_id IN `+theirThreads,
			`UPDATE proposals SET body = replace(body, $2, `+placeholder+`) WHERE thread_id IN `+theirThreads,
			`UPDATE cases SET readers = replace(readers, $2, `+placeholder+`) WHERE thread_id IN `+theirThreads,
			`UPDATE outbox SET body = replace(body, $2, `+placeholder+`) WHERE thread_id IN `+theirThreads)
	}
	return tx.doAll(statements, string(person), quoted)
}

// Compact rewrites the database's files without what has been deleted. On SQLite,
// writes wait meanwhile.
func (s *Store) Compact(ctx context.Context) error { return s.engine.compact(ctx) }
