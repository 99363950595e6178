package api

import (
	"cmp"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"time"

	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/store"
)

// Inbox lists what one sender wrote, newest first.
type Inbox struct {
	// UserID is the id under which they were found.
	UserID   chat.ID   `json:"userId,omitempty"`
	Messages []Arrival `json:"messages"`
}

// Arrival is an inbound message and what became of it.
type Arrival struct {
	ID         int64           `json:"id"`
	Kind       store.EntryKind `json:"kind"`
	Channel    string          `json:"channel"`
	ThreadID   string          `json:"threadId,omitempty"`
	TurnID     int64           `json:"turnId,omitempty"`
	ReceivedAt time.Time       `json:"receivedAt"`
	Trust      chat.Trust      `json:"trust"`
	Subject    string          `json:"subject,omitempty"`
	Text       string          `json:"text"`
	Outcome    chat.Outcome    `json:"outcome"`
	Reason     string          `json:"reason,omitempty"`
	Delivery   *Delivery       `json:"delivery,omitempty"`
}

// Delivery is how far a reply has come.
type Delivery struct {
	SendID    int64           `json:"sendId"`
	State     store.SendState `json:"state"`
	Uncertain bool            `json:"uncertain,omitempty"`
	Detail    string          `json:"detail,omitempty"`
}

// Turn is the record of one run of an agent.
type Turn struct {
	ID           int64       `json:"id"`
	ThreadID     string      `json:"threadId"`
	Agent        string      `json:"agent"`
	StartedAt    time.Time   `json:"startedAt"`
	FinishedAt   time.Time   `json:"finishedAt"`
	Usage        store.Spend `json:"usage"`
	Failure      string      `json:"failure,omitempty"`
	ExecutionLog []string    `json:"executionLog"`
}

// Channels lists the state of every channel.
type Channels struct {
	Channels []gateway.Health `json:"channels"`
}

func (a api) listInbox(w http.ResponseWriter, r *http.Request) error {
	user, err := pathUser(r)
	if err != nil {
		return err
	}
	n, err := limit(r, 50)
	if err != nil {
		return err
	}
	inbox, err := InboxOf(a.Store.Read(r.Context()), string(user), n)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, inbox)
}

// InboxOf returns the newest messages from a number, address or id, however it was pasted.
func InboxOf(db store.Reader, pasted string, limit int) (inbox Inbox, err error) {
	var entries []store.Entry
	for _, id := range people.Spellings(pasted) {
		if entries, err = db.EntriesFrom(id, limit); err != nil || len(entries) > 0 {
			inbox.UserID = id
			break
		}
	}
	inbox.Messages = describeAll(&err, entries, func(e store.Entry) (Arrival, error) { return describeEntry(db, e) })
	return inbox, err
}

func describeEntry(db store.Reader, e store.Entry) (Arrival, error) {
	delivery, err := deliveryOf(db, e.TurnID)
	if e.Outcome == chat.Proposed && err == nil {
		if p, err := db.DraftOf(e.ThreadID, e.TurnID); err == nil {
			e.Reason = "proposal " + p.ID + " is " + string(p.State)
		}
	}
	if e.Kind == store.KindDecision {
		e.Message.Text = "(a decision)"
	}
	if e.Send.OffRecord() {
		e.Message.Text = "(a code, or a note to staff)"
	}
	return Arrival{
		ID: e.ID, Kind: e.Kind, Channel: e.Channel, ThreadID: e.ThreadID, TurnID: e.TurnID, ReceivedAt: e.Received,
		Trust: cmp.Or(e.Message.Trust, "unknown"), Subject: e.Message.Subject, Text: e.Message.Text,
		Outcome: cmp.Or(e.Outcome, "waiting"), Reason: e.Reason, Delivery: delivery,
	}, err
}

// deliveryOf returns a turn's first send that has failed, or else its first, or nil.
func deliveryOf(db store.Reader, turnID int64) (*Delivery, error) {
	all, err := DeliveriesOf(db, turnID)
	if len(all) == 0 {
		return nil, err
	}
	return &all[max(slices.IndexFunc(all, func(d Delivery) bool { return d.State == store.Failed }), 0)], err
}

// DeliveriesOf returns how far each of a turn's sends has come.
func DeliveriesOf(db store.Reader, turnID int64) (all []Delivery, err error) {
	sends, err := db.SendsOf(turnID)
	for _, send := range sends {
		all = append(all, DescribeSend(send))
	}
	return all, err
}

// DescribeSend returns how far a send has come.
func DescribeSend(send store.Send) Delivery {
	state, detail := send.Status()
	return Delivery{SendID: send.ID, State: state, Uncertain: send.Uncertain, Detail: detail}
}

func (a api) getOriginal(w http.ResponseWriter, r *http.Request) error {
	db := a.Store.Read(r.Context())
	entry, err := db.Entry(pathID(r))
	if err != nil {
		return naming("message", err)
	}
	file, err := db.File(entry.OriginalID)
	return download(w, file, naming("original: only mail has one", err))
}

func download(w http.ResponseWriter, file store.File, err error) error {
	if err != nil {
		return err
	}
	Download(w, file.Attachment)
	return nil
}

// Download answers with a file, which a browser saves and never shows or runs.
func Download(w http.ResponseWriter, file chat.Attachment) {
	h := w.Header()
	h.Set("Content-Type", cmp.Or(file.Type, "application/octet-stream"))
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": cmp.Or(file.Name, "file")}))
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", "sandbox")
	h.Set("Content-Length", strconv.Itoa(len(file.Data)))
	_, _ = w.Write(file.Data) // it fails only if the caller has gone
}

func (a api) getTurn(w http.ResponseWriter, r *http.Request) error {
	t, err := a.Store.Read(r.Context()).Turn(pathID(r))
	if err != nil {
		return naming("turn", err)
	}
	return respond(w, http.StatusOK, describeTurn(t))
}

func describeTurn(t store.Turn) Turn {
	return Turn{t.ID, t.ThreadID, t.Agent, t.Started, t.Finished, t.Spend, t.Failure, t.Log}
}

func (a api) resend(w http.ResponseWriter, r *http.Request) error {
	err := a.Gateway.Resend(r.Context(), pathID(r))
	if errors.Is(err, store.ErrStale) {
		return refusal{http.StatusConflict, "only a failed, blocked or uncertain send can be retried"}
	}
	if err != nil {
		return naming("send", err)
	}
	return respond(w, http.StatusAccepted, Delivery{SendID: pathID(r), State: store.Queued})
}

func (a api) listChannels(w http.ResponseWriter, _ *http.Request) error {
	return respond(w, http.StatusOK, Channels{a.Gateway.Health()})
}
