package gateway

import (
	"cmp"
	"time"

	"parley/chat"
	"parley/store"
)

// conclude commits the end of the turn together with its history, its record and
// its reply, which replaces the live draft if there is one.
func (t *turn) conclude(c *change, end *ending, draft string) error {
	if err := c.Release(t.claim); err != nil {
		return err
	}
	if t.claim.Paused && t.last().Kind == store.KindMessage && end.reply.Text != "" {
		end.outcome, end.reason, end.forStaff, end.reply.Text = chat.Held, withStaff, true, ""
	}
	if t.checkpointed || t.claim.Starts > 1 {
		if err := c.DropCheckpoints(t.claim.TurnID()); err != nil {
			return err
		}
	}
	if err := t.settle(c.Tx, end); err != nil {
		return err
	}
	if err := t.pay(c, end); err != nil {
		return err
	}
	if !end.offRecord {
		if err := c.AddMessages(t.claim.ThreadID, t.claim.TurnID(), t.unrecorded(end)...); err != nil {
			return err
		}
	}
	if err := t.trace(c.Tx, end); err != nil {
		return err
	}
	if err := t.reply(c, end, draft); err != nil {
		return err
	}
	return t.callStaff(c, end)
}

// trace keeps the record of a turn in which an agent or a workflow ran.
func (t *turn) trace(tx *store.Tx, end *ending) error {
	if end.began.IsZero() {
		return nil
	}
	record := store.Turn{
		ID: t.claim.TurnID(), ThreadID: t.claim.ThreadID, Agent: t.agent.Name, Started: end.began, Finished: time.Now(),
		Spend: end.reply.Spend, Log: end.reply.Log,
	}
	if end.outcome == chat.Failed {
		record.Failure = end.reason
	}
	return tx.AddTurn(record)
}

// pay turns a running turn into usage.
func (t *turn) pay(c *change, end *ending) error {
	if err := t.payGuests(c.Tx); err != nil {
		return err
	}
	if len(t.accounts) == 0 && t.claim.Starts == 1 {
		return nil
	}
	if err := c.StopRunning(t.claim.ThreadID); err != nil || end.began.IsZero() {
		return err
	}
	return t.g.charge(c.Tx, t.accounts, usageOf(end.reply.Spend, 1))
}

func (t *turn) settle(tx *store.Tx, end *ending) error {
	for _, entry := range t.claim.Entries {
		outcome := end.outcome
		if outcome == chat.Answered && entry.ID != t.last().ID {
			outcome = chat.Merged
		}
		if err := tx.Settle(entry.ID, t.claim.TurnID(), outcome, end.reason); err != nil {
			return err
		}
	}
	return nil
}

// unrecorded returns the turn's messages that are not in the history yet.
func (t *turn) unrecorded(end *ending) (messages []chat.Message) {
	if !t.recorded {
		messages = append(messages, t.input...)
		for _, entry := range t.unreadEntries() {
			messages = append(messages, t.messagesOf(entry, unopened(entry.Message.Attachments))...)
		}
	}
	if end.reply.Text != "" {
		messages = append(messages, t.replyMessage(end))
	}
	return messages
}

// replyMessage keeps all that the model wrote, so that it finds its own notes there.
func (t *turn) replyMessage(end *ending) chat.Message {
	m := chat.Message{Role: chat.Assistant, Text: cmp.Or(end.reply.Whole, end.reply.Text), Files: end.reply.Files, Readers: t.audience()}
	if end.kind == store.SendFromStaff {
		m.Role, m.Author = chat.Staff, t.last().By
	}
	return m
}

// reply queues what is to be sent, if anything.
func (t *turn) reply(c *change, end *ending, draft string) error {
	entry := t.last()
	send := store.Send{
		Kind: cmp.Or(end.kind, store.SendReply), Channel: entry.Channel, ThreadID: t.claim.ThreadID, TurnID: t.claim.TurnID(),
		SendBody: store.SendBody{To: entry.Message.Reply, Text: end.reply.Text, Files: end.reply.Files, Buttons: entry.Buttons, Ref: t.claim.Token, Draft: draft},
	}
	if t.run != nil {
		return t.commitResult(c, end, send)
	}
	if send.Text == "" {
		return nil
	}
	return c.send(send)
}

// announce tells those who wait that the turn's end has been committed.
func (t *turn) announce(end *ending) {
	t.g.opts.Observer.Ended(t.report(end))
	if t.run != nil {
		t.g.callers.answer(t.run.Key, t.result(end))
	}
	if end.outcome == chat.Answered && t.agent.Summarizes && t.hasRoom(end.reply.Spend) &&
		t.unsummarized+len(t.input)+len(end.reply.Steps)+1 > t.agent.History {
		t.g.summaries.request(t)
	}
	if end.outcome == chat.Failed {
		t.g.opts.Log.Error("a turn failed", "channel", t.last().Channel, "thread", t.claim.ThreadID, "turn", t.claim.TurnID(), "cause", end.reason)
	}
}
