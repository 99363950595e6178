package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"parley/admin"
	"parley/admin/access"
	"parley/admin/scripts"
	"parley/chat"
	"parley/gateway"
	"parley/store"
	"parley/threading"
	"parley/web/api"
)

const messagesPerPage = 60

// turnView is a turn's messages, and what became of them.
type turnView struct {
	Messages []store.Message
	Entry    store.Entry
	// Trace is zero if no agent ran, or its retention is over.
	Trace store.Turn
	Sends []api.Delivery
}

// Took returns how long the agent worked.
func (t turnView) Took() time.Duration { return t.Trace.Finished.Sub(t.Trace.Started) }

type threadView struct {
	threadRow
	Turns     []turnView
	Unread    []store.Entry
	Proposals []store.Proposal
	Older     string
	OnChannel bool
}

func (v *visit) threadPage() error {
	thread, err := v.db.Thread(v.r.PathValue("thread"))
	if errors.Is(err, store.ErrNotFound) {
		return admin.Missing("thread")
	}
	rows, rowsErr := v.threadRows([]store.Hit{{Thread: thread}})
	messages, messagesErr := v.db.Messages(thread.ID, number(v.Query("before")), messagesPerPage)
	waiting, waitingErr := v.db.Waiting(thread.ID, store.MaxBurst)
	proposals, proposalsErr := v.db.PendingIn(thread.ID)
	if err = errors.Join(err, rowsErr, messagesErr, waitingErr, proposalsErr); err != nil {
		return err
	}
	page := threadView{threadRow: rows[0], Proposals: proposals, OnChannel: thread.Channel != threading.APIChannel}
	if len(messages) == messagesPerPage {
		page.Older = v.With("before", messages[len(messages)-1].ID)
	}
	if page.Turns, err = v.turnViews(messages); err != nil {
		return err
	}
	page.Unread = slices.DeleteFunc(waiting, func(e store.Entry) bool {
		return e.Message.Text == "" || e.Send.OffRecord() || e.Kind == store.KindDecision || (len(messages) > 0 && messages[0].TurnID == e.ID)
	})
	return v.render("thread", cmp.Or(thread.Subject, page.Name, "Thread "+thread.ID), page)
}

// turnViews takes messages newest first, and returns turns oldest first.
func (v *visit) turnViews(messages []store.Message) (turns []turnView, err error) {
	for _, m := range slices.Backward(messages) {
		if len(turns) == 0 || turns[len(turns)-1].Messages[0].TurnID != m.TurnID {
			var t turnView
			var entryErr, traceErr error
			t.Entry, entryErr = v.db.Entry(m.TurnID)
			t.Trace, traceErr = v.db.Turn(m.TurnID)
			t.Sends, err = api.DeliveriesOf(v.db, m.TurnID)
			if err = errors.Join(err, ifFound(entryErr), ifFound(traceErr)); err != nil {
				return nil, err
			}
			turns = append(turns, t)
		}
		if m.Role == chat.User {
			m.Text = withoutSubject(m.Text)
		}
		turns[len(turns)-1].Messages = append(turns[len(turns)-1].Messages, m)
	}
	return turns, nil
}

// ifFound drops store.ErrNotFound.
func ifFound(err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

func (v *visit) intervene() (string, error) {
	act := gateway.Act(v.field("do"))
	_, err := v.node.Gateway.Intervene(v.ctx, gateway.Intervention{Act: act, Thread: v.r.PathValue("thread"), Text: v.field("reply"), By: access.Author(v.Operator)})
	return map[gateway.Act]string{
		gateway.Say:      "Your reply is on its way. The agent stays quiet here until you hand the thread back.",
		gateway.TakeOver: "The agent is paused in this thread.",
		gateway.HandBack: "The agent answers what comes next.",
	}[act], err
}

func (v *visit) downloadTest() error {
	script, err := scripts.Record(v.db, v.node.Stage(), v.r.PathValue("thread"))
	if err == nil {
		api.Download(v.w, chat.Attachment{Name: "thread-" + v.r.PathValue("thread") + ".yaml", Type: "application/yaml", Data: script})
	}
	return err
}

func (v *visit) downloadFile() error {
	file, err := v.db.File(v.r.PathValue("file"))
	if errors.Is(err, store.ErrNotFound) {
		return admin.Missing("file; it may have expired")
	}
	if err == nil {
		// With its own type, a stranger's script would count as the console's under the content policy.
		file.Type = ""
		api.Download(v.w, file.Attachment)
	}
	return err
}
