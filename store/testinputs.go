package store

import (
	"encoding/hex"

	"parley/chat"
)

// TestInput is a message that an operator keeps for the playground.
type TestInput struct {
	ID, Agent, Channel string
	Person             chat.ID
	Text               string
}

// TestInputs returns all of them, in order of text.
func (r Reader) TestInputs() ([]TestInput, error) {
	return list(r, func(t *TestInput) []any { return []any{&t.ID, &t.Agent, &t.Channel, &t.Person, &t.Text} },
		`SELECT id, agent, channel, person, text FROM test_inputs ORDER BY text, id`)
}

// AddTestInput gives t an ID and stores it, unless one like it is there.
func (tx *Tx) AddTestInput(t TestInput) error {
	return tx.do(`INSERT INTO test_inputs (id, agent, channel, person, text) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		hex.EncodeToString(digest(t.Agent, t.Channel, string(t.Person), t.Text)), t.Agent, t.Channel, string(t.Person), t.Text)
}

// DeleteTestInput removes one, if it is there.
func (tx *Tx) DeleteTestInput(id string) error {
	return tx.do(`DELETE FROM test_inputs WHERE id = $1`, id)
}
