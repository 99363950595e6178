package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"parley/agent/model"
	"parley/agent/tools"
	"parley/chat"
	"parley/store"
)

const (
	withStaff   = "staff have the thread"
	handOffName = "hand_off"
)

// Intervention is something that a member of staff does in a thread.
type Intervention struct {
	Act Act
	// Thread is an id or a token.
	Thread string
	// Text is what Say says.
	Text string
	By   chat.ID
}

// Act is a kind of Intervention.
type Act string

const (
	// TakeOver pauses the agent, and withdraws what it has not sent yet.
	TakeOver Act = "takeover"
	// Say takes over too, and writes to the thread's person on the channel that they last used.
	Say Act = "say"
	// HandBack lets the agent answer whatever comes next.
	HandBack Act = "handback"
)

// Intervene carries an Intervention out, and returns the id of its thread.
func (g *Gateway) Intervene(ctx context.Context, in Intervention) (threadID string, err error) {
	err = g.commit(ctx, func(c *change) (err error) {
		threadID, err = c.intervene(in)
		return err
	})
	return threadID, err
}

// intervene has changed nothing if it refuses.
func (c *change) intervene(in Intervention) (threadID string, err error) {
	thread, err := c.Thread(in.Thread)
	if err != nil {
		return "", err
	}
	last, err := c.LastMessage(thread.ID)
	ch, ok := c.g.channels[last.Channel]
	if errors.Is(err, store.ErrNotFound) || (err == nil && !ok) {
		return "", fmt.Errorf("%w: nobody has written in thread %s on a channel", ErrInvalid, thread.ID)
	} else if err != nil {
		return "", err
	}
	entry := store.Entry{Kind: store.KindHandBack, Channel: ch.Name, ThreadID: thread.ID}
	entry.Message, entry.By = addressOf(last.Message), in.By
	entry.Message.Key = "staff " + rand.Text()
	switch in.Act {
	case TakeOver:
		return thread.ID, c.takeOver(thread.ID)
	case HandBack:
		return thread.ID, c.enter(entry)
	}
	if entry.Kind, entry.Message.Text = store.KindStaff, strings.TrimSpace(in.Text); entry.Message.Text == "" || len(in.Text) > maxTextBytes {
		return "", fmt.Errorf("%w: text must have 1 to %d bytes", ErrInvalid, maxTextBytes)
	}
	if reason, _, err := ch.consent(c.Reader, store.SendFromStaff, entry.Message.Reply); err != nil || reason != "" {
		return "", cmp.Or(err, ErrRefused)
	}
	return thread.ID, errors.Join(c.takeOver(thread.ID), c.OutdateDrafts(thread.ID, "", "a colleague answered"), c.SetWaiting(thread.ID, ""), c.enter(entry))
}

// takeOver does not go through the inbox, since it must reach a turn that is under way.
func (c *change) takeOver(threadID string) error {
	c.after = append(c.after, func() { c.g.turns.Wake(threadID) }, c.g.recheckSends)
	return errors.Join(c.Pause(threadID), c.WithdrawReplies(threadID))
}

func (t *turn) isHalted() bool { return t.halted != nil && t.halted.Err() != nil }

// held is the ending of a turn in a thread that staff have.
func (t *turn) held() *ending {
	if t.last().Kind == store.KindDecision {
		return &ending{outcome: chat.Event, reason: "no reply followed the decision, since " + withStaff}
	}
	return &ending{outcome: chat.Held, reason: withStaff, forStaff: true}
}

// handOffTool takes effect when the turn ends, so that the agent can say so first.
func (t *turn) handOffTool() tools.Tool {
	spec := model.Tool{
		Name:        handOffName,
		Description: "Pass this conversation to a human colleague, if the person asks for one or you cannot help. You then stay silent, so tell them.",
		Parameters:  json.RawMessage(`{"type":"object","properties":{"reason":{"type":"string"}}}`),
	}
	return tools.Tool{Tool: spec, Resumable: true, Run: func(ctx context.Context, call tools.Call) (tools.Result, error) {
		var args struct{ Reason string }
		_ = json.Unmarshal(call.Arguments, &args) // it works without a reason
		reason := cmp.Or(chat.Clip(strings.TrimSpace(args.Reason), 500), "no reason was given")
		err := t.advance(ctx, true, func(c *change) error {
			t.handOff, t.checkpointed = reason, true
			return c.SaveCheckpoint(t.claim.TurnID(), handOffName, reason)
		})
		return tools.Result{Text: "A colleague will take over after your reply."}, err
	}}
}

// callStaff tells them of a thread that the turn leaves to them.
func (t *turn) callStaff(c *change, end *ending) error {
	if !end.forStaff && t.handOff == "" {
		return nil
	}
	why := end.reason
	if t.handOff != "" {
		why = "the agent handed it off: " + t.handOff
		if err := c.Pause(t.claim.ThreadID); err != nil {
			return err
		}
	}
	if err := c.SetWaiting(t.claim.ThreadID, why); err != nil || end.quiet {
		return err
	}
	return c.tellStaff(t.g.waitingNote(t.claim.ThreadID, t.gist(), why))
}
