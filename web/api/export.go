package api

import (
	"context"
	"net/http"

	"parley/admin"
	"parley/chat"
	"parley/store"
)

// Export is everything that is held on a person, under all their ids.
type Export struct {
	UserID     chat.ID          `json:"userId"`
	Identities []Person         `json:"identities"`
	Memories   []Memory         `json:"memories"`
	Threads    []ExportedThread `json:"threads"`
	Inbox      []Arrival        `json:"inbox"`
	Turns      []Turn           `json:"turns"`
	Files      []ExportedFile   `json:"files"`
	Proposals  []Proposal       `json:"proposals"`
	Cases      []Case           `json:"cases"`
}

// ExportedThread is as much of a thread as concerns the person.
type ExportedThread struct {
	ID        string    `json:"id"`
	Channel   string    `json:"channel"`
	Summaries []string  `json:"summaries,omitempty"`
	Messages  []Message `json:"messages"`
}

// ExportedFile is a file with its content, which JSON has in base64.
type ExportedFile struct {
	chat.Attachment
	Content []byte `json:"content"`
}

func (a api) export(w http.ResponseWriter, r *http.Request) error {
	user, err := pathUser(r)
	if err != nil {
		return err
	}
	e, err := ExportOf(r.Context(), a.Node, user)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, e)
}

// ExportOf returns everything that is held on a person.
func ExportOf(ctx context.Context, n *admin.Node, user chat.ID) (Export, error) {
	db := n.Store.Read(ctx)
	held, err := admin.Gather(db, user)
	e := Export{UserID: user}
	e.Identities = describeAll(&err, held.Person.IDs, func(id chat.ID) (Person, error) { return PersonOf(n, db, id) })
	e.Memories = describeAll(&err, held.Memories, func(m store.Memory) (Memory, error) { return describeMemory(m), nil })
	e.Inbox = describeAll(&err, held.Entries, func(entry store.Entry) (Arrival, error) { return describeEntry(db, entry) })
	e.Turns = describeAll(&err, held.Turns, func(t store.Turn) (Turn, error) { return describeTurn(t), nil })
	e.Files = describeAll(&err, held.Files, func(f store.File) (ExportedFile, error) { return ExportedFile{f.Attachment, f.Data}, nil })
	e.Proposals, e.Cases = describeAll(&err, held.Proposals, describeProposal), describeAll(&err, held.Cases, describeCase)
	e.Threads = describeAll(&err, held.Threads, func(t admin.HeldThread) (thread ExportedThread, err error) {
		messages := describeAll(&err, t.Messages, func(m store.Message) (Message, error) { return describeMessage(db, m) })
		return ExportedThread{t.ID, t.Channel, t.Summaries, messages}, err
	})
	return e, err
}

// describeAll never returns nil, so that JSON has a list. It does nothing once *err is set.
func describeAll[From, To any](err *error, items []From, describe func(From) (To, error)) []To {
	described := make([]To, len(items))
	for i := 0; i < len(items) && *err == nil; i++ {
		described[i], *err = describe(items[i])
	}
	return described
}
