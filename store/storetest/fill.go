package storetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"parley/chat"
	"parley/store"
)

// FilledChannel is the Telegram channel that Fill's people have written on.
const FilledChannel = "telegram"

// FilledPerson returns the id of the nth of them, counted from 0. Every hundredth
// thread has the label "rare", and every third the label "common".
func FilledPerson(n int) chat.ID { return chat.ID(fmt.Sprint("telegram:", 1_000_000+n)) }

// FilledThread returns the id of that person's thread.
func FilledThread(n int) string { return fmt.Sprintf("T%011d", n*7919%100_000_007) }

// Fill gives an empty database so many messages, with all that their turns leave behind.
// People take turns to write, each in one thread. Words follow Zipf's law, from "w1" down.
func Fill(t testing.TB, location string, people, messages int) {
	t.Helper()
	db, err := store.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if !db.Shared() {
		fill(t, db, people, messages)
		return
	}
	file := Open(t, SQLite(t)) // which spares PostgreSQL a round trip for each row
	fill(t, file, people, messages)
	if _, err := db.CopyFrom(t.Context(), file); err != nil {
		t.Fatal(err)
	}
}

func fill(t testing.TB, db *store.Store, people, messages int) {
	const turnsAtOnce = 2000
	for from := 0; from < messages/2; from += turnsAtOnce {
		Write(t, db, func(tx *store.Tx) error {
			words := rand.NewZipf(rand.New(rand.NewPCG(1, uint64(from))), 1.1, 1, 50_000)
			for n := from; n < min(from+turnsAtOnce, messages/2); n++ {
				if err := addTurn(tx, n, people, sentence(words, 8), sentence(words, 20)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for more := true; more; {
		var err error
		if more, err = db.IndexMessages(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
}

func sentence(words *rand.Zipf, length int) string {
	var text strings.Builder
	for range length {
		fmt.Fprintf(&text, "w%d ", words.Uint64()+1)
	}
	return text.String()
}

func addTurn(tx *store.Tx, n, people int, question, answer string) error {
	person, thread, id, now := FilledPerson(n%people), FilledThread(n%people), int64(n+1), time.Now()
	if n < people {
		if err := addThread(tx, n); err != nil {
			return err
		}
	}
	to := chat.Destination{To: person}
	entry := store.Entry{Kind: store.KindMessage, Channel: FilledChannel, ThreadID: thread}
	entry.Message = chat.Inbound{Key: fmt.Sprint("filled ", n), Sender: person, Trust: chat.Verified, Reply: to, Conversation: string(person), Text: question}
	return inOrder(
		func() error { return tx.AddEntry(entry) },
		func() error { return tx.Settle(id, id, chat.Answered, "") },
		func() error {
			return tx.AddMessages(thread, id,
				chat.Message{Role: chat.User, Author: person, Text: question, Readers: to.Readers()},
				chat.Message{Role: chat.Assistant, Text: answer, Readers: to.Readers()})
		},
		func() error {
			return tx.AddTurn(store.Turn{ID: id, ThreadID: thread, Agent: "helper", Started: now, Finished: now, Log: []string{"Iteration 1 of 5"}})
		},
		func() error {
			return tx.AddSend(store.Send{Kind: store.SendReply, Channel: FilledChannel, ThreadID: thread, TurnID: id, SendBody: store.SendBody{To: to, Text: answer}})
		},
		func() error {
			sent, err := tx.Send(id)
			if sent.Progress = (store.Progress{State: store.Sent, Part: 1}); err == nil {
				_, err = tx.SaveProgress(sent)
			}
			return err
		},
	)
}

func addThread(tx *store.Tx, n int) error {
	person, thread := FilledPerson(n), FilledThread(n)
	steps := []func() error{
		func() error {
			return tx.CreateThread(store.Thread{ID: thread, Token: thread, Channel: FilledChannel, Agent: "helper"})
		},
		func() error { _, err := tx.AddParticipant(thread, person); return err },
		func() error { return tx.Bind(FilledChannel, string(person), store.Binding{ThreadID: thread}) },
	}
	for label, every := range map[string]int{"rare": 100, "common": 3} {
		if n%every == 0 {
			steps = append(steps, func() error { return tx.AddLabel(thread, label) })
		}
	}
	return inOrder(steps...)
}

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}
