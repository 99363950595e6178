package store

import (
	"encoding/hex"
	"errors"
	"time"
)

// Pace is a limit that all nodes keep to together: one send in each Gap.
type Pace struct {
	Name string
	Gap  time.Duration
	// Horizon is how far ahead a slot may be taken. A dead node's slots go unused.
	Horizon time.Duration
}

// TakeSlot takes the next slot of all the paces for a send, by PostgreSQL's clock, and
// returns how long until it. If that is beyond a horizon it takes none, and returns when
// to ask again. Either way other nodes leave the send to this one, as with SaveProgress.
func (tx *Tx) TakeSlot(s Send, paces ...Pace) (wait time.Duration, taken bool, err error) {
	err = tx.change(ErrStale, `UPDATE outbox SET node = $3 WHERE id = $1 AND version = $2 AND nonce = $4
		AND NOT EXISTS (SELECT 1 FROM nodes WHERE nodes.id = outbox.node AND nodes.id <> $3)`, s.ID, s.version, tx.node, s.Nonce)
	subject := func(p Pace) string { return "pace " + hex.EncodeToString(digest(s.Channel, p.Name)) }
	for _, p := range paces {
		if err = errors.Join(err, tx.Lock(subject(p))); err != nil {
			return 0, false, err
		}
		micros, err := orZero(one(tx.Reader, single[int64], `SELECT ends_at - now_micros() FROM meters WHERE subject = $1 AND meter = ''`, subject(p)))
		if wait = max(wait, time.Duration(micros)*time.Microsecond); err != nil || time.Duration(micros)*time.Microsecond > p.Horizon {
			return wait - p.Horizon/2, false, err
		}
	}
	for _, p := range paces {
		err = errors.Join(err, tx.do(`INSERT INTO meters (subject, meter, ends_at, used) VALUES ($1, '', now_micros() + $2, 0)
			ON CONFLICT (subject, meter) DO UPDATE SET ends_at = excluded.ends_at`, subject(p), (wait+p.Gap).Microseconds()))
	}
	return wait, true, err
}
