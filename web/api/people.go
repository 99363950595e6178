package api

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"parley/admin"
	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/store"
)

// Person is who an id is, and what they have asked of Parley.
type Person struct {
	UserID chat.ID `json:"userId"`
	// Linked holds all their ids.
	Linked      chat.Readers       `json:"linked"`
	Preferences people.Preferences `json:"preferences"`
	// OptedOut lists the channels on which UserID has said STOP.
	OptedOut  []string   `json:"optedOut"`
	Reminders []Reminder `json:"reminders"`
}

// Reminder is a message that is yet to be sent.
type Reminder struct {
	ID      string    `json:"id"`
	Channel string    `json:"channel"`
	Text    string    `json:"text"`
	DueAt   time.Time `json:"dueAt"`
	Repeat  string    `json:"repeat,omitempty"`
}

// Link is the body of a request to link.
type Link struct {
	UserID chat.ID `json:"userId"`
}

// Erased lists the ids that an erasure covered.
type Erased struct {
	Erased chat.Readers `json:"erased"`
}

// Queued is the answer to a request to send.
type Queued struct {
	ThreadID string `json:"threadId"`
}

// PersonOf returns who an id is.
func PersonOf(n *admin.Node, db store.Reader, id chat.ID) (Person, error) {
	person, err := people.Find(db, id)
	if err != nil {
		return Person{}, err
	}
	p := Person{UserID: id, Linked: person.IDs, OptedOut: []string{}, Reminders: []Reminder{}}
	if p.Preferences, err = person.Preferences(db); err != nil {
		return p, err
	}
	for channel := range n.Setup.Channels {
		if out, err := db.OptedOut(channel, id); err != nil {
			return p, err
		} else if out {
			p.OptedOut = append(p.OptedOut, channel)
		}
	}
	slices.Sort(p.OptedOut)
	own, ownErr := db.Reminders(id)
	forRooms, err := db.RemindersBy(id)
	for _, r := range append(own, forRooms...) {
		p.Reminders = append(p.Reminders, Reminder{r.ID, r.Channel, r.Text, r.Due, r.Repeat})
	}
	return p, errors.Join(ownErr, err)
}

// onPerson is a handler that does something for the path's user, and answers with their Person.
func onPerson(do func(a api, w http.ResponseWriter, r *http.Request, user chat.ID) error) handler {
	return func(a api, w http.ResponseWriter, r *http.Request) error {
		user, err := pathUser(r)
		if err == nil && do != nil {
			err = do(a, w, r, user)
		}
		if err != nil {
			return err
		}
		person, err := PersonOf(a.Node, a.Store.Read(r.Context()), user)
		if err != nil {
			return err
		}
		return respond(w, http.StatusOK, person)
	}
}

func (a api) link(w http.ResponseWriter, r *http.Request, user chat.ID) error {
	other, err := decode[Link](w, r)
	if err != nil {
		return err
	}
	return a.Gateway.Link(r.Context(), user, chat.ParseID(string(other.UserID)))
}

func (a api) unlink(_ http.ResponseWriter, r *http.Request, user chat.ID) error {
	return a.Store.Write(r.Context(), func(tx *store.Tx) error { return people.Unlink(tx, user) })
}

func (a api) changePreferences(w http.ResponseWriter, r *http.Request, user chat.ID) error {
	change, err := decode[people.Change](w, r)
	if err != nil {
		return err
	}
	return a.Gateway.ChangePreferences(r.Context(), user, change)
}

func (a api) setOptOut(_ http.ResponseWriter, r *http.Request, user chat.ID) error {
	return a.Gateway.SetOptOut(r.Context(), r.PathValue("channel"), user, r.Method == http.MethodPut)
}

func (a api) erase(w http.ResponseWriter, r *http.Request) error {
	user, err := pathUser(r)
	if err != nil {
		return err
	}
	compact, err := flag(r, "compact")
	if err != nil {
		return err
	}
	erased, err := a.Erase(r.Context(), user, compact || !r.URL.Query().Has("compact"))
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Erased{erased})
}

func (a api) send(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[gateway.SendRequest](w, r)
	if err != nil {
		return err
	}
	threadID, err := a.Gateway.Send(r.Context(), request, r.Header.Get("Idempotency-Key"))
	if err != nil {
		return err
	}
	return respond(w, http.StatusAccepted, Queued{threadID})
}
