package workflow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"parley/agent"
	"parley/agent/tools"
	"parley/store"
)

// The values of an agent.reply step's "send".
const (
	SendWhereGranted = "where_granted"
	SendPropose      = "propose"
	SendAlways       = "always"
)

const (
	exitDrafted   = "drafted"
	exitSent      = "sent"
	exitNotNeeded = "not_needed"
	exitFailed    = "failed"

	noReply   = "NO_REPLY"
	unclear   = "UNCLEAR:"
	replyNote = "If the message calls for no reply, such as a bare thank-you, answer only " + noReply +
		". If you cannot tell whether it does, start your reply with " + unclear
	owedNote = "Their previous message has had no answer yet, so answer that too."
)

// reply is agent.reply.
type reply struct {
	Agent       string `yaml:"agent"`
	Instruction string `yaml:"instruction"`
	Send        string `yaml:"send"`

	instruction template
}

type replyOutput struct {
	Draft        string `json:"draft"`
	ReplyNeed    string `json:"replyNeed"`
	Reason       string `json:"reason"`
	SentByItself bool   `json:"sentByItself"`
	HeldBack     string `json:"heldBack"`
	ProposalID   string `json:"proposalId"`
}

func (s *reply) check(c checker) []string {
	c.needsMessage()
	c.agent(&s.Agent)
	c.limit("instruction", s.Instruction, 2000)
	s.instruction = c.template("instruction", s.Instruction)
	s.Send = cmp.Or(s.Send, SendWhereGranted)
	c.choose("send", &s.Send, SendWhereGranted, SendPropose, SendAlways)
	return []string{exitDrafted, exitSent, exitNotNeeded, exitFailed}
}

func (s *reply) do(ctx context.Context, r *Run) (outcome, error) {
	a, err := s.writer(ctx, r)
	if err != nil {
		return outcome{}, err
	}
	// A message that outdates a draft inherits the question that the draft answered.
	talk, note := r.Conversation, replyNote
	owed, err := r.Host.Read(ctx).OutdatedSince(talk.ThreadID, talk.Sender, talk.Began)
	if err != nil {
		return outcome{}, err
	} else if owed {
		note = owedNote
	}
	draft, err := s.write(ctx, r, a, note)
	if err != nil {
		return outcome{}, err
	}
	need := "Required"
	if rest, found := cutMarker(draft.Text, unclear); found {
		need, draft.Text = "Unclear", rest
	}
	if _, found := cutMarker(draft.Text, noReply); found || draft.Text == "" {
		output := replyOutput{ReplyNeed: "NotRequired", Reason: "the message calls for no reply"}
		return outcome{exit: exitNotNeeded, output: encode(output), apply: func(e *ending) error {
			if !owed {
				e.Answer = cmp.Or(e.Answer, NotNeeded)
			}
			return nil
		}}, nil
	}
	return outcome{acts: true, apply: func(e *ending) error { return s.deliver(r, e, a.Name, draft, need) }}, nil
}

// cutMarker takes a marker off the start of a text, with any Markdown around it.
func cutMarker(text, marker string) (rest string, found bool) {
	const decoration = "*_`\"[]#: \n"
	word := strings.TrimSuffix(marker, ":")
	text = strings.TrimLeft(text, decoration)
	if len(text) < len(word) || !strings.EqualFold(text[:len(word)], word) {
		return "", false
	}
	rest = strings.TrimLeft(text[len(word):], decoration)
	// Without capitals or a colon, it is just the first word of a sentence.
	return rest, text[:len(word)] == word || strings.Contains(text[:len(text)-len(rest)], ":") || rest == ""
}

// writer returns the step's agent, or else the one that wrote the last reply.
func (s *reply) writer(ctx context.Context, r *Run) (*agent.Agent, error) {
	if s.Agent != "" {
		return r.agent(s.Agent)
	}
	thread, err := r.Host.Read(ctx).Thread(r.Conversation.ThreadID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if thread.Channel != r.Trigger.Message.Channel {
		thread.Replier = cmp.Or(thread.Replier, thread.Agent)
	}
	if a := r.Agents[thread.Replier]; a != nil {
		return a, nil
	}
	return r.agent("")
}

func (s *reply) write(ctx context.Context, r *Run, a *agent.Agent, note string) (agent.Draft, error) {
	if r.Trial != nil && r.Trial.Draft != "" {
		return agent.Draft{Text: r.Trial.Draft}, nil
	}
	instruction, err := s.instruction.text(r.scope())
	if err != nil {
		return agent.Draft{}, err
	}
	turn, err := r.turn(ctx, a, Reading, reply{Agent: a.Name, Send: s.Send})
	if err != nil {
		return agent.Draft{}, err
	}
	if !turn.HasRoom(store.Spend{}) && slices.ContainsFunc(r.Route, func(v Visit) bool { return v.Use == "agent.reply" }) {
		return agent.Draft{}, failure{errSpent}
	}
	if turn.Proposed, err = r.Host.Read(ctx).ActionsIn(r.Conversation.ThreadID); err != nil {
		return agent.Draft{}, err
	}
	turn.Notes = slices.Concat(turn.Notes, r.Notes, []string{note, instruction})
	if s.Send != SendAlways {
		// A reminder would take the agent's words to the person unread.
		turn.Builtins = slices.DeleteFunc(turn.Builtins, func(t tools.Tool) bool { return t.Name == "remind" })
	}
	draft, err := a.Run(ctx, turn)
	r.charge(a, draft)
	return draft, err
}

// deliver sends a draft or proposes it.
func (s *reply) deliver(r *Run, e *ending, agentName string, draft agent.Draft, need string) (err error) {
	output := replyOutput{Draft: draft.Text, ReplyNeed: need}
	switch s.Send {
	case SendPropose:
		output.HeldBack = "this route always proposes"
	case SendWhereGranted:
		if output.HeldBack, err = r.heldBack(e.Reader, agentName, output); err != nil {
			return err
		}
	}
	if output.SentByItself = output.HeldBack == ""; output.SentByItself {
		e.Answer, output.Reason, err = Sent, "it was sent", e.Reply(draft)
	} else {
		e.Answer, output.Reason = Drafted, "it waits for a person"
		output.ProposalID, err = e.Propose(r.stepKey(), store.ProposalBody{
			Agent: agentName, Workflow: r.Workflow.Name, Topic: r.topic(), Text: draft.Text, Files: draft.Files, HeldBack: output.HeldBack,
		})
	}
	if err != nil {
		return err
	}
	e.Replied, e.Owed, e.exit, e.output = true, false, exitDrafted, encode(output)
	if _, connected := r.Workflow.step(r.Next).Exits[exitSent]; connected && output.SentByItself {
		e.exit = exitSent
	}
	return e.SetReplier(r.Conversation.ThreadID, agentName)
}
