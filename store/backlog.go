package store

import "time"

// Queue is how much waits, and since when.
type Queue struct {
	Waiting int
	// Oldest is zero if nothing waits.
	Oldest time.Time
}

// Age returns how long the oldest has waited.
func (q Queue) Age(now time.Time) time.Duration {
	if q.Oldest.IsZero() {
		return 0
	}
	return max(now.Sub(q.Oldest), 0)
}

// Backlog is the work of all nodes that is not done.
type Backlog struct {
	// Outbox leaves out what is held for later, such as for quiet hours, and what waits behind that.
	Inbox, Outbox Queue
	// Progress is when a turn last ended.
	Progress time.Time
}

// Backlog returns it as it is now.
func (r Reader) Backlog() (Backlog, error) {
	return one(r, func(b *Backlog) []any {
		return []any{&b.Inbox.Waiting, timeColumn{&b.Inbox.Oldest}, &b.Outbox.Waiting, timeColumn{&b.Outbox.Oldest}, timeColumn{&b.Progress}}
	}, `SELECT * FROM (SELECT count(*) AS n, coalesce(min(received_at), 0) AS since FROM inbox WHERE outcome = '') AS entries,
		(SELECT CAST(coalesce(sum(n), 0) AS BIGINT) AS n, coalesce(min(CASE WHEN held > queued THEN held ELSE queued END), 0) AS since FROM (
			SELECT count(*) AS n, min(queued_at) AS queued, max(CASE attempts WHEN 0 THEN due_at ELSE 0 END) AS held
			FROM outbox WHERE done = 0 GROUP BY channel, lane) AS lanes WHERE held <= $1) AS sends,
		(SELECT coalesce(max(updated_at), 0) AS at FROM (
			SELECT updated_at FROM threads WHERE updated_at > created_at ORDER BY updated_at DESC LIMIT 1) AS newest) AS turns`, time.Now())
}
