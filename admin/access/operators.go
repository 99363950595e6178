package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"parley/store"
)

const (
	// FirstAdmin is the operator whom the first link signs in.
	FirstAdmin = "admin"
	maxName    = 64
)

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func isAdmin(o store.Operator) bool { return o.Role == store.Admin }

// Save adds an operator, or changes their role.
func (d Door) Save(ctx context.Context, name string, role store.Role) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@", r)
	}
	if name = fold(name); strings.Trim(name, ".") == "" || len(name) > maxName || strings.ContainsFunc(name, odd) {
		return Refusal("A name has up to 64 letters, digits and . _ - @, and no spaces.")
	}
	if role != store.Admin && role != store.Reviewer {
		return Refusal("The role must be admin or reviewer.")
	}
	return d.keepingAnAdmin(ctx, func(tx *store.Tx) error {
		o, err := tx.Operator(name)
		if o.Name, o.Role = name, role; err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		return tx.SaveOperator(o)
	})
}

// Remove signs an operator out for good. Their decisions keep their name.
func (d Door) Remove(ctx context.Context, name string) error {
	return d.keepingAnAdmin(ctx, func(tx *store.Tx) error {
		if _, err := tx.Operator(fold(name)); err != nil {
			return err
		}
		return tx.DeleteOperator(fold(name))
	})
}

func (d Door) keepingAnAdmin(ctx context.Context, change func(*store.Tx) error) error {
	return d.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("operators"); err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		all, err := tx.Operators()
		if err == nil && !slices.ContainsFunc(all, isAdmin) {
			return Refusal("There must be at least one admin.")
		}
		return err
	})
}

// Admin returns the name of an admin, whom it adds if there is none, and whether any
// admin has a password.
func (d Door) Admin(ctx context.Context) (name string, hasPassword bool, err error) {
	all, err := d.Store.Read(ctx).Operators()
	admins := slices.DeleteFunc(all, func(o store.Operator) bool { return !isAdmin(o) })
	switch {
	case err != nil:
		return "", false, err
	case len(admins) == 0:
		return FirstAdmin, false, d.Save(ctx, FirstAdmin, store.Admin)
	}
	first := slices.MinFunc(admins, func(a, b store.Operator) int { return a.Created.Compare(b.Created) })
	return first.Name, slices.ContainsFunc(admins, func(o store.Operator) bool { return o.Password != "" }), nil
}
