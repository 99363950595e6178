package admin

import (
	"context"
	"time"

	"parley/store"
)

const expiryInterval = time.Hour

// expire removes what is past its retention.
func (n *Node) expire(ctx context.Context, now time.Time) error {
	keep := n.Setup.Retention
	// Traces and files hold what messages do, and so last no longer.
	for _, rule := range []struct {
		days   float64
		expire func(*store.Tx, time.Time) (bool, error)
	}{
		{keep.MessagesDays, (*store.Tx).ExpireMessages},
		{keep.MessagesDays, (*store.Tx).ExpireTraces},
		{keep.MessagesDays, (*store.Tx).ExpireFiles},
		{keep.TracesDays, (*store.Tx).ExpireTraces},
		{keep.FilesDays, (*store.Tx).ExpireFiles},
		{keep.MemoriesDays, (*store.Tx).ExpireMemories},
		{1, (*store.Tx).ExpireCounters},
	} {
		cutoff := now.Add(-time.Duration(min(rule.days, 100*365) * float64(24*time.Hour)))
		for more := rule.days > 0; more; {
			err := n.Store.Write(ctx, func(tx *store.Tx) (err error) {
				more, err = rule.expire(tx, cutoff)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
