package store_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"parley/channels/channeltest"
	"parley/chat"
	"parley/store"
	"parley/store/storetest"
)

// twoNodes makes t parallel.
func twoNodes(t *testing.T) (a, b *store.Store) {
	t.Parallel()
	location := storetest.Postgres(t)
	return storetest.Open(t, location), storetest.Open(t, location)
}

func signalsOf(db *store.Store, kind store.SignalKind) *channeltest.Queue[string] {
	var keys channeltest.Queue[string]
	db.OnSignal(func(s store.Signal) {
		if s.Kind == kind {
			keys.Add(s.Key)
		}
	})
	return &keys
}

// direct opens a database behind the store's back.
func direct(t *testing.T, location string) *sql.DB {
	driver := "sqlite3"
	if store.IsURL(location) {
		driver = "pgx"
	}
	db := must(sql.Open(driver, location))(t)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestThreadThatAnotherNodeRunsIsLeftToIt(t *testing.T) {
	a, b := twoNodes(t)
	woken := signalsOf(a, store.WakeThread)
	addEntries(t, a, "one")
	running := claim(t, a)
	addEntries(t, b, "two")
	same(t, "the other's claim", claim(t, b), nil)
	same(t, "the signal", woken.Next(t), "t")
	same(t, "pending for the other", must(b.PendingThreads(t.Context(), "", 10))(t), nil)
	same(t, "finish", finish(t, a, running), nil)
	same(t, "the next turn", claim(t, b).Entries[0].Message.Text, "two")
}

func TestTurnThatEndsDuringAnotherNodesClaimIsNotRunAgain(t *testing.T) {
	a, b := twoNodes(t)
	addEntries(t, a, "one")
	running := claim(t, a)
	addEntries(t, b, "two")
	// Claim asks what goes together after it has read the entries, and before it takes the thread.
	endMeanwhile := sync.OnceFunc(func() {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		_ = a.Write(ctx, func(tx *store.Tx) error { // it may be made to wait
			return errors.Join(tx.Release(running), tx.Settle(running.TurnID(), running.TurnID(), chat.Answered, ""))
		})
	})
	storetest.Write(t, b, func(tx *store.Tx) error {
		c, err := tx.Claim("t", func(_, _ store.Entry) bool { endMeanwhile(); return false })
		if c != nil && c.TurnID() == running.TurnID() {
			t.Error("the finished turn was claimed again")
		}
		return err
	})
}

func TestDutyHasOneNodeAndMovesWhenThatStops(t *testing.T) {
	a, b := twoNodes(t)
	var (
		events  channeltest.Queue[string]
		sharing sync.WaitGroup
	)
	t.Cleanup(sharing.Wait)
	share := func(ctx context.Context, db *store.Store, name string) {
		heard := sync.OnceFunc(func() { events.Add(name + " hears") })
		sharing.Go(func() {
			db.Share(ctx, store.Duty{
				Name:   "poll",
				Do:     func(ctx context.Context) { events.Add(name + " begins"); <-ctx.Done(); events.Add(name + " ends") },
				Report: func() string { return "all is well" },
				Heard: func(report string) {
					if report == "all is well" {
						heard()
					}
				},
			})
		})
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	share(ctx, a, "a")
	same(t, "first", events.Next(t), "a begins")
	share(t.Context(), b, "b")
	same(t, "second", events.Next(t), "b hears")
	stop()
	same(t, "then", []string{events.Next(t), events.Next(t)}, []string{"a ends", "b begins"})
}

func addSends(t *testing.T, db *store.Store, kind store.SendKind, recipients ...chat.ID) (sends []store.Send) {
	storetest.Write(t, db, func(tx *store.Tx) (err error) {
		for _, to := range recipients {
			err = errors.Join(err, tx.AddSend(store.Send{Kind: kind, Channel: "c", ThreadID: "t", TurnID: 7, SendBody: store.SendBody{To: chat.Destination{To: to}}}))
		}
		return err
	})
	return must(db.Read(t.Context()).SendsOf(7))(t)
}

func TestSlotsAreSharedAndKeepASendWithItsNode(t *testing.T) {
	a, b := twoNodes(t)
	woken, sends := signalsOf(a, store.WakeLane), addSends(t, a, store.SendReply, "ana", "ben", "cleo")
	type slot struct {
		hours int
		taken bool
		err   error
	}
	take := func(db *store.Store, send store.Send) (s slot) {
		s.err = db.Write(t.Context(), func(tx *store.Tx) error {
			wait, taken, err := tx.TakeSlot(send, store.Pace{Name: "all", Gap: 4 * time.Hour, Horizon: 6 * time.Hour})
			s.hours, s.taken = int(wait.Round(time.Hour).Hours()), taken
			return err
		})
		return s
	}
	same(t, "the first", take(a, sends[0]), slot{0, true, nil})
	same(t, "the same on another node", errors.Is(take(b, sends[0]).err, store.ErrStale), true)
	same(t, "the second", take(b, sends[1]), slot{4, true, nil})
	same(t, "one beyond the horizon", take(a, sends[2]), slot{5, false, nil})

	same(t, "handed over", must(b.HandOver(t.Context(), must(b.Read(t.Context()).Send(sends[0].ID))(t)))(t), true)
	same(t, "the signal", woken.Next(t), "c "+sends[0].Lane())
}

func TestBacklogLeavesOutWhatIsHeldAndWhatWaitsBehindIt(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		backlog := func() store.Backlog { return must(db.Read(t.Context()).Backlog())(t) }
		same(t, "at first", backlog(), store.Backlog{})
		addEntries(t, db, "one", "two")
		sends := addSends(t, db, store.SendOutreach, "ana", "ana", "ben")
		sends[0].Due = time.Now().Add(time.Hour)
		sends[2].Due, sends[2].Attempts = sends[0].Due, 1
		for _, send := range []store.Send{sends[0], sends[2]} {
			storetest.Write(t, db, func(tx *store.Tx) error { _, err := tx.SaveProgress(send); return err })
		}
		same(t, "outbox", backlog().Outbox, store.Queue{Waiting: 1, Oldest: sends[2].Queued})
		same(t, "inbox", backlog().Inbox.Waiting, 2)
		same(t, "finish", finish(t, db, claim(t, db)), nil)
		same(t, "after a turn", []any{backlog().Inbox, backlog().Progress.IsZero()}, []any{store.Queue{}, false})
	})
}

