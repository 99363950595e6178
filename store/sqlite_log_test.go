package store

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
)

// onHeldDisk gives test a database whose every sync waits to be told its result.
func onHeldDisk(t *testing.T, test func(t *testing.T, disk chan<- error, write func(Manner) <-chan error)) {
	synctest.Test(t, func(t *testing.T) {
		db, err := Open(t.Context(), filepath.Join(t.TempDir(), "parley.db"))
		if err != nil {
			t.Fatal(err)
		}
		disk := make(chan error)
		defer db.Close()
		defer close(disk)
		db.engine.(*sqliteEngine).log.sync = func() error { return <-disk }
		test(t, disk, func(how Manner) <-chan error {
			done := make(chan error, 1)
			go func() { done <- db.WriteAs(t.Context(), how, func(tx *Tx) error { return tx.SaveSetting("a", "b") }) }()
			synctest.Wait()
			return done
		})
	})
}

func TestWriteWaitsForASyncThatBeganAfterIt(t *testing.T) {
	onHeldDisk(t, func(t *testing.T, disk chan<- error, write func(Manner) <-chan error) {
		first, second, third, repeatable := write(Awaited), write(Ordinary), write(Awaited), write(Repeatable)
		for syncs, want := range [][4]int{{0, 0, 0, 1}, {1, 0, 0, 1}, {1, 1, 1, 1}} {
			if syncs > 0 {
				disk <- nil
				synctest.Wait()
			}
			if got := [4]int{len(first), len(second), len(third), len(repeatable)}; got != want {
				t.Errorf("after %d syncs, %v had returned, want %v", syncs, got, want)
			}
		}
	})
}

func TestNoWriteSucceedsOnceASyncHasFailed(t *testing.T) {
	onHeldDisk(t, func(t *testing.T, disk chan<- error, write func(Manner) <-chan error) {
		broken, first := errors.New("input/output error"), write(Awaited)
		disk <- broken
		for _, err := range []error{<-first, <-write(Ordinary)} {
			if !errors.Is(err, broken) {
				t.Errorf("got %v", err)
			}
		}
	})
}

// A sender that could record attempts, and never make them, would use them all up.
func TestNothingIsWrittenOnceASyncHasFailed(t *testing.T) {
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "parley.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	broken := errors.New("input/output error")
	db.engine.(*sqliteEngine).log.sync = func() error { return broken }
	for i, how := range []Manner{Awaited, Ordinary, Repeatable} {
		ran := false
		err := db.WriteAs(t.Context(), how, func(tx *Tx) error { ran = true; return tx.SaveSetting("a", "b") })
		if !errors.Is(err, broken) || ran != (i == 0) {
			t.Errorf("write %d: ran is %t, and the error %v", i, ran, err)
		}
	}
}
