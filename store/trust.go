package store

import (
	"time"

	"parley/chat"
)

// Standing is an agent's record on a topic, and whether it may send by itself there.
type Standing struct {
	Agent, Topic                string
	Unchanged, Edited, Rejected int
	// GrantedBy is empty if there is no grant.
	GrantedBy chat.ID
	Granted   time.Time
}

const standingColumns = `agent, topic, unchanged, edited, rejected, granted_by, granted_at`

func standingFields(s *Standing) []any {
	return []any{&s.Agent, &s.Topic, &s.Unchanged, &s.Edited, &s.Rejected, &s.GrantedBy, timeColumn{&s.Granted}}
}

// Standing returns an agent's standing on a topic, which may be all zeros.
func (r Reader) Standing(agent, topic string) (Standing, error) {
	s, err := orZero(one(r, standingFields, `SELECT `+standingColumns+` FROM trust WHERE agent = $1 AND topic = $2`, agent, topic))
	s.Agent, s.Topic = agent, topic
	return s, err
}

// Standings returns all that have a record or have had a grant.
func (r Reader) Standings() ([]Standing, error) {
	return list(r, standingFields, `SELECT `+standingColumns+` FROM trust ORDER BY agent, topic`)
}

// CountDecision adds a person's decision on a draft to the record.
func (tx *Tx) CountDecision(agent, topic string, state ProposalState) error {
	return tx.do(`INSERT INTO trust (agent, topic, unchanged, edited, rejected) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent, topic) DO UPDATE SET unchanged = trust.unchanged + excluded.unchanged,
			edited = trust.edited + excluded.edited, rejected = trust.rejected + excluded.rejected`,
		agent, topic, state == Approved, state == Edited, state == Rejected)
}

// Grant lets an agent send by itself on a topic. With an empty by it takes that back.
func (tx *Tx) Grant(agent, topic string, by chat.ID) error {
	var at time.Time
	if by != "" {
		at = time.Now()
	}
	return tx.do(`INSERT INTO trust (agent, topic, granted_by, granted_at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (agent, topic) DO UPDATE SET granted_by = excluded.granted_by, granted_at = excluded.granted_at`,
		agent, topic, string(by), at)
}

// DeleteStandings removes an agent's grants and its record.
func (tx *Tx) DeleteStandings(agent string) error {
	return tx.do(`DELETE FROM trust WHERE agent = $1`, agent)
}
