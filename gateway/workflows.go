package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"parley/agent"
	"parley/chat"
	"parley/store"
	"parley/workflow"
)

// runWorkflow is runAgent for a workflow, whose steps have made their own replies.
func (t *turn) runWorkflow(ctx context.Context) (ending, agent.Draft, error) {
	draft, err := t.answer(ctx, func(ctx context.Context, first agent.Turn) (agent.Draft, error) {
		t.course = t.newRun(t.workflow, host{turn: t, first: &first}, t.key(), t.trigger())
		if t.course.Trigger.Message != nil {
			t.course.Conversation = t.conversation()
		}
		err := t.course.Execute(ctx)
		t.shares = append(t.shares, t.course.Shares...)
		return agent.Draft{Log: t.course.Log, Spend: t.course.Spend}, err
	})
	if errors.Is(err, workflow.ErrHalted) {
		t.halt()
	}
	if err != nil {
		return ending{}, draft, err
	}
	if t.course.Conversation != nil {
		return t.judge(t.course.State), draft, nil
	}
	output, err := t.course.Output()
	if err != nil {
		return t.failure(err), draft, nil
	}
	return ending{outcome: chat.Answered, output: output}, draft, nil
}

// judge says what a finished run has made of its message.
func (t *turn) judge(run workflow.State) (end ending) {
	switch {
	case !run.Replied && (run.Failure != "" || run.Owed):
		end = ending{outcome: chat.Failed, reason: "no reply could be written", forStaff: true}
		if run.Owed {
			end.reply.Text = failureText
		}
	case run.Answer == "":
		end = ending{outcome: chat.Held, reason: "no step answered it", forStaff: true}
	case t.last().Kind == store.KindDecision:
		end = ending{outcome: chat.Event, reason: "the decision on proposal " + t.last().Proposal}
	default:
		outcomes := map[workflow.Answer]chat.Outcome{workflow.Sent: chat.Answered, workflow.Drafted: chat.Proposed, workflow.NotNeeded: chat.NotNeeded}
		end = ending{outcome: outcomes[run.Answer]}
	}
	if run.Failure != "" {
		end.reason, end.forStaff = run.Failure, true
	}
	return end
}

func (t *turn) newRun(w *workflow.Workflow, h host, key string, trigger workflow.Trigger) *workflow.Run {
	return &workflow.Run{
		Library: &t.g.opts.Library, Workflow: w, Host: h, Key: key, TurnID: t.claim.TurnID(), Trigger: trigger, Trial: t.trial, Redact: t.g.opts.Redact,
	}
}

func (t *turn) trigger() workflow.Trigger {
	entry := t.last()
	trigger := workflow.Trigger{Input: []byte("{}"), Time: entry.Received.In(t.g.zone).Truncate(time.Second)}
	if t.run != nil && !t.workflow.Answers {
		if t.run.Input != nil {
			trigger.Input = t.run.Input
		}
		return trigger
	}
	m := entry.Message
	trigger.Message = &workflow.Message{
		Text: t.said(), Subject: m.Subject, Sender: m.Sender, SenderName: m.SenderName, Verified: m.Trust == chat.Verified,
		Channel: entry.Channel, ThreadID: t.claim.ThreadID, Attachments: []string{},
	}
	for _, entry := range t.claim.Entries {
		for _, file := range entry.Message.Attachments {
			trigger.Message.Attachments = append(trigger.Message.Attachments, agent.FileName(file))
		}
	}
	return trigger
}

// said returns the words of the turn's messages. A mail with only a subject says that.
func (t *turn) said() string {
	texts := make([]string, len(t.claim.Entries))
	for i, entry := range t.claim.Entries {
		texts[i] = cmp.Or(entry.Message.Text, entry.Message.Subject)
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

func (t *turn) conversation() *workflow.Conversation {
	m := t.last().Message
	return &workflow.Conversation{ThreadID: t.claim.ThreadID, Sender: m.Sender, Trust: m.Trust, Audience: t.readers, Began: t.claim.Entries[0].Received}
}

// host is a turn as a workflow.Host.
type host struct {
	*turn
	// first is the request that was gathered for the turn's own agent before the first step.
	first *agent.Turn
	// call is set for a workflow that runs as a tool, and depth counts the calls that led to it.
	call  *agent.Turn
	depth int
}

func (h host) Turn(ctx context.Context, a *agent.Agent, sight workflow.Sight) (agent.Turn, error) {
	if err := h.checkGuest(ctx, a); err != nil {
		return agent.Turn{}, err
	}
	if h.call != nil {
		return *h.call, nil
	}
	req := *h.first
	switch {
	case sight == workflow.Blind:
		req.Summary, req.Earlier, req.Input, req.Steps, req.Builtins = "", nil, nil, nil, nil
		err := h.personalize(ctx, &req) // an earlier step may have set the time zone
		return req, err
	// A step changes what an agent is told only by acting, or by opening a case.
	case h.recorded || len(h.g.opts.Cases) > 0 || a.History != h.agent.History:
		return h.request(ctx, a)
	}
	req.Builtins = slices.Clone(req.Builtins)
	return req, nil
}

func (h host) Proposer(origin store.ProposalBody) agent.Proposer { return h.proposer(origin) }

func (h host) Read(ctx context.Context) store.Reader { return h.g.db.Read(ctx) }

func (h host) Commit(ctx context.Context, acts bool, work func(*store.Tx, workflow.Outbox) error) error {
	return h.advance(ctx, acts, func(c *change) error {
		h.checkpointed = true
		return work(c.Tx, outbox{h.turn, c})
	})
}

// Halted lets a workflow that runs as a tool finish, like any tool.
func (h host) Halted() bool { return h.call == nil && h.isHalted() }

// outbox is a turn's transaction as a workflow.Outbox.
type outbox struct {
	t *turn
	c *change
}

// mayAnswer also outdates the drafts that were written before an action was decided.
func (o outbox) mayAnswer() error {
	if entry := o.t.last(); entry.Kind == store.KindDecision {
		if err := o.c.OutdateDrafts(entry.ThreadID, entry.Message.Sender, "an action was decided since"); err != nil {
			return err
		}
	}
	if o.t.trial != nil {
		return nil // its thread does not exist
	}
	thread, err := o.c.Thread(o.t.claim.ThreadID)
	if err == nil && !thread.Paused.IsZero() {
		return workflow.ErrHalted
	}
	return err
}

func (o outbox) Reply(draft agent.Draft) error {
	if err := o.mayAnswer(); err != nil || o.t.trial != nil {
		return err
	}
	end := ending{reply: draft}
	if err := o.c.AddMessages(o.t.claim.ThreadID, o.t.claim.TurnID(), o.t.replyMessage(end)); err != nil {
		return err
	}
	return o.t.reply(o.c, end, "")
}

func (o outbox) Propose(key string, draft store.ProposalBody) (id string, err error) {
	if err := o.mayAnswer(); err != nil {
		return "", err
	}
	return o.t.propose(o.c, store.ProposedReply, key, draft)
}

func (o outbox) Send(channel string, to chat.ID, subject, text string) (refusal string, err error) {
	_, err = o.c.sendTo(SendRequest{Channel: channel, To: to, Subject: subject, Text: text}, "")
	if errors.Is(err, ErrInvalid) || errors.Is(err, ErrRefused) {
		return fmt.Sprintf("nothing was sent to %q: %v", chat.Clip(string(to), maxIDBytes), err), nil
	}
	return "", err
}

func (o outbox) TellStaff(text string) error {
	return o.c.tellStaff(note{about: o.t.last().Message.Sender, text: text})
}
