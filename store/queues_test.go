package store_test

import (
	"errors"
	"fmt"
	"testing"

	"parley/chat"
	"parley/store"
	"parley/store/storetest"
)

func entry(key string) store.Entry {
	e := store.Entry{Kind: store.KindMessage, Channel: "c", ThreadID: "t"}
	e.Message = chat.Inbound{Key: key, Sender: "ana", Text: key}
	return e
}

func addEntries(t *testing.T, db *store.Store, keys ...string) {
	storetest.Write(t, db, func(tx *store.Tx) (err error) {
		if _, missing := tx.Thread("t"); missing != nil {
			err = tx.CreateThread(store.Thread{ID: "t", Token: "TOKEN"})
		}
		for _, key := range keys {
			err = errors.Join(err, tx.AddEntry(entry(key)))
		}
		return err
	})
}

func claim(t *testing.T, db *store.Store) (c *store.Claim) {
	storetest.Write(t, db, func(tx *store.Tx) (err error) {
		c, err = tx.Claim("t", func(_, _ store.Entry) bool { return true })
		return err
	})
	return c
}

func finish(t *testing.T, db *store.Store, c *store.Claim) error {
	return db.Write(t.Context(), func(tx *store.Tx) error {
		err := tx.Release(c)
		for _, e := range c.Entries {
			err = errors.Join(err, tx.Settle(e.ID, c.TurnID(), chat.Answered, ""))
		}
		return err
	})
}

func TestConcurrentRepeatsOfAKeyAreStoredOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		addEntries(t, db)
		stored := race(t, db, 40, func(i int, tx *store.Tx) (bool, error) {
			e := entry(fmt.Sprint("key ", i%4))
			if seen, err := tx.Seen(e.Channel, e.Message.Key); seen || err != nil {
				return false, err
			}
			return true, tx.AddEntry(e)
		})
		same(t, "stored", stored, 4)
		storetest.Write(t, db, func(tx *store.Tx) error {
			seen, err := tx.Seen("another channel", "key 0")
			same(t, "seen on another channel", seen, false)
			return err
		})
	})
}

func TestResumedTurnKeepsItsEntriesAndFencesTheOldClaim(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := must(store.Open(t.Context(), location))(t)
		addEntries(t, db, "one", "two")
		old := claim(t, db)
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.SaveDraft(old, "handle") })
		addEntries(t, db, "three")
		same(t, "close", db.Close(), nil)

		db = storetest.Open(t, location)
		same(t, "pending", must(db.PendingThreads(t.Context(), "", 10))(t), []store.Pending{{Key: "t"}})
		resumed := claim(t, db)
		same(t, "resumed", []any{resumed.TurnID(), len(resumed.Entries), resumed.More, resumed.Starts, resumed.Draft},
			[]any{old.TurnID(), 2, true, 2, "handle"})
		same(t, "the old claim is stale", errors.Is(finish(t, db, old), store.ErrStale), true)
		same(t, "finish", finish(t, db, resumed), nil)
		same(t, "a second finish is stale", errors.Is(finish(t, db, resumed), store.ErrStale), true)

		next := claim(t, db)
		same(t, "next", []any{next.Entries[0].Message.Text, next.Starts, next.Draft}, []any{"three", 1, ""})
		same(t, "finish", finish(t, db, next), nil)
		same(t, "with nothing waiting", claim(t, db), nil)
	})
}

func TestBurstIsBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		for i := range store.MaxBurst + 1 {
			addEntries(t, db, fmt.Sprint(i))
		}
		c := claim(t, db)
		same(t, "entries and more", []any{len(c.Entries), c.More}, []any{store.MaxBurst, true})
	})
}

func TestOnlyOneOfConcurrentAttemptsBegins(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		queued := store.Send{Channel: "c", ThreadID: "t", SendBody: store.SendBody{To: chat.Destination{To: "ana"}, Text: "hi"}}
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.AddSend(queued) })
		send := must(db.Read(t.Context()).Unsent("c", queued.Lane(), 5))(t)[0]
		send.State = store.Sending
		begun := race(t, db, 20, func(_ int, tx *store.Tx) (bool, error) {
			_, err := tx.SaveProgress(send)
			if errors.Is(err, store.ErrStale) {
				return false, nil
			}
			return true, err
		})
		same(t, "attempts begun", begun, 1)
	})
}

func TestFailedReceiptStandsUntilTheSendIsRequeued(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		r := db.Read(t.Context())
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.AddSend(store.Send{Channel: "c", TurnID: 7}) })
		first := must(r.SendsOf(7))(t)[0]
		first.State, first.Part = store.Sent, 2
		storetest.Write(t, db, func(tx *store.Tx) error {
			early := tx.SaveReceipt(first, store.Failed, "no route")
			_, err := tx.SaveProgress(first)
			return errors.Join(early, err, tx.SaveReceipt(first, store.Delivered, ""))
		})
		state, detail := must(r.Send(first.ID))(t).Status()
		same(t, "status", fmt.Sprint(state, " ", detail), "failed no route")
		same(t, "pending", len(must(r.PendingLanes("c", "", 10))(t)), 0)

		requeued := race(t, db, 10, func(_ int, tx *store.Tx) (bool, error) { return tx.Requeue(first.ID) == nil, nil })
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.SaveReceipt(first, store.Failed, "late") })
		again := must(r.Send(first.ID))(t)
		same(t, "after the retry", []any{requeued, again.State, again.Part, again.Receipt}, []any{1, store.Queued, 0, store.SendState("")})
	})
}