func TestProbeFailsOnANodeThatCannotJoinAgain(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	db, raw := storetest.Open(t, location), direct(t, location)
	same(t, "probe", db.Probe(t.Context()), nil)
	must(raw.Exec(`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`))(t)
	must(raw.Exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity JOIN nodes ON application_name = 'parley ' || nodes.id`))(t)
	must(raw.Exec(`DELETE FROM nodes`))(t)
	// The first tries may meet connections that have been ended.
	err := db.Probe(t.Context())
	for i := 0; i < 20 && err != nil && !errors.Is(err, store.ErrStale); i++ {
		err = db.Probe(t.Context())
	}
	same(t, "probe", err, store.ErrStale)
}

func TestUpgradeIsRefusedWhileOlderNodesRun(t *testing.T) {
	t.Parallel()
	location := storetest.Postgres(t)
	storetest.Open(t, location)
	must(direct(t, location).Exec(`DELETE FROM schema_versions WHERE version_id = (SELECT max(version_id) FROM schema_versions)`))(t)
	_, err := store.Open(t.Context(), location)
	refused(t, err, "stop them all first")
	_, err = store.Open(t.Context(), strings.Replace(location, "search_path=", "search_path=no_", 1))
	refused(t, err, "search_path names no schema")
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want a refusal with %q", err, cause)
	}
}
