package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"parley/admin/sandbox"
	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/store"
	"parley/workflow"
)

const (
	// spareTurns may be in memory beyond those that the models can serve at once,
	// so that a slow model does not hold up the agents that use another.
	spareTurns = 2048
)

// Node is a Service under one Setup. A call that takes a Node sees one config throughout.
type Node struct {
	*Service
	Setup   *Setup
	Gateway *gateway.Gateway
	workflow.Library

	options      gateway.Options
	stopIndexing context.CancelFunc
}

// newNode returns a Node without its Gateway.
func (s *Service) newNode(ctx context.Context, setup *Setup) (*Node, error) {
	n := &Node{Service: s, Setup: setup, stopIndexing: func() {}}
	err := s.Store.Write(ctx, func(tx *store.Tx) (err error) {
		if setup.APIToken == "" {
			_, err = tx.InitSetting(tokenSetting, rand.Text())
		}
		return errors.Join(err, people.SetConfigured(tx, setup.links))
	})
	n.tokens(ctx, time.Now())
	n.Library = setup.stock(s.Store)
	n.options = setup.gatewayOptions(n)
	return n, err
}

func (s *Setup) gatewayOptions(n *Node) gateway.Options {
	options := gateway.Options{
		Library: n.Library, Groups: s.groups, Channels: s.gatewayChannels(), MaxTurns: spareTurns,
		Limits: gateway.Limits{
			TurnsPerMinute: s.Limits.TurnsPerPersonPerMinute,
			Daily:          people.Budget{Turns: s.Limits.TurnsPerPersonPerDay, Tokens: s.Limits.TokensPerPersonPerDay, Segments: s.Limits.SMSSegmentsPerPersonPerDay},
		},
		Budgets: map[string]people.Budget{}, Defaults: people.Preferences{TimeZone: s.TimeZone, QuietHours: s.QuietHours},
		Staff:        gateway.Staff{Channel: s.Staff.Channel, Chat: chat.ParseID(s.Staff.Chat), Approvers: s.approvers},
		ProposalLife: time.Duration(s.ProposalHours * float64(time.Hour)),
		FilesURL:     s.publicPath("/files/"), Transport: s.transport,
		WebhookSecret: func(ctx context.Context) string { return cmp.Or(s.WebhookSecret, n.Token(ctx)) },
		Observer:      n.Tally, Redact: s.Redact, Log: s.Log,
	}
	for i, c := range options.Channels {
		if c.Workflow != nil {
			options.Channels[i].Agent = n.LeadAgent(c.Workflow)
		}
	}
	for _, m := range s.Models {
		options.MaxTurns += m.MaxConcurrent
	}
	for name, a := range s.Agents {
		options.Budgets[name] = budgetOf(a.DailyBudget)
	}
	for _, t := range ChannelTypes() {
		for _, medium := range t.Media {
			options.Media = append(options.Media, strings.ToLower(medium))
		}
	}
	return options
}

// keepIndexing has the agents' knowledge follow their folders.
func (n *Node) keepIndexing(ctx context.Context) {
	ctx, n.stopIndexing = context.WithCancel(ctx)
	for _, a := range n.Agents {
		n.chores.Go(func() { a.Knowledge.Watch(ctx) })
	}
}

// Index brings knowledge up to date, where no server is doing so.
func (n *Node) Index(ctx context.Context) error {
	if servers, err := n.Store.Read(ctx).Servers(); err != nil || servers > 0 {
		return err
	}
	for _, a := range n.Agents {
		if err := a.Knowledge.Sync(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Erase removes all that is held on a person, and returns their ids. With compact,
// it also rewrites the database's files.
func (n *Node) Erase(ctx context.Context, id chat.ID, compact bool) (chat.Readers, error) {
	erased, err := n.Gateway.Erase(ctx, id)
	if n.Playground.Forget(erased); err == nil && compact {
		err = n.Store.Compact(ctx)
	}
	return erased, err
}

// Grant lets an agent send by itself on a topic. With an empty by it takes that back,
// even if the config has lost the agent or the topic.
func (n *Node) Grant(ctx context.Context, agent, topic string, by chat.ID) error {
	return n.Store.Write(ctx, func(tx *store.Tx) error {
		standing, err := tx.Standing(agent, topic)
		switch {
		case err != nil:
			return err
		case by == "" && standing.GrantedBy == "":
			return Missing("grant")
		case by != "" && n.Agents[agent] == nil:
			return Missing("agent")
		case by != "" && !slices.Contains(n.Topics(), topic):
			return Missing("topic; the topics are " + strings.Join(n.Topics(), ", "))
		}
		return tx.Grant(agent, topic, by)
	})
}

// Missing is a store.ErrNotFound that says what was looked for.
type Missing string

func (m Missing) Error() string { return "there is no such " + string(m) }
func (Missing) Unwrap() error   { return store.ErrNotFound }

// Stage returns what a sandbox needs. A type of channel that the config lacks gets a
// stand-in under the type's name.
func (n *Node) Stage() sandbox.Stage {
	stage := sandbox.Stage{Options: n.options}
	for i, c := range n.Setup.channels {
		stage.Channels = append(stage.Channels, sandbox.Channel{Channel: n.options.Channels[i], Type: c.kind})
	}
	for _, t := range ChannelTypes() {
		if !slices.ContainsFunc(stage.Channels, func(c sandbox.Channel) bool { return c.Type.Name == t.Name || c.Name == t.Name }) {
			standIn := gateway.Channel{Name: t.Name, Adapter: t.Settings().Open(n.Setup.env(t.Name)), Allow: people.List{people.Anyone}}
			stage.Channels = append(stage.Channels, sandbox.Channel{Channel: standIn, Type: t})
		}
	}
	return stage
}
