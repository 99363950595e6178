package gateway_test

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"parley/agent"
	"parley/agent/model"
	"parley/channels"
	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/store"
)

// adapter is a channel with no provider behind it. It reaches the ids that contain mark.
type adapter struct {
	traits channels.Traits
	mark   string
	inbox  channels.Inbox
	sent   chan channels.Outgoing
}

func (a *adapter) Traits(chat.Destination) channels.Traits    { return a.traits }
func (*adapter) Check(context.Context) ([]string, error)      { return nil, nil }
func (*adapter) Listen(context.Context, channels.Inbox) error { return nil }
func (a *adapter) Webhook(inbox channels.Inbox) http.Handler  { a.inbox = inbox; return nil }

func (a *adapter) Address(id chat.ID) (chat.Destination, string, bool) {
	return chat.Destination{To: id, Room: strings.HasPrefix(string(id), "room")}, string(id), strings.Contains(string(id), a.mark)
}

func (*adapter) Render(_ chat.Destination, text string, _ []chat.Attachment) []channels.Part {
	return []channels.Part{{Text: text}}
}

func (a *adapter) Send(_ context.Context, out channels.Outgoing) (string, error) {
	a.sent <- out
	return out.ID, nil
}

type modelFunc func(model.Request) model.Response

func (f modelFunc) Complete(_ context.Context, req model.Request) (model.Response, error) {
	return f(req), nil
}

type unobserved struct{}

func (unobserved) Ended(gateway.Report) {}
func (unobserved) Sent(store.Send)      {}

// site is a running Gateway with a mail channel and a chat channel.
type site struct {
	*gateway.Gateway
	mail, chat *adapter
	sent       chan channels.Outgoing
}

func start(db *store.Store, answer modelFunc, opts gateway.Options) *site {
	s := &site{sent: make(chan channels.Outgoing, 1000)}
	s.mail = &adapter{traits: channels.Traits{Medium: "email", ShowsRef: true}, mark: "@", sent: s.sent}
	s.chat = &adapter{traits: channels.Traits{Medium: "SMS"}, mark: ":", sent: s.sent}
	opts.Log, opts.Redact, opts.MaxTurns, opts.Media = slog.New(slog.DiscardHandler), strings.Clone, 100, []string{"email", "sms"}
	opts.Agents = map[string]*agent.Agent{"a": {
		Name: "a", Models: []agent.Model{{Model: answer, Turns: make(chan struct{}, 100)}}, History: 8, MaxIterations: 5, Summarizes: true,
		MemoryBudget: 10_000, Store: db, Redact: opts.Redact, Log: opts.Log,
	}}
	for name, a := range map[string]*adapter{"mail": s.mail, "chat": s.chat} {
		opts.Channels = append(opts.Channels, gateway.Channel{Name: name, Agent: "a", Adapter: a, Allow: people.List{people.Anyone}})
	}
	opts.Observer = unobserved{}
	s.Gateway = gateway.New(db, opts)
	s.Start()
	return s
}

// text has a person write in their private chat.
func (s *site) text(t *testing.T, from chat.ID, text string) {
	m := chat.Inbound{Key: rand.Text(), Sender: from, Trust: chat.Verified, Reply: chat.Destination{To: from}, Conversation: string(from), Text: text}
	if err := s.chat.inbox.Accept(t.Context(), m); err != nil {
		t.Error(err)
	}
}

// obey calls the tool that a message such as `call remind {...}` names, and answers
// with its result.
func obey(req model.Request) model.Response {
	last := req.Messages[len(req.Messages)-1]
	if _, order, ok := strings.Cut(last.Text, "call "); ok && last.Role == chat.User && len(req.Tools) > 0 {
		name, arguments, _ := strings.Cut(order, " ")
		arguments, _, _ = strings.Cut(arguments, "\n")
		return model.Response{Calls: []chat.ToolCall{{ID: "1", Name: name, Arguments: arguments}}}
	}
	return model.Response{Text: "echo: " + last.Text}
}
