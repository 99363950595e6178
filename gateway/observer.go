package gateway

import (
	"time"

	"parley/chat"
	"parley/store"
	"parley/workflow"
)

// Observer is told of what has been committed. Its methods are called concurrently,
// and must not block.
type Observer interface {
	Ended(Report)
	// Sent is told of a send that is done, whether or not it has arrived.
	Sent(store.Send)
}

// Report says how some entries of the inbox have ended, together.
type Report struct {
	Kind    store.EntryKind
	Channel string
	Entries int
	Outcome chat.Outcome
	Reason  string

	// The rest is set if they had a turn. Agent is set if one ran, or a workflow did.
	ThreadID string
	TurnID   int64
	Agent    string
	// Took is the time since the first of them arrived.
	Took  time.Duration
	Spend store.Spend
	Route []workflow.Visit
	Log   []string
}

func (t *turn) report(end *ending) Report {
	first := &t.claim.Entries[0]
	r := Report{
		Kind: first.Kind, Channel: first.Channel, Entries: len(t.claim.Entries), Outcome: end.outcome, Reason: end.reason,
		ThreadID: first.ThreadID, TurnID: first.ID, Took: time.Since(first.Received), Spend: end.reply.Spend, Log: end.reply.Log,
	}
	if !end.began.IsZero() {
		r.Agent = t.agent.Name
	}
	if t.course != nil {
		r.Route = t.course.Route
	}
	return r
}
