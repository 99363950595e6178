// Package sandbox holds conversations that go through the real pipeline, on a
// database in memory. They call models and read-only tools, and reach nobody.
package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"parley/chat"
	"parley/gateway"
	"parley/memory"
	"parley/people"
	"parley/store"
	"parley/threading"
)

const conversation = "sandbox"

// Message is what a person says, and the results that tools are to give meanwhile.
type Message struct {
	Text, Subject string
	Results       []Result
	// ByAdmin lets as_user tools be called, which reach the person's data in other systems.
	ByAdmin bool
}

// Sandbox is one conversation. Its methods must not overlap.
type Sandbox struct {
	Scene Scene
	// Store can be written to, to set the scene.
	Store   *store.Store
	gateway *gateway.Gateway
}

// Open begins a conversation, which must be closed.
func Open(ctx context.Context, stage Stage, scene Scene) (*Sandbox, error) {
	scene, err := stage.Complete(scene)
	if err != nil {
		return nil, err
	}
	db, err := store.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	options, err := stage.options(scene, db, &recorder{})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Sandbox{Scene: scene, Store: db, gateway: gateway.New(db, options)}, nil
}

// Close cuts off whatever is under way.
func (s *Sandbox) Close() {
	s.stop()
	_ = s.Store.Close() // nothing in it is to be kept
}

func (s *Sandbox) stop() {
	over, cancel := context.WithCancel(context.Background())
	cancel()
	s.gateway.Drain(over)
}

// Say has a message answered under the stage's config, which may have changed since the
// last. If ctx ends first, the Sandbox is good only for closing.
func (s *Sandbox) Say(ctx context.Context, stage Stage, m Message) (Exchange, error) {
	if _, err := stage.Complete(s.Scene); err != nil {
		return Exchange{}, err
	}
	r := &recorder{redact: stage.Options.Redact, byAdmin: m.ByAdmin, exchange: Exchange{Said: m}, results: slices.Clone(m.Results)}
	options, err := stage.options(s.Scene, s.Store, r)
	if err != nil {
		return Exchange{}, err
	}
	s.gateway = s.gateway.Reconfigure(options)
	defer context.AfterFunc(ctx, s.stop)()
	var reply string
	if c, onChannel := stage.Channel(s.Scene.Channel); onChannel {
		err = s.write(ctx, c, m)
	} else {
		reply, err = s.run(ctx, m)
	}
	s.gateway.Rest()
	var e Exchange
	r.note(func(recorded *Exchange) { e = *recorded })
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return e, err
	}
	if e.Reply = reply; e.Outcome == "" {
		return e, errors.New("the turn broke off; the log has the cause")
	}
	return e, s.readBack(s.Store.Read(ctx), &e, options.Groups)
}

func (s *Sandbox) run(ctx context.Context, m Message) (string, error) {
	request := gateway.RunRequest{Agent: s.Scene.Agent, UserMessage: m.Text, ThreadID: conversation, UserID: s.Scene.Person, UseMemory: true}
	result, err := s.gateway.Run(ctx, request, gateway.RunOptions{})
	return result.Text, err
}

// write has the person write on a channel. One who has no id there is lent one.
func (s *Sandbox) write(ctx context.Context, c Channel, m Message) error {
	person, err := people.Find(s.Store.Read(ctx), s.Scene.Person)
	if err != nil {
		return err
	}
	in := chat.Inbound{Key: rand.Text(), Trust: chat.Verified, Conversation: conversation, Subject: m.Subject, Text: m.Text}
	for _, id := range slices.Concat([]chat.ID{person.ID}, person.IDs, []chat.ID{c.Type.Example}) {
		var reached bool
		if in.Reply, _, reached = c.Adapter.Address(id); reached {
			break
		}
	}
	if in.Sender, in.Reply.Subject, in.Reply.Parent = in.Reply.To, m.Subject, conversation; in.Reply.Room {
		in.Sender = c.Type.Example
	} else if !person.IDs.Has(in.Sender) {
		if err := s.Store.Write(ctx, func(tx *store.Tx) error { return tx.Link(person.ID, in.Sender, true) }); err != nil {
			return err
		}
	}
	return s.gateway.Accept(ctx, c.Name, in)
}

func (s *Sandbox) readBack(r store.Reader, e *Exchange, groups people.Groups) error {
	sends, sendsErr := r.SendsOf(e.TurnID)
	pending, pendingErr := r.PendingIn(e.ThreadID)
	owners, err := ownersFor(r, s.Scene.Person, groups)
	if err = errors.Join(err, sendsErr, pendingErr); err != nil {
		return fmt.Errorf("read the sandbox: %w", err)
	}
	e.Proposals = slices.DeleteFunc(pending, func(p store.Proposal) bool { return p.TurnID != e.TurnID })
	var replies []string
	for _, send := range sends {
		replies = append(replies, send.Text)
	}
	for _, p := range e.Proposals {
		if p.Kind == store.ProposedReply {
			replies = append(replies, p.Text)
		}
	}
	if e.Channel != threading.APIChannel {
		e.Reply = strings.Join(replies, "\n\n")
	}
	e.Memories, err = memory.All(r, owners...)
	return err
}

// ownersFor returns the ids and groups whose memories a person may hear.
func ownersFor(r store.Reader, id chat.ID, groups people.Groups) ([]chat.ID, error) {
	person, err := people.Find(r, id)
	return person.IDs.With(groups.Of(people.Audience{person})...), err
}

// Memories returns those that a person may hear: of each owner, the pinned ones and up to
// limit of the newest, oldest first.
func Memories(r store.Reader, id chat.ID, groups people.Groups, limit int) (all []store.Memory, err error) {
	owners, err := ownersFor(r, id, groups)
	for _, owner := range owners {
		pinned, pinnedErr := r.PinnedMemories(owner)
		newest, newestErr := r.Memories(owner, limit)
		err = errors.Join(err, pinnedErr, newestErr)
		all = slices.Concat(all, pinned, slices.DeleteFunc(newest, func(m store.Memory) bool { return m.Pinned }))
	}
	slices.SortStableFunc(all, func(a, b store.Memory) int { return a.Created.Compare(b.Created) })
	return all, err
}
