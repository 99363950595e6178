package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"parley/admin/scripts"
	"parley/chat"
	"parley/chat/transcript"
	"parley/store"
)

// Threads lists threads, the most recently active first.
type Threads struct {
	Threads []Thread `json:"threads"`
}

// Thread describes a thread.
type Thread struct {
	ID           string       `json:"id"`
	Ref          string       `json:"ref"`
	Channel      string       `json:"channel"`
	Agent        string       `json:"agent"`
	Subject      string       `json:"subject,omitempty"`
	Participants chat.Readers `json:"participants,omitempty"`
	CreatedAt    time.Time    `json:"createdAt"`
	UpdatedAt    time.Time    `json:"updatedAt"`
	Labels       []string     `json:"labels,omitempty"`
	Paused       bool         `json:"paused"`
	Waiting      string       `json:"waiting,omitempty"`
}

// Messages is a thread's history.
type Messages struct {
	Messages []Message `json:"messages"`
}

// Compiled is a list as one text.
type Compiled struct {
	Compiled string `json:"compiled"`
}

// Message is one entry in a thread's history.
type Message struct {
	Role       chat.Role         `json:"role"`
	Text       string            `json:"text"`
	Author     chat.ID           `json:"author,omitempty"`
	Readers    chat.Readers      `json:"readers,omitempty"`
	Files      []chat.Attachment `json:"files,omitempty"`
	ToolCalls  []chat.ToolCall   `json:"toolCalls,omitempty"`
	ToolCallID string            `json:"toolCallId,omitempty"`
	TurnID     int64             `json:"turnId"`
	CreatedAt  time.Time         `json:"createdAt"`
	// Delivery is set on replies that went to a channel.
	Delivery *Delivery `json:"delivery,omitempty"`
}

func (a api) listThreads(w http.ResponseWriter, r *http.Request) error {
	n, err := limit(r, 50)
	if err != nil {
		return err
	}
	db := a.Store.Read(r.Context())
	// A query turns the + of a phone number into a space.
	user := r.URL.Query().Get("user")
	if digits, ok := strings.CutPrefix(user, " "); ok {
		user = "+" + digits
	}
	var stored []store.Thread
	waiting, err := flag(r, "waiting")
	if waiting {
		stored, err = db.ThreadsWithStaff(n)
	} else if err == nil {
		stored, err = db.Threads(chat.ParseID(user), n)
	}
	threads := describeAll(&err, stored, func(t store.Thread) (Thread, error) {
		participants, participantsErr := db.Participants(t.ID)
		labels, labelsErr := db.Labels(t.ID)
		return Thread{t.ID, t.Token, t.Channel, t.Agent, t.Subject, participants, t.Created, t.Updated, labels, !t.Paused.IsZero(), t.Waiting},
			errors.Join(participantsErr, labelsErr)
	})
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Threads{threads})
}

func (a api) listMessages(w http.ResponseWriter, r *http.Request) error {
	n, err := limit(r, 1000)
	if err != nil {
		return err
	}
	compiled, err := flag(r, "compiled")
	if err != nil {
		return err
	}
	order := strings.ToLower(r.URL.Query().Get("sort"))
	if order != "" && order != "asc" && order != "desc" {
		return badRequest("sort must be asc or desc")
	}
	db := a.Store.Read(r.Context())
	thread, err := db.Thread(r.PathValue("id"))
	if err != nil {
		return naming("thread", err)
	}
	stored, err := db.Messages(thread.ID, 0, n)
	if err != nil {
		return err
	}
	if order != "desc" {
		slices.Reverse(stored)
	}
	if compiled {
		messages := make([]chat.Message, len(stored))
		for i, m := range stored {
			messages[i] = m.Message
		}
		return respond(w, http.StatusOK, Compiled{transcript.Tagged(messages)})
	}
	messages := describeAll(&err, stored, func(m store.Message) (Message, error) { return describeMessage(db, m) })
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Messages{messages})
}

func describeMessage(db store.Reader, m store.Message) (described Message, err error) {
	described = Message{
		Role: m.Role, Text: m.Text, Author: m.Author, Readers: m.Readers, Files: m.Files,
		ToolCalls: m.Calls, ToolCallID: m.CallID, TurnID: m.TurnID, CreatedAt: m.At,
	}
	if m.Role != chat.User && !m.IsToolExchange() {
		described.Delivery, err = deliveryOf(db, m.TurnID)
	}
	return described, err
}

func (a api) recordThread(w http.ResponseWriter, r *http.Request) error {
	script, err := scripts.Record(a.Store.Read(r.Context()), a.Stage(), r.PathValue("id"))
	if err != nil {
		return naming("thread", err)
	}
	Download(w, chat.Attachment{Name: "test.yaml", Type: "application/yaml", Data: script})
	return nil
}
