package console

import (
	"cmp"
	"errors"
	"strings"

	"parley/store"
)

// invitation is a link for an admin to pass on.
type invitation struct{ Operator, URL string }

func (v *visit) operatorsPage() error {
	operators, err := v.db.Operators()
	if err != nil {
		return err
	}
	return v.render("operators", "Operators", struct {
		Operators  []store.Operator
		Invitation *invitation
	}{operators, v.found.invitation})
}

func (v *visit) addOperator() (string, error) {
	if _, err := v.db.Operator(strings.ToLower(v.field("name"))); !errors.Is(err, store.ErrNotFound) {
		return "", cmp.Or(err, invalid(errors.New("there is already an operator of that name")))
	}
	if _, err := v.setRole(); err != nil {
		return "", err
	}
	return v.invite()
}

func (v *visit) setRole() (string, error) {
	return "The role is changed.", v.node.Access.Save(v.ctx, v.field("name"), store.Role(v.field("role")))
}

func (v *visit) invite() (string, error) {
	path, err := v.node.Access.Link(v.ctx, store.InvitationPass, v.field("name"))
	if v.staying = true; err == nil {
		v.found.invitation = &invitation{v.field("name"), cmp.Or(v.r.Header.Get("Origin"), v.node.Setup.PublicURL) + path}
	}
	return "", err
}

func (v *visit) removeOperator() (string, error) {
	return "The operator is removed.", v.node.Access.Remove(v.ctx, v.field("name"))
}
