// Package gateway accepts messages, orders them within their threads, runs a
// turn for each, and queues the replies.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"parley/agent"
	"parley/agent/model"
	"parley/chat"
	"parley/gateway/delivery"
	"parley/people"
	"parley/workflow"
)

// Options configure a Gateway.
type Options struct {
	// Library has the agents, tools and workflows.
	workflow.Library
	Channels []Channel
	Groups   people.Groups
	Limits   Limits
	// Budgets are the agents' daily limits, by name.
	Budgets map[string]people.Budget
	// Defaults hold the time zone and quiet hours of those who have chosen none.
	Defaults people.Preferences
	// Media are all those that a person can refuse, in lower case.
	Media []string
	Staff Staff
	// ProposalLife is how long a proposal waits for a decision.
	ProposalLife time.Duration
	// MaxTurns bounds the turns in memory. The rest wait on disk.
	MaxTurns int
	// FilesURL, followed by an id, is the public address of an outbound file.
	FilesURL string
	// Transport carries the calls that API runs ask for: the tools of their
	// templates, and the posts of their results, which WebhookSecret signs.
	Transport     http.RoundTripper
	WebhookSecret func(context.Context) string
	// Observer is told what has happened. Probe, if set, sees into every turn.
	Observer Observer
	Probe    agent.Probe
	// Redact removes secrets from text that is stored or shown.
	Redact func(string) string
	Log    *slog.Logger
}

// Staff is where proposals and alerts go, and who may act from there. It may be zero.
type Staff struct {
	Channel   string
	Chat      chat.ID
	Approvers people.List
}

// Gateway connects channels to agents, under one set of Options. It still works
// once it has been reconfigured, for the calls that had begun by then.
type Gateway struct {
	*core
	opts     Options
	channels map[string]*channel
	// senders include those of channels that have been taken out, which finish their replies.
	senders map[string]*delivery.Sender

	zone           *time.Location
	preferenceSpec model.Tool
	// inUse is read-locked by each turn, and locked for good when the Gateway retires.
	inUse sync.RWMutex
}

// Webhook returns the handler of a channel's webhook, or nil if it has none.
func (g *Gateway) Webhook(name string) http.Handler {
	if ch, ok := g.channels[name]; ok {
		return ch.webhook
	}
	return nil
}

// Resend has a failed, blocked or uncertain send made again. It fails with
// store.ErrStale for a send in any other state.
func (g *Gateway) Resend(ctx context.Context, id int64) error {
	return g.commit(ctx, func(c *change) error {
		send, err := c.Send(id)
		if err != nil {
			return err
		}
		c.dispatch(send)
		return c.Requeue(id)
	})
}
