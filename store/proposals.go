package store

import (
	"encoding/json"
	"time"

	"parley/chat"
)

// ProposalKind says what a proposal asks a person to allow.
type ProposalKind string

// The kinds.
const (
	ProposedReply  ProposalKind = "reply"
	ProposedAction ProposalKind = "action"
)

// ProposalState is what has become of a proposal.
type ProposalState string

// The states. Only an Undecided proposal ever changes.
const (
	Undecided ProposalState = "pending"
	Approved  ProposalState = "approved"
	Edited    ProposalState = "edited" // approved with changes
	Rejected  ProposalState = "rejected"
	Stale     ProposalState = "stale"
	Expired   ProposalState = "expired"
)

// Allows reports whether what was proposed is to happen.
func (s ProposalState) Allows() bool { return s == Approved || s == Edited }

// Proposal is a reply or a tool call that waits for a person.
type Proposal struct {
	ID       string
	Kind     ProposalKind
	ThreadID string
	TurnID   int64
	// Person is whose message led to it.
	Person           chat.ID
	Created, Expires time.Time
	Decision
	ProposalBody
}

// Decision ends a proposal.
type Decision struct {
	State   ProposalState
	Decided time.Time
	// By is empty unless a person decided.
	By   chat.ID
	Note string
	// Edited replaces a reply's text or an action's arguments.
	Edited string
}

// ProposalBody is the part of a Proposal that no query looks into.
type ProposalBody struct {
	// Agent, Workflow and Topic say where it comes from.
	Agent    string `json:"agent,omitempty"`
	Workflow string `json:"workflow,omitempty"`
	Topic    string `json:"topic,omitempty"`
	// Confidence is that in the Topic, if an agent chose it.
	Confidence *int `json:"confidence,omitempty"`
	// Channel and Message are those of the entry that led to it.
	Channel string       `json:"channel"`
	Message chat.Inbound `json:"message"`

	// Text, Files and HeldBack are those of a reply.
	Text     string            `json:"text,omitempty"`
	Files    []chat.Attachment `json:"files,omitempty"`
	HeldBack string            `json:"heldBack,omitempty"`

	Action Action `json:"action,omitzero"`
	// Send is how the reply that follows an action is to go out.
	Send string `json:"send,omitempty"`
}

// Action is a tool call that has not been made.
type Action struct {
	// Agent is the one that has the tool, and Set the tool's name in the config.
	Agent     string          `json:"agent,omitempty"`
	Set       string          `json:"set"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	// User is whom the call would act for.
	User chat.ID `json:"user,omitempty"`
}

const proposalColumns = `id, kind, thread_id, turn_id, person, created_at, expires_at, state, body, decided_at, decided_by, note, edited`

func proposalFields(p *Proposal) []any {
	return []any{&p.ID, &p.Kind, &p.ThreadID, &p.TurnID, &p.Person, timeColumn{&p.Created}, timeColumn{&p.Expires}, &p.State,
		fromJSON(&p.ProposalBody), timeColumn{&p.Decided}, &p.By, &p.Note, &p.Edited}
}

// AddProposal stores an undecided proposal.
func (tx *Tx) AddProposal(p Proposal) error {
	body, err := toJSON(p.ProposalBody)
	if err != nil {
		return err
	}
	return tx.do(`INSERT INTO proposals (`+proposalColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, 'pending', $8, 0, '', '', '')`,
		p.ID, string(p.Kind), p.ThreadID, p.TurnID, string(p.Person), time.Now(), p.Expires, body)
}

// Proposal returns the proposal with the given id.
func (r Reader) Proposal(id string) (Proposal, error) {
	return one(r, proposalFields, `SELECT `+proposalColumns+` FROM proposals WHERE id = $1`, id)
}

// PendingProposals returns the undecided proposals, soonest to expire first.
func (r Reader) PendingProposals(limit int) ([]Proposal, error) {
	return list(r, proposalFields, `SELECT `+proposalColumns+` FROM proposals WHERE state = 'pending' ORDER BY expires_at LIMIT $1`, limit)
}

// CountPending returns how many proposals are undecided, up to limit.
func (r Reader) CountPending(limit int) (int, error) {
	return one(r, single[int], `SELECT count(*) FROM (SELECT 1 FROM proposals WHERE state = 'pending' LIMIT $1) AS few`, limit)
}

// Proposals returns the newest proposals in any state.
func (r Reader) Proposals(limit int) ([]Proposal, error) {
	return list(r, proposalFields, `SELECT `+proposalColumns+` FROM proposals ORDER BY created_at DESC LIMIT $1`, limit)
}

// PendingIn returns a thread's undecided proposals, oldest first.
func (r Reader) PendingIn(threadID string) ([]Proposal, error) {
	return list(r, proposalFields, `SELECT `+proposalColumns+` FROM proposals WHERE thread_id = $1 AND state = 'pending' ORDER BY created_at`, threadID)
}

// ActionsIn returns the calls that have been proposed in a thread, whatever became of them.
func (r Reader) ActionsIn(threadID string) (actions []Action, err error) {
	err = each(r, proposalFields, func(p *Proposal) { actions = append(actions, p.Action) },
		`SELECT `+proposalColumns+` FROM proposals WHERE thread_id = $1 AND kind = 'action'`, threadID)
	return actions, err
}

// ProposalsFor returns the proposals that a person's messages led to, oldest first.
func (r Reader) ProposalsFor(person chat.ID) ([]Proposal, error) {
	return list(r, proposalFields, `SELECT `+proposalColumns+` FROM proposals WHERE person = $1 ORDER BY created_at`, string(person))
}

// DraftOf returns the first reply that a turn proposed.
func (r Reader) DraftOf(threadID string, turnID int64) (Proposal, error) {
	return one(r, proposalFields, `SELECT `+proposalColumns+` FROM proposals
		WHERE thread_id = $1 AND turn_id = $2 AND kind = 'reply' ORDER BY created_at LIMIT 1`, threadID, turnID)
}

// OutdatedSince reports whether a reply to a person has gone stale in a thread since a time.
func (r Reader) OutdatedSince(threadID string, person chat.ID, since time.Time) (bool, error) {
	n, err := one(r, single[int], `SELECT count(*) FROM proposals WHERE thread_id = $1 AND person = $2 AND state = 'stale' AND decided_at >= $3`,
		threadID, string(person), since)
	return n > 0, err
}

// Decide ends a proposal, and fails with ErrStale if it has ended already.
func (tx *Tx) Decide(p Proposal, d Decision) error {
	if err := tx.LockThread(p.ThreadID); err != nil {
		return err
	}
	return tx.change(ErrStale, `UPDATE proposals SET state = $2, decided_at = $3, decided_by = $4, note = $5, edited = $6
		WHERE id = $1 AND state = 'pending'`, p.ID, string(d.State), time.Now(), string(d.By), d.Note, d.Edited)
}

// OutdateDrafts makes a thread's undecided replies stale: those to person or, with
// no person, all.
func (tx *Tx) OutdateDrafts(threadID string, person chat.ID, note string) error {
	if err := tx.LockThread(threadID); err != nil {
		return err
	}
	return tx.do(`UPDATE proposals SET state = 'stale', decided_at = $3, note = $4
		WHERE thread_id = $1 AND state = 'pending' AND kind = 'reply' AND ($2 = '' OR person = $2)`, threadID, string(person), time.Now(), note)
}
