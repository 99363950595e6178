package store_test

import (
	"slices"
	"testing"
	"time"

	"parley/chat"
	"parley/store"
	"parley/store/storetest"
)

func search(t *testing.T, db *store.Store, f store.ThreadFilter, text string) (threads []string) {
	t.Helper()
	for more := true; more; {
		var err error
		if more, err = db.IndexMessages(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	hits, _, err := db.Read(t.Context()).SearchThreads(f, text, 0, 10)
	if err != nil {
		t.Fatal(err)
	}
	for _, hit := range hits {
		threads = append(threads, hit.ID)
	}
	return threads
}

func TestSearchFindsWordsUntilTheyAreErased(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		storetest.Fill(t, location, 4, 40)
		db := storetest.Open(t, location)
		say := func(n int, text string) {
			storetest.Write(t, db, func(tx *store.Tx) error {
				return tx.AddMessages(storetest.FilledThread(n), 0, chat.Message{Role: chat.User, Text: text})
			})
		}
		want := func(f store.ThreadFilter, text string, people ...int) {
			t.Helper()
			var threads []string
			for _, n := range people {
				threads = append(threads, storetest.FilledThread(n))
			}
			if got := search(t, db, f, text); !slices.Equal(got, threads) {
				t.Errorf("%+v %q: got %v, want %v", f, text, got, threads)
			}
		}
		say(0, "My order A-1042 is late; write to ana@example.com")
		say(1, "Is the ORDER from Malmö <b>ready</b>?")
		var all store.ThreadFilter
		want(all, "order", 1, 0)
		want(all, "1042 order", 0)
		want(all, "ana@example.com", 0)
		want(all, "malmö ready", 1)
		want(all, `order" OR "w1`)
		want(all, "*")
		want(store.ThreadFilter{Label: "rare"}, "order", 0)
		want(store.ThreadFilter{Channel: "other"}, "order")

		// The next message takes over the erased one's id.
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.Erase(storetest.FilledPerson(1)) })
		say(2, "a new bell")
		want(all, "malmö")
		want(all, "bell", 2)
	})
}

func TestThreadsAreFiltered(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		storetest.Fill(t, location, 12, 24)
		db := storetest.Open(t, location)
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.SetWaiting(storetest.FilledThread(5), "why") })
		for f, want := range map[store.ThreadFilter]int{
			{}: 12, {Label: "common"}: 4, {Waiting: true}: 1, {Waiting: true, Label: "common"}: 0,
			{Person: "telegram:100001"}: 2, {Channel: storetest.FilledChannel}: 12, {Channel: "other"}: 0,
		} {
			if got, err := db.Read(t.Context()).FindThreads(f, time.Now().Add(time.Hour), 50); err != nil || len(got) != want {
				t.Errorf("%+v: got %d, %v; want %d", f, len(got), err, want)
			}
		}
		if got, err := db.Read(t.Context()).AllLabels(); err != nil || !slices.Equal(got, []string{"common", "rare"}) {
			t.Errorf("labels: %v, %v", got, err)
		}
	})
}

func TestOldThreadsAndMessagesAreFound(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		const people = 2100
		storetest.Fill(t, location, people, 2*people)
		db := storetest.Open(t, location)
		for f, want := range map[store.ThreadFilter]int{
			{Label: "rare"}: people / 100, {Label: "rare", Channel: storetest.FilledChannel}: people / 100, {Label: "common"}: 50, {Label: "common", Channel: "other"}: 0,
		} {
			got, err := db.Read(t.Context()).FindThreads(f, time.Now().Add(time.Hour), 50)
			if err != nil || len(got) != want || !slices.IsSortedFunc(got, func(a, b store.Thread) int { return b.Updated.Compare(a.Updated) }) {
				t.Errorf("%+v: got %d, %v; want %d, newest first", f, len(got), err, want)
			}
		}
		messages, err := db.Read(t.Context()).Messages(storetest.FilledThread(0), 0, 1)
		if err != nil {
			t.Fatal(err)
		}
		if got := search(t, db, store.ThreadFilter{}, messages[0].Text); !slices.Contains(got, storetest.FilledThread(0)) {
			t.Errorf("the oldest answer is not in %v", got)
		}
		for _, below := range []int64{2047, 2048, 2049, 4097} {
			hits, _, err := db.Read(t.Context()).SearchThreads(store.ThreadFilter{}, "w1", below, 30)
			if err != nil || len(hits) != 30 || hits[0].MessageID >= below || hits[29].MessageID < below-100 {
				t.Errorf("below %d: got %+v, %v", below, hits, err)
			}
		}
	})
}
