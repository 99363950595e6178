package api

import (
	"cmp"
	"net/http"
	"time"

	"parley/store"
)

// Operators lists those who can sign in to the console.
type Operators struct {
	Operators []Operator `json:"operators"`
}

// Operator is one of them. A request to save one needs only Role.
type Operator struct {
	Name        string     `json:"name,omitempty"`
	Role        store.Role `json:"role"`
	HasPassword bool       `json:"hasPassword,omitempty"`
	CreatedAt   time.Time  `json:"createdAt,omitzero"`
}

// SignIn asks for a one-time link. With no Operator it is for the first admin.
type SignIn struct {
	Operator string `json:"operator,omitempty"`
}

// SignInLink signs an operator in to the console, once. Path follows the server's address.
type SignInLink struct {
	Operator string `json:"operator"`
	Path     string `json:"path"`
}

func (a api) listOperators(w http.ResponseWriter, r *http.Request) error {
	stored, err := a.Store.Read(r.Context()).Operators()
	operators := describeAll(&err, stored, func(o store.Operator) (Operator, error) {
		return Operator{o.Name, o.Role, o.Password != "", o.Created}, nil
	})
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Operators{operators})
}

func (a api) saveOperator(w http.ResponseWriter, r *http.Request) error {
	o, err := decode[Operator](w, r)
	if err == nil {
		_, _, err = a.Access.Admin(r.Context())
	}
	if err == nil {
		err = a.Access.Save(r.Context(), r.PathValue("name"), o.Role)
	}
	if err != nil {
		return err
	}
	return a.listOperators(w, r)
}

func (a api) removeOperator(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, naming("operator", a.Access.Remove(r.Context(), r.PathValue("name"))))
}

func (a api) signInLink(w http.ResponseWriter, r *http.Request) error {
	request, err := decode[SignIn](w, r)
	if err != nil {
		return err
	}
	first, _, err := a.Access.Admin(r.Context())
	if err != nil {
		return err
	}
	link := SignInLink{Operator: cmp.Or(request.Operator, first)}
	if link.Path, err = a.Access.Link(r.Context(), store.LinkPass, link.Operator); err != nil {
		return naming("operator", err)
	}
	return respond(w, http.StatusCreated, link)
}
