package knowledge

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"parley/store"
)

func upload(t *testing.T, b *Base, name, text string) FileStatus {
	t.Helper()
	status, err := b.Upload(t.Context(), name, []byte(text))
	must(t, err)
	return status
}

func TestUploadsAreKeptReplacedAndRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := New(db, Options{Agent: "support"})
		if !b.Empty(t.Context()) {
			t.Error("not empty at first")
		}
		text := longText("first", 400) + "apples" // more than one chunk
		if got, want := upload(t, b, "Price list.txt", text), (FileStatus{Name: "Price list.txt", Origin: FromUpload, State: Waiting, Size: int64(len(text))}); got != want || b.Empty(t.Context()) {
			t.Errorf("got %+v, want %+v; empty: %v", got, want, b.Empty(t.Context()))
		}

		b = New(db, Options{Agent: "support"})
		if b.Empty(t.Context()) {
			t.Error("empty after a restart")
		}
		must(t, b.Sync(t.Context()))
		wantSources(t, b, "apples", "Price list.txt")

		upload(t, b, "Price list.txt", "bananas")
		wantStates(t, b, "Price list.txt waiting")
		wantSources(t, b, "apples", "Price list.txt")
		must(t, b.Sync(t.Context()))
		wantSources(t, b, "apples")
		wantSources(t, b, "bananas", "Price list.txt")

		must(t, b.Remove(t.Context(), "Price list.txt"))
		wantSources(t, b, "bananas")
		if !b.Empty(t.Context()) {
			t.Error("not empty at last")
		}
	})
}

func TestOnlyTheAgentsOwnUploadsCanBeRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := indexed(t, db, files{"a.txt": "apples"})
		upload(t, New(db, Options{Agent: "sales"}), "b.txt", "bananas")
		for _, name := range []string{"a.txt", "b.txt", "", "\x00"} {
			if err := b.Remove(t.Context(), name); !errors.Is(err, store.ErrNotFound) {
				t.Errorf("removing %q: %v", name, err)
			}
		}
		wantSources(t, b, "apples", "a.txt")
	})
}

func TestBadUploadsAreRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := New(db, Options{Agent: "support"})
		for name, want := range map[string]error{
			"": ErrBadName, "../a.txt": ErrBadName, `c:\a.txt`: ErrBadName, ".a.txt": ErrBadName, "~$a.docx": ErrBadName,
			"a\n.txt": ErrBadName, "a\xff.txt": ErrBadName, strings.Repeat("a", 300) + ".txt": ErrBadName,
			"a.exe": ErrBadType, "a": ErrBadType,
		} {
			if _, err := b.Upload(t.Context(), name, []byte("apples")); !errors.Is(err, want) {
				t.Errorf("%.20q: %v, want %v", name, err, want)
			}
		}
		if _, err := b.Upload(t.Context(), "a.txt", make([]byte, MaxFileBytes+1)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a large file: %v", err)
		}
		wantStates(t, b)
	})
}

func TestAWatchedUploadComesBackWithItsOutcome(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := New(db, Options{Agent: "support"})
		watch(t, b)
		<-b.ready
		if got := upload(t, b, "a.txt", "apples"); got.State != Indexed {
			t.Errorf("got %+v", got)
		}
		wantSources(t, b, "apples", "a.txt")
		if got := upload(t, b, "b.txt", ""); got.State != Failed {
			t.Errorf("got %+v", got)
		}
		got, err := json.Marshal(statusOf(t, b))
		must(t, err)
		const want = `{"files":[{"name":"a.txt","origin":"upload","state":"indexed","size":6,"passages":1},` +
			`{"name":"b.txt","origin":"upload","state":"failed","cause":"the file holds no text","size":0,"passages":0}],` +
			`"waiting":0,"indexed":1,"failed":1,"passages":1}`
		if string(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestAnUploadRemovedWhileItIsIndexedStaysRemoved(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		b := synced(t, db, Options{Agent: "support"})
		upload(t, b, "a.txt", longText("first", 100))
		begun := b.uploadItem(t.Context(), storedFile(t, b, FromUpload, "a.txt"))
		must(t, b.Remove(t.Context(), "a.txt"))
		if err := b.update(t.Context(), begun, &progress{}); !errors.Is(err, store.ErrStale) {
			t.Errorf("indexing ended with %v", err)
		}
		wantStates(t, b)
		wantSources(t, b, "ledger")
		wantLitter(t, db, 2)
	})
}
