// Package access decides who may use the console: operators, their passwords, their
// one-time links and their sessions.
package access

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"parley/chat"
	"parley/store"
)

// How long each kind of pass lasts.
const (
	SessionLife    = 14 * 24 * time.Hour
	linkLife       = time.Hour
	invitationLife = 72 * time.Hour
)

// So many attempts may fail in a period for one name, and from one address.
const (
	nameAttempts    = 8
	addressAttempts = 40
	attemptPeriod   = 15 * time.Minute
	attemptMeter    = "failed sign-ins"
)

// Refusal is a sentence for whoever asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// The ways in which signing in fails.
const (
	ErrWrong   Refusal = "The name or the password is wrong."
	ErrTooMany Refusal = `Too many attempts have failed. Wait 15 minutes, or get a link with "parley console".`
	ErrSpent   Refusal = `This link has been used, or has expired. "parley console" prints another.`
)

// Door checks operators in and out.
type Door struct{ Store *store.Store }

// Author returns the id under which an operator's decisions are recorded.
func Author(o store.Operator) chat.ID { return chat.ID("console:" + o.Name) }

// Link returns the console's path for a new store.LinkPass or store.InvitationPass.
func (d Door) Link(ctx context.Context, kind store.PassKind, name string) (path string, err error) {
	life := linkLife
	if kind == store.InvitationPass {
		life = invitationLife
	}
	secret := rand.Text()
	return "/" + string(kind) + "/" + secret, d.Store.Write(ctx, func(tx *store.Tx) error {
		if _, err := tx.Operator(fold(name)); err != nil {
			return err
		}
		return tx.AddPass(kind, secret, fold(name), time.Now().Add(life))
	})
}

// Holder returns the operator behind a pass, or store.ErrNotFound.
func (d Door) Holder(ctx context.Context, kind store.PassKind, secret string) (store.Operator, error) {
	return d.Store.Read(ctx).PassHolder(kind, secret)
}

func startSession(tx *store.Tx, name string) (session string, err error) {
	session = rand.Text()
	return session, tx.AddPass(store.SessionPass, session, name, time.Now().Add(SessionLife))
}

func spend(tx *store.Tx, kind store.PassKind, secret string) (store.Operator, error) {
	o, err := tx.PassHolder(kind, secret)
	if err == nil {
		err = tx.DeletePass(secret)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = ErrSpent
	}
	return o, err
}

// Follow trades a link for a session.
func (d Door) Follow(ctx context.Context, secret string) (session string, err error) {
	err = d.Store.Write(ctx, func(tx *store.Tx) error {
		o, err := spend(tx, store.LinkPass, secret)
		if err == nil {
			session, err = startSession(tx, o.Name)
		}
		return err
	})
	return session, err
}

// SetPassword trades an invitation or a session for a new session, and ends the
// operator's other sessions and links.
func (d Door) SetPassword(ctx context.Context, kind store.PassKind, secret, password string) (session string, err error) {
	if _, err := d.Holder(ctx, kind, secret); err != nil {
		return "", ErrSpent // before the hash, whose cost strangers must not be able to cause
	}
	hash, err := hashPassword(password)
	if err != nil {
		return "", err
	}
	err = d.Store.Write(ctx, func(tx *store.Tx) error {
		o, err := spend(tx, kind, secret)
		if o.Password = hash; err != nil {
			return err
		}
		if err := errors.Join(tx.SaveOperator(o), tx.DeletePasses(o.Name)); err != nil {
			return err
		}
		session, err = startSession(tx, o.Name)
		return err
	})
	return session, err
}

// SignIn returns a session for the right password, from the client at an address.
func (d Door) SignIn(ctx context.Context, name, password, address string) (session string, err error) {
	if err := d.Verify(ctx, name, password, address); err != nil {
		return "", err
	}
	err = d.Store.Write(ctx, func(tx *store.Tx) (err error) {
		session, err = startSession(tx, fold(name))
		return err
	})
	return session, err
}

// Verify checks a password. The attempt counts as failed until it has succeeded, so
// that many at once gain nothing.
func (d Door) Verify(ctx context.Context, name, password, address string) error {
	name = chat.Clip(fold(name), 2*maxName)
	subjects := []string{"address " + address, "operator " + name}
	err := d.Store.Write(ctx, func(tx *store.Tx) error {
		for i, limit := range []int{addressAttempts, nameAttempts} {
			if n, err := tx.Count(subjects[i], attemptMeter, attemptPeriod); err != nil {
				return err
			} else if n > limit {
				return ErrTooMany
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	o, err := d.Store.Read(ctx).Operator(name)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	if !matches(o.Password, password) {
		return ErrWrong
	}
	return d.Store.Write(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.Uncount(subjects[0], attemptMeter), tx.Uncount(subjects[1], attemptMeter))
	})
}

// SignOut ends a session.
func (d Door) SignOut(ctx context.Context, session string) error {
	return d.Store.Write(ctx, func(tx *store.Tx) error { return tx.DeletePass(session) })
}
