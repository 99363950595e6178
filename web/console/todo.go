package console

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"parley/admin/access"
	"parley/gateway"
	"parley/store"
	"parley/web/api"
)

const (
	listed = 50
	// failuresFor is how long a failed send stays on the list.
	failuresFor = 7 * 24 * time.Hour
)

type failedSend struct {
	store.Send
	Delivery api.Delivery
}

type toDo struct {
	Proposals []store.Proposal
	Threads   []threadRow
	Failed    []failedSend
}

func (v *visit) toDoPage() error {
	var page toDo
	threads, threadsErr := v.db.ThreadsWithStaff(threadsPerPage)
	failed, failedErr := v.db.FailedSends(listed)
	for _, send := range failed {
		if time.Since(send.Queued) < failuresFor {
			page.Failed = append(page.Failed, failedSend{send, api.DescribeSend(send)})
		}
	}
	var err, rowsErr error
	page.Threads, rowsErr = v.threadRows(asHits(threads))
	page.Proposals, err = v.db.PendingProposals(listed)
	if err = errors.Join(err, threadsErr, failedErr, rowsErr); err != nil {
		return err
	}
	return v.render("todo", "To do", page)
}

func (v *visit) decide() (string, error) {
	id := v.field("proposal")
	verdict := gateway.Verdict{Approve: v.field("do") == "approve", By: access.Author(v.Operator)}
	if verdict.Approve {
		// An empty text would approve the draft as it was.
		if verdict.Text = v.field("text-" + id); verdict.Text == "" {
			return "", invalid(errors.New("there is no text to approve"))
		}
	}
	p, err := v.node.Gateway.Decide(v.ctx, id, verdict)
	switch {
	case !verdict.Approve:
		return "Rejected. Nothing was sent or done.", err
	case p.Kind == store.ProposedReply:
		return "Approved. The reply is on its way.", err
	}
	return "Approved. The action is being carried out.", err
}

func (v *visit) retry() (string, error) {
	err := v.node.Gateway.Resend(v.ctx, number(v.field("send")))
	if errors.Is(err, store.ErrStale) {
		err = refusal{http.StatusConflict, "It has been sent again already."}
	}
	return "It is being sent again.", err
}

func (v *visit) casesPage() error {
	cases, err := v.db.Cases(2 * listed)
	if err != nil {
		return err
	}
	return v.render("cases", "Cases", cases)
}

func (v *visit) closeCase() (string, error) {
	return "The case is closed.", v.node.Store.Write(v.ctx, func(tx *store.Tx) error { return tx.CloseCase(v.field("case")) })
}

func (v *visit) whyPage() error {
	// An address that was typed by hand has turned its + into a space.
	pasted := v.Query("who")
	if digits, ok := strings.CutPrefix(pasted, " "); ok && number(digits) > 0 {
		pasted = "+" + digits
	}
	inbox, err := api.InboxOf(v.db, pasted, 2*listed)
	if err != nil {
		return err
	}
	return v.render("why", "Why no reply?", inbox)
}
