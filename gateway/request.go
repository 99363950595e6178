package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"parley/agent"
	"parley/chat"
	"parley/memory"
	"parley/store"
	"parley/threading"
	"parley/workflow"
)

// request gathers what an agent may know for this turn.
func (t *turn) request(ctx context.Context, a *agent.Agent) (agent.Turn, error) {
	window, err := t.view(ctx).Window(t.claim.TurnID(), a.History)
	if err != nil {
		return agent.Turn{}, err
	}
	if window.Overtaken && t.trial == nil { // this node has been frozen, and replaced
		return agent.Turn{}, store.ErrStale
	}
	req := agent.Turn{
		Key: t.key(), Summary: window.Summary, Earlier: window.Earlier,
		Attachment: t.attachment, HasRoom: t.hasRoom, Record: t.record, Commit: t.commit, OnText: t.live.onText(),
		Propose: t.proposer(store.ProposalBody{}), Halt: t.halted,
	}
	if err := t.personalize(ctx, &req); err != nil {
		return req, err
	}
	if len(window.Own) > 0 {
		req.Steps = t.takeUp(window.Own)
	} else if err := t.readEntries(ctx); err != nil {
		return req, err
	}
	req.Input = t.input
	if t.run != nil {
		t.shapeRun(&req)
	} else if err := t.describeChannel(ctx, &req); err != nil {
		return req, err
	}
	t.earlier, t.unsummarized = req.Earlier, window.Unsummarized
	return req, t.loadImages(ctx, req.Earlier, req.Input)
}

// takeUp reads back what the turn has recorded: its input, and then the tool
// exchanges, which it returns.
func (t *turn) takeUp(own []chat.Message) (steps []chat.Message) {
	n := slices.IndexFunc(own, func(m chat.Message) bool { return m.IsToolExchange() || (t.workflow != nil && m.Role != chat.User) })
	if n < 0 {
		n = len(own)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recorded, t.input = true, own[:n:n]
	return slices.DeleteFunc(own[n:], func(m chat.Message) bool { return !m.IsToolExchange() })
}

func (t *turn) view(ctx context.Context) threading.View {
	return threading.View{Store: t.g.db.Read(ctx), ThreadID: t.claim.ThreadID, Audience: t.readers}
}

// key differs between installations too, and does not give the token away.
func (t *turn) key() string {
	sum := sha256.Sum256(strconv.AppendInt([]byte(t.claim.Token), t.claim.TurnID(), 10))
	return hex.EncodeToString(sum[:12])
}

// describeChannel tells the agent where it is and whom it may take the sender for.
func (t *turn) describeChannel(ctx context.Context, req *agent.Turn) error {
	m := t.last().Message
	traits := t.channel.Adapter.Traits(m.Reply)
	req.Notes = []string{strings.TrimSpace("You are answering on " + traits.Medium + ". Write in Markdown. " + traits.Advice),
		"People can send " + t.channel.prefix(m.Reply) + "help for commands on memory and linking addresses."}
	req.Memory = memory.ScopeOf(*t.last(), t.readers, t.g.opts.Groups)
	sender, private := t.readers.Only(m.Sender)
	req.Shared = (!private && m.Trust != chat.Forged) || slices.ContainsFunc(req.Earlier, func(earlier chat.Message) bool {
		return earlier.Role == chat.User && earlier.Author != "" && !sender.IDs.Has(earlier.Author)
	})
	if len(t.g.opts.Cases) > 0 {
		cases, err := t.conversation().Cases(t.g.db.Read(ctx))
		if err != nil {
			return err
		}
		for _, c := range cases {
			req.Notes = append(req.Notes, workflow.CaseNote(c))
		}
	}
	switch m.Trust {
	case chat.Forged:
		req.Notes = append(req.Notes, forgedNote)
	case chat.Unknown:
		return t.allowForDoubt(ctx, req)
	}
	return nil
}

// allowForDoubt adapts the turn to a sender whose address is only claimed.
func (t *turn) allowForDoubt(ctx context.Context, req *agent.Turn) error {
	if t.trial != nil { // its thread does not exist
		req.Notes = append(req.Notes, unverifiedNote)
		return nil
	}
	r := t.g.db.Read(ctx)
	thread, err := r.Thread(t.claim.ThreadID)
	if err != nil {
		return err
	}
	theirsAlone, err := threading.Proves(r, thread, t.last().Message.Sender)
	if err != nil {
		return err
	}
	if theirsAlone {
		req.Notes = append(req.Notes, confirmableNote)
		return nil
	}
	req.Notes = append(req.Notes, unverifiedNote)
	// Whoever wrote this may hold the token, and so could read the answer later.
	if t.g.isExposed(thread) {
		req.Memory = memory.Scope{}
	}
	return nil
}

// unreadEntries returns the entries that are not in t.input yet. A run is one
// entry, what a person wrote is one message each, and an event is no input.
func (t *turn) unreadEntries() []store.Entry {
	if t.last().Kind.IsEvent() {
		return nil
	}
	return t.claim.Entries[min(len(t.input), len(t.claim.Entries)):]
}

func (t *turn) readEntries(ctx context.Context) error {
	for _, entry := range t.unreadEntries() {
		files, err := t.openFiles(ctx, entry.Message)
		if err != nil {
			return err
		}
		t.input = append(t.input, t.messagesOf(entry, files)...)
	}
	return nil
}

// messagesOf returns an entry as the model reads it and the history keeps it.
func (t *turn) messagesOf(entry store.Entry, files attachments) []chat.Message {
	m := entry.Message
	if t.run != nil {
		return t.run.input(m.Sender, t.audience(), entry.Received)
	}
	var parts []string
	if m.Subject != "" {
		parts = append(parts, "Subject: "+m.Subject)
	}
	if m.Text != "" {
		parts = append(parts, m.Text)
	}
	parts = append(parts, files.notes...)
	if m.Quoted != "" {
		parts = append(parts, "[The sender quoted this:]\n"+m.Quoted)
	}
	if parts == nil {
		parts = []string{"[The message has no text.]"}
	}
	return []chat.Message{{
		Role: chat.User, Author: m.Sender, AuthorName: m.SenderName, Unverified: m.Trust != chat.Verified, Text: strings.Join(parts, "\n\n"),
		Files: files.stored, Readers: t.audience(), At: entry.Received,
	}}
}
