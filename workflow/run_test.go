package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"testing"

	"parley/agent"
	"parley/agent/model"
	"parley/agent/tools"
	"parley/chat"
	"parley/store"
	"parley/store/storetest"
)

var errKilled = errors.New("killed")

// mortalHost dies at its nth commit, either just before it or just after.
type mortalHost struct {
	Outbox
	db    *store.Store
	left  int
	after bool
	tx    *store.Tx
}

func (h *mortalHost) Turn(context.Context, *agent.Agent, Sight) (agent.Turn, error) {
	return agent.Turn{}, nil
}
func (h *mortalHost) Proposer(store.ProposalBody) agent.Proposer { return nil }
func (h *mortalHost) Read(ctx context.Context) store.Reader      { return h.db.Read(ctx) }
func (h *mortalHost) Halted() bool                               { return false }

func (h *mortalHost) Commit(ctx context.Context, _ bool, work func(*store.Tx, Outbox) error) error {
	if h.left--; h.left == 0 && !h.after {
		return errKilled
	}
	err := h.db.Write(ctx, func(tx *store.Tx) error {
		h.tx = tx
		return work(tx, h)
	})
	if h.left == 0 {
		return errKilled
	}
	return err
}

func (h *mortalHost) Reply(draft agent.Draft) error {
	return h.tx.AddMessages("thread", 1, chat.Message{Text: draft.Text})
}

type strictFaults struct{ *testing.T }

func (f strictFaults) Fault(key, problem string)              { f.Errorf("%s %s", key, problem) }
func (f strictFaults) Choose(string, *string, ...string) bool { return true }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestRunDoesNothingTwiceWhereverItIsKilled(t *testing.T) {
	w := &Workflow{Answers: true, Steps: []Step{
		{ID: "open", Use: "case.open", Action: &openCase{Case: "refund"}, Next: "ack"},
		{ID: "ack", Use: "message.send", Action: &sendMessage{Text: "Send {{steps.open.missing[0]}}"}, Next: "pay"},
		{ID: "pay", Use: "tool.call", Action: &callTool{Tool: "pay"}, Next: "sort", OnError: "doubt"},
		{ID: "sort", Use: "flow.switch", Action: &branch{Value: "{{steps.pay.result.id}}"}, Exits: map[string]string{"9007199254740993": "sure"}},
		{ID: "sure", Use: "flow.condition", Action: &condition{If: `steps.sort.value != ""`}, Exits: map[string]string{"true": "paid"}},
		{ID: "paid", Use: "message.send", Action: &sendMessage{Text: "Paid {{steps.sort.value}} {{steps.sure.value}}"}},
		{ID: "doubt", Use: "message.send", Action: &sendMessage{Text: "In doubt"}},
	}}
	w.Check("w", Names{}, strictFaults{t})
	const commits, beforeTheCall, beforeItsResult = 7, 3, 4 // the two flow steps share one
	for point := range 2 * commits {
		n, after := point/2+1, point%2 == 1
		t.Run(fmt.Sprint("commit ", n, " made ", after), func(t *testing.T) {
			db, calls := storetest.Open(t, storetest.SQLite(t)), 0
			pay := tools.Tool{Tool: model.Tool{Name: "pay"}, Run: func(context.Context, tools.Call) (tools.Result, error) {
				calls++
				return tools.Result{Text: `{"id": 9007199254740993}`}, nil
			}}
			library := &Library{
				Tools: map[string]agent.Toolset{"pay": {Name: "pay", Source: pay}},
				Cases: map[string]CaseTemplate{"refund": {"refund", []store.CaseItem{{Name: "receipt"}}}},
			}
			execute := func(h *mortalHost) error {
				talk := &Conversation{ThreadID: "thread", Sender: "ana"}
				return (&Run{Library: library, Workflow: w, Host: h, Conversation: talk, Redact: func(s string) string { return s }}).Execute(t.Context())
			}
			same(t, "the first start", execute(&mortalHost{db: db, left: n, after: after}), errKilled)
			same(t, "the second", execute(&mortalHost{db: db, left: -1}), nil)

			wantCalls, last := 1, "Paid 9007199254740993 true"
			if n == beforeTheCall && after {
				wantCalls, last = 0, "In doubt"
			} else if n == beforeItsResult && !after {
				last = "In doubt"
			}
			sent, err := db.Read(t.Context()).Messages("thread", 0, 10)
			cases, casesErr := db.Read(t.Context()).CasesOf("ana")
			same(t, "errors", errors.Join(err, casesErr), nil)
			same(t, "calls, cases and messages", []int{calls, len(cases), len(sent)}, []int{wantCalls, 1, 2})
			same(t, "texts", []string{sent[1].Text, sent[0].Text}, []string{"Send receipt", last})
		})
	}
}

func TestShapeKeepsTypesAndNeverReadsAValueAgain(t *testing.T) {
	c := checker{faults: strictFaults{t}}
	sh := c.shape("result", json.RawMessage(`{"n": "{{trigger.input.n}}", "list": ["a {{trigger.input.n}} {{trigger.input.absent}}", 1.5], "text": "{{trigger.input.text}}"}`))
	filled, err := sh.fill(scope{Trigger: decodeObject(Trigger{Input: json.RawMessage(`{"n": 12345678901234567, "text": "{{trigger.input.n}} <b>"}`)})})
	same(t, "error", err, nil)
	same(t, "result", string(filled), `{"list":["a 12345678901234567",1.5],"n":12345678901234567,"text":"{{trigger.input.n}} <b>"}`)
}
