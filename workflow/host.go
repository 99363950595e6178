package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"parley/agent"
	"parley/chat"
	"parley/people"
	"parley/store"
)

var (
	// ErrHalted ends a run in a thread that staff have taken over.
	ErrHalted = errors.New("staff have taken the thread over")
	// ErrOverLimit fails the step of an agent that has used its budget up.
	ErrOverLimit = errors.New("over its daily budget")
)

// Sight says whether a step reads the conversation.
type Sight bool

// The kinds of Sight.
const (
	Blind   Sight = false
	Reading Sight = true
)

// Host is the turn in which a run takes place.
type Host interface {
	// Turn returns what an agent may know and do here. It has no messages if it is Blind,
	// or outside a conversation. It may fail with ErrOverLimit.
	Turn(ctx context.Context, a *agent.Agent, sight Sight) (agent.Turn, error)
	// Proposer stores actions with the Agent, Workflow, Topic and Send of origin.
	Proposer(origin store.ProposalBody) agent.Proposer
	Read(ctx context.Context) store.Reader
	// Commit is store.Store.Write. Until a commit that acts, the run may be dropped
	// and begun again for a newer message.
	Commit(ctx context.Context, acts bool, work func(*store.Tx, Outbox) error) error
	// Halted reports whether staff have taken over.
	Halted() bool
}

// Outbox takes what a step puts before people, in the step's transaction.
type Outbox interface {
	// Reply and Propose answer the conversation, or fail with ErrHalted.
	Reply(draft agent.Draft) error
	Propose(key string, draft store.ProposalBody) (id string, err error)
	// Send returns why a message to someone else is refused, if it is.
	Send(channel string, to chat.ID, subject, text string) (refusal string, err error)
	// TellStaff takes Markdown, and does nothing where there is no staff chat.
	TellStaff(text string) error
}

// Trigger is what started a run, as expressions read it.
type Trigger struct {
	Message *Message        `json:"message,omitempty"`
	Input   json.RawMessage `json:"input"`
	// User is the verified person for whom an agent called the workflow.
	User chat.ID   `json:"user"`
	Time time.Time `json:"time"`
}

// Message is a person's message, or several that came in a burst.
type Message struct {
	Text        string   `json:"text"`
	Subject     string   `json:"subject"`
	Sender      chat.ID  `json:"sender"`
	SenderName  string   `json:"senderName"`
	Verified    bool     `json:"verified"`
	Channel     string   `json:"channel"`
	ThreadID    string   `json:"threadId"`
	Attachments []string `json:"attachments"`
}

// Conversation is the thread that a run is about, and who is writing in it.
type Conversation struct {
	ThreadID string
	Sender   chat.ID
	Trust    chat.Trust
	Audience people.Audience
	// Began is when the run's first message arrived.
	Began time.Time
}

// Trial is how a run that changes nothing departs from a real one.
type Trial struct {
	// Exits says, by step, how a step that would act is to end.
	Exits map[string]string
	// Draft is the reply that was written at the time, for a message from the past.
	Draft string
}

// Acting is a step that a Trial does not carry out, and the exits that it can be given.
type Acting struct {
	ID    string
	Exits []string
}

// ActingSteps returns the workflow's.
func (w *Workflow) ActingSteps() (acting []Acting) {
	for _, step := range w.Steps {
		switch step.Action.(type) {
		case *task:
			acting = append(acting, Acting{step.ID, []string{exitDone, exitProposed, exitNotPossible}})
		case *callTool:
			acting = append(acting, Acting{step.ID, []string{exitDone, exitProposed}})
		}
	}
	return acting
}

// CheckExits says what is wrong with a Trial's Exits.
func (w *Workflow) CheckExits(exits map[string]string) error {
	acting := w.ActingSteps()
	for id, exit := range exits {
		i := slices.IndexFunc(acting, func(a Acting) bool { return a.ID == id })
		if i < 0 {
			return fmt.Errorf("exits: %q is no agent.task or tool.call step", id)
		}
		if !slices.Contains(acting[i].Exits, exit) {
			return fmt.Errorf("exits: step %s ends with one of %s", id, strings.Join(acting[i].Exits, ", "))
		}
	}
	return nil
}

// failure is a step's own, and goes to its onError.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }
