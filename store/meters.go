package store

import "time"

// Count adds one to a subject's meter and returns the total for the present
// period. A period begins with the first count after the last one ended.
func (tx *Tx) Count(subject, meter string, period time.Duration) (int, error) {
	now := time.Now()
	return one(tx.Reader, single[int], `INSERT INTO meters (subject, meter, ends_at, used) VALUES ($1, $2, $4, 1)
		ON CONFLICT (subject, meter) DO UPDATE SET
			used = CASE WHEN meters.ends_at > $3 THEN meters.used + 1 ELSE 1 END,
			ends_at = CASE WHEN meters.ends_at > $3 THEN meters.ends_at ELSE $4 END
		RETURNING used`, subject, meter, now, now.Add(period))
}

// Uncount takes back one Count.
func (tx *Tx) Uncount(subject, meter string) error {
	return tx.do(`UPDATE meters SET used = used - 1 WHERE subject = $1 AND meter = $2 AND used > 0`, subject, meter)
}
