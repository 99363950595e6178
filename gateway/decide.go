package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"parley/agent"
	"parley/chat"
	"parley/store"
	"parley/workflow"
)

// ErrDecided reports a proposal that no longer waits for a decision.
var ErrDecided = errors.New("it can no longer be decided")

// Verdict is a person's decision on a proposal.
type Verdict struct {
	Approve bool
	// Text replaces an approved reply's text or an action's arguments, or says why one is rejected.
	Text string
	By   chat.ID
}

// Describe returns what a proposal asks for: a reply's text, or a tool and its arguments.
func Describe(p store.Proposal) string {
	if p.Kind == store.ProposedReply {
		return cmp.Or(p.Edited, p.Text)
	}
	return p.Action.Tool + " " + cmp.Or(p.Edited, string(p.Action.Arguments))
}

// Decide ends a proposal. Of several decisions on one, only the first counts.
func (g *Gateway) Decide(ctx context.Context, id string, v Verdict) (p store.Proposal, err error) {
	err = g.commit(ctx, func(c *change) (err error) {
		p, err = c.decide(id, v)
		return err
	})
	return p, err
}

// decide has changed nothing if it refuses.
func (c *change) decide(id string, v Verdict) (store.Proposal, error) {
	p, err := c.Proposal(strings.ToUpper(id))
	if err != nil {
		return p, err
	}
	// It is read again once no other decision can be under way.
	if err = c.LockThread(p.ThreadID); err == nil {
		p, err = c.Proposal(p.ID)
	}
	switch {
	case err != nil:
		return p, err
	case p.State != store.Undecided:
		return p, fmt.Errorf("proposal %s is %s, so %w", p.ID, standing(p.Decision), ErrDecided)
	case time.Now().After(p.Expires):
		return p, fmt.Errorf("proposal %s has expired, so %w", p.ID, ErrDecided)
	}
	if p.Decision, err = v.decision(p); err != nil {
		return p, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if p.Kind == store.ProposedReply {
		if err := c.CountDecision(p.Agent, p.Topic, p.State); err != nil {
			return p, err
		}
	}
	return p, c.conclude(p)
}

func standing(d store.Decision) string {
	if d.By != "" {
		return fmt.Sprintf("%s by %s", d.State, d.By)
	}
	return fmt.Sprintf("%s (%s)", d.State, d.Note)
}

func (v Verdict) decision(p store.Proposal) (store.Decision, error) {
	d, text := store.Decision{State: store.Approved, By: v.By, Decided: time.Now().UTC()}, strings.TrimSpace(v.Text)
	switch {
	case len(text) > maxTextBytes:
		return d, fmt.Errorf("text must have at most %d bytes", maxTextBytes)
	case !v.Approve:
		d.State, d.Note = store.Rejected, text
	case text == "" || text == Describe(p) || text == string(p.Action.Arguments):
	case p.Kind == store.ProposedReply:
		d.State, d.Edited = store.Edited, text
	default:
		d.State, d.Edited = store.Edited, strings.TrimPrefix(text, p.Action.Tool+" ")
		if !strings.HasPrefix(d.Edited, "{") || !json.Valid([]byte(d.Edited)) {
			return d, errors.New("an action's edited text must be its arguments, as a JSON object")
		}
	}
	return d, nil
}

// conclude stores a proposal's Decision, which then enters its thread. A message
// whose draft is not sent is left to a person.
func (c *change) conclude(p store.Proposal) error {
	if err := c.Decide(p, p.Decision); err != nil {
		return err
	}
	if p.Kind == store.ProposedReply && !p.State.Allows() {
		return c.SetWaiting(p.ThreadID, "its draft is "+string(p.State))
	}
	entry := store.Entry{Kind: store.KindDecision, Channel: p.Channel, ThreadID: p.ThreadID}
	entry.Message, entry.Proposal, entry.By = p.Message, p.ID, p.By
	entry.Message.Key = "decision " + p.ID
	return c.enter(entry)
}

// expire ends a proposal that nobody has decided.
func (c *change) expire(p store.Proposal) error {
	p.Decision = store.Decision{State: store.Expired, Note: "nobody decided in time"}
	if err := c.conclude(p); err != nil {
		return err
	}
	return c.tellStaff(note{about: p.Person, text: fmt.Sprintf("Proposal %s has expired: nothing was sent or done.\n%s", p.ID, excerpt(p.ThreadID, p.Message))})
}

// beginDecision returns the ending that sends an approved reply. For an action, it
// gives the turn the workflow that carries the decision out.
func (t *turn) beginDecision(c *change) (*ending, error) {
	p, err := c.Proposal(t.last().Proposal)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return &ending{outcome: chat.Failed, reason: "its proposal has been erased"}, nil
	case err != nil:
		return nil, err
	case p.Kind == store.ProposedReply:
		return &ending{outcome: chat.Event, reason: "proposal " + p.ID + " is " + standing(p.Decision), reply: agent.Draft{Text: Describe(p), Files: p.Files}}, nil
	}
	t.workflow, t.proposedIn = workflow.AfterDecision(p, t.channel != nil), p.TurnID
	return nil, nil
}
