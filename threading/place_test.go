package threading_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"parley/chat"
	"parley/people"
	"parley/store"
	"parley/store/storetest"
	"parley/threading"
)

func place(t *testing.T, db *store.Store, sticky bool, m chat.Inbound) (threadID string) {
	never := func(store.Thread) bool { return false }
	channel := threading.Channel{Name: "c", Sticky: sticky, Open: never, Exposed: never}
	if m.Trust = chat.Verified; m.Reply.To == "" {
		m.Reply.To = m.Sender
	}
	err := db.Write(t.Context(), func(tx *store.Tx) error {
		placed, err := channel.Place(tx, m, threading.FindClues(m))
		threadID = placed.ThreadID
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return threadID
}

func TestCluesCountInOrder(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		written := place(t, db, false, chat.Inbound{Sender: "ana"})
		byHeader := place(t, db, false, chat.Inbound{Sender: "ana", MessageID: "id"})
		quoted := place(t, db, false, chat.Inbound{Sender: "ana"})
		running := place(t, db, false, chat.Inbound{Sender: "ana", Conversation: "ana"})
		foreign := place(t, db, false, chat.Inbound{Sender: "ben", MessageID: "id"})

		m := chat.Inbound{Sender: "ana", Text: "Ref: " + written, InReplyTo: []string{"unknown", "id"}, Quoted: "Ref: " + quoted, Conversation: "ana"}
		for i, step := range []struct {
			want   string
			remove func()
		}{
			{written, func() { m.Text = "Ref: " + foreign }},
			{byHeader, func() { m.InReplyTo = nil }},
			{quoted, func() { m.Quoted = "" }},
			{running, func() {}},
		} {
			if got := place(t, db, false, m); got != step.want {
				t.Errorf("step %d led to the wrong thread", i)
			}
			step.remove()
		}
	})
}

func TestPersonsTokenDoesNotMoveARoom(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	private := place(t, db, true, chat.Inbound{Sender: "ana", Conversation: "ana"})
	inRoom := chat.Inbound{Sender: "ana", Conversation: "room", Reply: chat.Destination{To: "room", Room: true}}
	room := place(t, db, true, inRoom)
	inRoom.Text = "Ref: " + private
	if place(t, db, true, inRoom) != room {
		t.Error("the room left its thread")
	}
}

func TestConcurrentFirstMessagesShareOneThread(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		var unowned string
		storetest.Write(t, db, func(tx *store.Tx) error {
			placed, err := threading.Named(tx, "", "agent", "")
			unowned = placed.ThreadID
			return err
		})
		threads, joined := make([]string, 12), make([]string, 12)
		var senders sync.WaitGroup
		for i := range threads {
			senders.Go(func() {
				threads[i] = place(t, db, true, chat.Inbound{Sender: "ana", Conversation: "ana"})
				joined[i] = place(t, db, false, chat.Inbound{Sender: chat.ID(fmt.Sprint(i)), Text: "Ref: " + unowned})
			})
		}
		senders.Wait()
		if n := len(slices.Compact(threads)); n != 1 {
			t.Errorf("one chat got %d threads", n)
		}
		if n := len(slices.DeleteFunc(joined, func(id string) bool { return id != unowned })); n != 1 {
			t.Errorf("%d holders were the first", n)
		}
	})
}

func TestHistoryHoldsOnlyWhatTheWholeAudienceMayRead(t *testing.T) {
	db := storetest.Open(t, storetest.SQLite(t))
	ana, both := chat.NewReaders("ana"), chat.NewReaders("ana", "ben")
	add := func(turn int64, messages ...chat.Message) {
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.AddMessages("t", turn, messages...) })
	}
	add(1, chat.Message{Role: chat.User, Text: "shared", Readers: both})
	add(2, slices.Repeat([]chat.Message{{Role: chat.User, Text: "private", Readers: ana}}, 300)...)
	add(3, chat.Message{Role: chat.Assistant, Text: "call", Calls: make([]chat.ToolCall, 2), Readers: ana},
		chat.Message{Role: chat.Tool, Text: "result", Readers: ana}, chat.Message{Role: chat.Tool, Text: "result", Readers: ana},
		chat.Message{Role: chat.Assistant, Text: "answer", Readers: ana})
	add(4, slices.Repeat([]chat.Message{{Role: chat.User, Text: "own", Readers: ana}}, 5)...)

	for _, c := range []struct {
		audience chat.Readers
		limit    int
		want     []string
	}{
		{ana, 5, []string{"private", "call", "result", "result", "answer"}},
		{ana, 3, []string{"answer"}},
		{ana, 0, nil},
		{both, 20, []string{"shared"}},
		{chat.NewReaders("cleo"), 20, nil},
	} {
		audience, _ := people.FindAudience(db.Read(t.Context()), c.audience)
		window, err := threading.View{Store: db.Read(t.Context()), ThreadID: "t", Audience: audience}.Window(4, c.limit)
		var got []string
		for _, m := range window.Earlier {
			got = append(got, m.Text)
		}
		if err != nil || !slices.Equal(got, c.want) || (len(window.Own) == 5) != slices.Equal(c.audience, ana) {
			t.Errorf("%v with room for %d got %q and %d of its own (%v)", c.audience, c.limit, got, len(window.Own), err)
		}
	}
}

func TestMessageThatRacesAnErasureStillGetsAThread(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		for i := range 20 {
			m := chat.Inbound{Key: fmt.Sprint(i), Sender: "ana", Trust: chat.Verified, Conversation: "ana", Reply: chat.Destination{To: "ana"}}
			place(t, db, true, m)
			var both sync.WaitGroup
			both.Go(func() { storetest.Write(t, db, func(tx *store.Tx) error { return tx.Erase("ana") }) })
			storetest.Write(t, db, func(tx *store.Tx) error {
				placed, err := threading.Channel{Name: "c"}.Place(tx, m, threading.Clues{})
				if err != nil {
					return err
				}
				return tx.AddEntry(store.Entry{ThreadID: placed.ThreadID, EntryBody: store.EntryBody{Message: m}})
			})
			both.Wait()
			pending, _ := db.PendingThreads(t.Context(), "", 10)
			for _, p := range pending {
				if _, err := db.Read(t.Context()).Thread(p.Key); err != nil {
					t.Fatalf("a message waits in a thread that is %v", err)
				}
			}
		}
	})
}
