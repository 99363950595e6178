package store

import "time"

// Activity is what one channel did in one hour, or a sum of such.
type Activity struct {
	Messages, Failures int
	// Answers counts the turns in which an agent ran, and Waited adds up the time from
	// each one's message to its end.
	Answers int
	Waited  time.Duration
	Tokens  int
	Cost    float64
	// Last is when the latest message came.
	Last time.Time
}

// Add adds b to a.
func (a *Activity) Add(b Activity) {
	a.Messages, a.Failures, a.Answers = a.Messages+b.Messages, a.Failures+b.Failures, a.Answers+b.Answers
	a.Waited, a.Tokens, a.Cost = a.Waited+b.Waited, a.Tokens+b.Tokens, a.Cost+b.Cost
	if b.Last.After(a.Last) {
		a.Last = b.Last
	}
}

// ChannelHour names an Activity.
type ChannelHour struct {
	Channel string
	Hour    time.Time
}

// AddActivity adds to what is recorded.
func (tx *Tx) AddActivity(at ChannelHour, a Activity) error {
	return tx.do(`INSERT INTO activity (hour, channel, messages, failures, answers, waited, tokens, cost, last_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (channel, hour) DO UPDATE SET
			messages = activity.messages + $3, failures = activity.failures + $4, answers = activity.answers + $5,
			waited = activity.waited + $6, tokens = activity.tokens + $7, cost = activity.cost + $8,
			last_at = CASE WHEN activity.last_at > $9 THEN activity.last_at ELSE $9 END`,
		at.Hour, at.Channel, a.Messages, a.Failures, a.Answers, a.Waited.Microseconds(), a.Tokens, a.Cost, a.Last)
}

// ActivitySince returns what is recorded from an hour on.
func (r Reader) ActivitySince(since time.Time) (map[ChannelHour]Activity, error) {
	type row struct {
		ChannelHour
		Activity
	}
	all := map[ChannelHour]Activity{}
	err := each(r, func(a *row) []any {
		return []any{timeColumn{&a.Hour}, &a.Channel, &a.Messages, &a.Failures, &a.Answers, (*int64)(&a.Waited), &a.Tokens, &a.Cost}
	}, func(a *row) { all[a.ChannelHour] = a.Activity },
		`SELECT hour, channel, messages, failures, answers, waited * 1000, tokens, cost FROM activity WHERE hour >= $1`, since)
	return all, err
}

// LastActivity returns when a channel's latest message came, or the zero time.
func (r Reader) LastActivity(channel string) (time.Time, error) {
	return orZero(one(r, singleTime, `SELECT last_at FROM activity WHERE channel = $1 AND last_at > 0 ORDER BY hour DESC LIMIT 1`, channel))
}
