package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"parley/chat"
	"parley/gateway"
	"parley/store"
)

// apiCaller is who decided, where a call names nobody.
const apiCaller chat.ID = "api"

// Proposals lists proposals.
type Proposals struct {
	Proposals []Proposal `json:"proposals"`
}

// Proposal is a reply or a tool call for a person to decide on.
type Proposal struct {
	ID    string              `json:"id"`
	Kind  store.ProposalKind  `json:"kind"`
	State store.ProposalState `json:"state"`
	Text  string              `json:"text"`
	// Original is the text before it was edited.
	Original  string          `json:"original,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	ThreadID  string          `json:"threadId"`
	UserID    chat.ID         `json:"userId,omitempty"`
	Channel   string          `json:"channel"`
	Message   string          `json:"message,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	Workflow  string          `json:"workflow,omitempty"`
	Topic     string          `json:"topic,omitempty"`
	HeldBack  string          `json:"heldBack,omitempty"`
	CreatedAt time.Time       `json:"createdAt"`
	ExpiresAt time.Time       `json:"expiresAt"`
	DecidedAt time.Time       `json:"decidedAt,omitzero"`
	DecidedBy chat.ID         `json:"decidedBy,omitempty"`
	Note      string          `json:"note,omitempty"`
}

// StaffAct is the body of a call by which a person decides or steps in. It can be left out.
type StaffAct struct {
	Text string  `json:"text,omitempty"`
	By   chat.ID `json:"by,omitempty"`
}

func readStaffAct(w http.ResponseWriter, r *http.Request) (act StaffAct, err error) {
	if r.ContentLength != 0 {
		if act, err = decode[StaffAct](w, r); err != nil {
			return act, err
		}
	}
	if err := gateway.CheckKey("by", string(act.By)); err != nil {
		return act, badRequest("%v", err)
	}
	act.By = cmp.Or(chat.ParseID(string(act.By)), apiCaller)
	return act, nil
}

func describeProposal(p store.Proposal) (Proposal, error) {
	described := Proposal{
		ID: p.ID, Kind: p.Kind, State: p.State, Text: gateway.Describe(p), Tool: p.Action.Tool, Arguments: p.Action.Arguments,
		ThreadID: p.ThreadID, UserID: p.Person, Channel: p.Channel, Message: p.Message.Text,
		Agent: cmp.Or(p.Action.Agent, p.Agent), Workflow: p.Workflow, Topic: p.Topic, HeldBack: p.HeldBack,
		CreatedAt: p.Created, ExpiresAt: p.Expires, DecidedAt: p.Decided, DecidedBy: p.By, Note: p.Note,
	}
	if p.Edited != "" {
		p.Edited = ""
		described.Original = gateway.Describe(p)
	}
	return described, nil
}

func (a api) listProposals(w http.ResponseWriter, r *http.Request) error {
	n, err := limit(r, 1000)
	if err != nil {
		return err
	}
	list := store.Reader.PendingProposals
	if all, err := flag(r, "all"); err != nil {
		return err
	} else if all {
		list = store.Reader.Proposals
	}
	stored, err := list(a.Store.Read(r.Context()), n)
	proposals := describeAll(&err, stored, describeProposal)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Proposals{proposals})
}

func (a api) getProposal(w http.ResponseWriter, r *http.Request) error {
	p, err := a.Store.Read(r.Context()).Proposal(r.PathValue("id"))
	return respondProposal(w, p, err)
}

func decide(approve bool) handler {
	return func(a api, w http.ResponseWriter, r *http.Request) error {
		act, err := readStaffAct(w, r)
		if err != nil {
			return err
		}
		p, err := a.Gateway.Decide(r.Context(), r.PathValue("id"), gateway.Verdict{Approve: approve, Text: act.Text, By: act.By})
		return respondProposal(w, p, err)
	}
}

func respondProposal(w http.ResponseWriter, p store.Proposal, err error) error {
	if err != nil {
		return naming("proposal", err)
	}
	described, _ := describeProposal(p)
	return respond(w, http.StatusOK, described)
}

// Intervened is the answer to a call by which a person steps into a thread.
type Intervened struct {
	ThreadID string `json:"threadId"`
}

func intervene(what gateway.Act) handler {
	return func(a api, w http.ResponseWriter, r *http.Request) error {
		act, err := readStaffAct(w, r)
		if err != nil {
			return err
		}
		id, err := a.Gateway.Intervene(r.Context(), gateway.Intervention{Act: what, Thread: r.PathValue("id"), Text: act.Text, By: act.By})
		if err != nil {
			return naming("thread", err)
		}
		return respond(w, http.StatusAccepted, Intervened{id})
	}
}
