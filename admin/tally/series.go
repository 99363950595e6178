package tally

import (
	"slices"
	"time"

	"parley/store"
)

// Period is a stretch of time and what happened in it.
type Period struct {
	Start time.Time
	store.Activity
}

// Series is the activity of the last hours or days.
type Series struct {
	Periods   []Period
	Total     store.Activity
	ByChannel map[string]store.Activity
}

// Hours returns a Series of n hours that ends with the present one.
func Hours(r store.Reader, now time.Time, n int) (Series, error) {
	return series(r, n, func(ago int) time.Time { return now.Truncate(time.Hour).Add(-time.Duration(ago) * time.Hour) })
}

// Days is Hours for days, in now's time zone.
func Days(r store.Reader, now time.Time, n int) (Series, error) {
	return series(r, n, func(ago int) time.Time {
		return time.Date(now.Year(), now.Month(), now.Day()-ago, 0, 0, 0, 0, now.Location())
	})
}

func series(r store.Reader, n int, start func(ago int) time.Time) (Series, error) {
	s := Series{Periods: make([]Period, n), ByChannel: map[string]store.Activity{}}
	for i := range s.Periods {
		s.Periods[i].Start = start(n - 1 - i)
	}
	recorded, err := r.ActivitySince(s.Periods[0].Start)
	for at, a := range recorded {
		i, exact := slices.BinarySearchFunc(s.Periods, at.Hour, func(p Period, t time.Time) int { return p.Start.Compare(t) })
		if !exact {
			i--
		}
		s.Periods[i].Add(a)
		s.Total.Add(a)
		a.Add(s.ByChannel[at.Channel])
		s.ByChannel[at.Channel] = a
	}
	return s, err
}
