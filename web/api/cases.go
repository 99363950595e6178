package api

import (
	"net/http"
	"time"

	"parley/chat"
	"parley/store"
	"parley/workflow"
)

// Cases lists cases.
type Cases struct {
	Cases []Case `json:"cases"`
}

// Case is what has been collected from a person, and what has not.
type Case struct {
	ID        string           `json:"id"`
	Template  string           `json:"template"`
	State     store.CaseState  `json:"state"`
	UserID    chat.ID          `json:"userId"`
	ThreadID  string           `json:"threadId,omitempty"`
	Items     []store.CaseItem `json:"items"`
	Missing   []string         `json:"missing"`
	CreatedAt time.Time        `json:"createdAt"`
}

// NewCase is the body that opens a case.
type NewCase struct {
	Template string `json:"template"`
}

func describeCase(c store.Case) (Case, error) {
	return Case{c.ID, c.Template, c.State, c.Person, c.ThreadID, c.Items, workflow.Missing(c), c.Created}, nil
}

func (a api) listCases(w http.ResponseWriter, r *http.Request) error {
	n, err := limit(r, 1000)
	if err != nil {
		return err
	}
	stored, err := a.Store.Read(r.Context()).Cases(n)
	cases := describeAll(&err, stored, describeCase)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Cases{cases})
}

func (a api) getCase(w http.ResponseWriter, r *http.Request) error {
	return a.respondCase(w, r, http.StatusOK, r.PathValue("id"))
}

func (a api) respondCase(w http.ResponseWriter, r *http.Request, status int, id string) error {
	c, err := a.Store.Read(r.Context()).Case(id)
	if err != nil {
		return naming("case", err)
	}
	described, _ := describeCase(c)
	return respond(w, status, described)
}

func (a api) openCase(w http.ResponseWriter, r *http.Request) error {
	user, err := pathUser(r)
	if err != nil {
		return err
	}
	body, err := decode[NewCase](w, r)
	if err != nil {
		return err
	}
	template, ok := a.Cases[body.Template]
	if !ok {
		return badRequest("template must be a name under cases in the config")
	}
	c := template.Open(user)
	if err := a.Store.Write(r.Context(), func(tx *store.Tx) error { return tx.SaveCase(c) }); err != nil {
		return err
	}
	return a.respondCase(w, r, http.StatusCreated, c.ID)
}

func (a api) closeCase(w http.ResponseWriter, r *http.Request) error {
	if err := a.Store.Write(r.Context(), func(tx *store.Tx) error { return tx.CloseCase(r.PathValue("id")) }); err != nil {
		return naming("case", err)
	}
	return a.getCase(w, r)
}

func (a api) getFile(w http.ResponseWriter, r *http.Request) error {
	file, err := a.Store.Read(r.Context()).File(r.PathValue("fileId"))
	return download(w, file, naming("file", err))
}
