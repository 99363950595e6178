package store

import "time"

// Role says what an operator may do in the console.
type Role string

// The roles. A reviewer deals with conversations, and an admin with everything.
const (
	Admin    Role = "admin"
	Reviewer Role = "reviewer"
)

// Operator is someone who can sign in to the console.
type Operator struct {
	Name string
	Role Role
	// Password is a hash, or empty while they have none.
	Password string
	Created  time.Time
}

const operatorColumns = `name, role, password, created_at`

func operatorFields(o *Operator) []any {
	return []any{&o.Name, &o.Role, &o.Password, timeColumn{&o.Created}}
}

// Operators returns all of them, in order of name.
func (r Reader) Operators() ([]Operator, error) {
	return list(r, operatorFields, `SELECT `+operatorColumns+` FROM operators ORDER BY name`)
}

// Operator returns the one with that name.
func (r Reader) Operator(name string) (Operator, error) {
	return one(r, operatorFields, `SELECT `+operatorColumns+` FROM operators WHERE name = $1`, name)
}

// SaveOperator adds an operator, or replaces their role and password.
func (tx *Tx) SaveOperator(o Operator) error {
	return tx.do(`INSERT INTO operators (`+operatorColumns+`) VALUES ($1, $2, $3, $4)
		ON CONFLICT (name) DO UPDATE SET role = excluded.role, password = excluded.password`, o.Name, string(o.Role), o.Password, time.Now())
}

// DeleteOperator removes an operator with their passes.
func (tx *Tx) DeleteOperator(name string) error {
	return tx.doAll([]string{`DELETE FROM passes WHERE operator = $1`, `DELETE FROM operators WHERE name = $1`}, name)
}

// PassKind says what the secret of a pass is good for.
type PassKind string

// The kinds. A link signs in, and an invitation lets a password be chosen.
const (
	SessionPass    PassKind = "session"
	LinkPass       PassKind = "link"
	InvitationPass PassKind = "invitation"
)

// AddPass has a secret stand for an operator until it expires.
func (tx *Tx) AddPass(kind PassKind, secret, operator string, expires time.Time) error {
	return tx.do(`INSERT INTO passes (digest, kind, operator, expires_at) VALUES ($1, $2, $3, $4)`, digest(secret), string(kind), operator, expires)
}

// PassHolder returns the operator for whom a secret stands.
func (r Reader) PassHolder(kind PassKind, secret string) (Operator, error) {
	return one(r, operatorFields, `SELECT `+operatorColumns+` FROM passes JOIN operators ON name = operator
		WHERE digest = $1 AND kind = $2 AND expires_at > $3`, digest(secret), string(kind), time.Now())
}

// DeletePass fails with ErrNotFound if the pass has been deleted already.
func (tx *Tx) DeletePass(secret string) error {
	return tx.change(ErrNotFound, `DELETE FROM passes WHERE digest = $1`, digest(secret))
}

// DeletePasses ends all of an operator's sessions and links.
func (tx *Tx) DeletePasses(operator string) error {
	return tx.do(`DELETE FROM passes WHERE operator = $1`, operator)
}
