package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"parley/store"
	"parley/store/storetest"
)

func onBoth(t *testing.T, test func(t *testing.T, db *store.Store)) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, location string) { test(t, storetest.Open(t, location)) })
}

// must returns a function that fails the test on an error, so that it can wrap a call.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// race runs work in n transactions at once, and counts those for which it returned true.
func race(t *testing.T, db *store.Store, n int, work func(i int, tx *store.Tx) (bool, error)) int {
	var (
		wins    atomic.Int32
		writers sync.WaitGroup
	)
	for i := range n {
		writers.Go(func() {
			var won bool
			err := db.Write(t.Context(), func(tx *store.Tx) (err error) {
				won, err = work(i, tx)
				return err
			})
			if err != nil {
				t.Error(err)
			} else if won {
				wins.Add(1)
			}
		})
	}
	writers.Wait()
	return int(wins.Load())
}

func TestFailedWriteLeavesNothingAndFailsNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		refused := errors.New("refused")
		var writers sync.WaitGroup
		for i := range 90 {
			writers.Go(func() {
				name := fmt.Sprint("name ", i)
				err := db.Write(t.Context(), func(tx *store.Tx) error {
					if err := tx.SaveSetting(name, "kept"); err != nil || i%3 == 0 {
						return err
					}
					if i%3 == 1 {
						return refused
					}
					twice := store.Thread{ID: name, Token: name}
					return errors.Join(tx.CreateThread(twice), tx.CreateThread(twice))
				})
				value, readErr := db.Read(t.Context()).Setting(name)
				if readErr != nil || (err == nil) != (i%3 == 0) || (value == "kept") != (i%3 == 0) {
					t.Errorf("write %d gave %v and left %q (%v)", i, err, value, readErr)
				}
			})
		}
		writers.Wait()
	})
}

func TestOnlyPostgresTakesASecondProcessAndOthersCanPeek(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := must(store.Open(t.Context(), location))(t)
		same(t, "announce", db.Announce(t.Context(), "http://127.0.0.1:1"), nil)
		if store.IsURL(location) {
			same(t, "the second has peers", storetest.Open(t, location).HasPeers(), true)
		} else if _, err := store.Open(t.Context(), location); !errors.Is(err, store.ErrInUse) {
			t.Errorf("a second Open gave %v", err)
		}
		same(t, "peek", store.Peek(t.Context(), location, func(r store.Reader) error {
			same(t, "address", must(r.ServerURL())(t), "http://127.0.0.1:1")
			return nil
		}), nil)
		same(t, "close", db.Close(), nil)
		same(t, "address after a restart", must(storetest.Open(t, location).Read(t.Context()).ServerURL())(t), "")
	})
}

func TestSQLiteFileIsPrivateAndHasOneLockUnderAnyName(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	location, link := filepath.Join(dir, "odd name?#%&+.db"), filepath.Join(dir, "link.db")
	storetest.Open(t, location)
	for _, name := range []string{location, location + "-wal", location + "-shm"} {
		same(t, "mode of "+name, must(os.Stat(name))(t).Mode().Perm(), 0o600)
	}
	same(t, "link", os.Symlink(location, link), nil)
	if _, err := store.Open(t.Context(), link); !errors.Is(err, store.ErrInUse) {
		t.Errorf("opening by a link gave %v", err)
	}
}

func TestDatabaseFromANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, location string) {
		same(t, "close", must(store.Open(t.Context(), location))(t).Close(), nil)
		driver := "sqlite3"
		if store.IsURL(location) {
			driver = "pgx"
		}
		raw := must(sql.Open(driver, location))(t)
		must(raw.Exec(`INSERT INTO schema_versions (version_id, is_applied) VALUES (9999, true)`))(t)
		same(t, "close", raw.Close(), nil)
		if _, err := store.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "newer Parley") {
			t.Errorf("got %v", err)
		}
	})
}

func TestFileThatIsNoDatabaseIsRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	location, text := storetest.SQLite(t), strings.Repeat("my notes\n", 100)
	same(t, "write", os.WriteFile(location, []byte(text), 0o600), nil)
	_, err := store.Open(t.Context(), location)
	if err == nil || !strings.Contains(err.Error(), location) || store.Check(t.Context(), location) == nil {
		t.Errorf("got %v", err)
	}
	same(t, "content", string(must(os.ReadFile(location))(t)), text)
}
