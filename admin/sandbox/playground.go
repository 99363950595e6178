package sandbox

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"parley/chat"
	"parley/people"
	"parley/store"
)

const (
	chatLife       = time.Hour
	maxExchanges   = 100
	copiedMemories = 2000
)

// Playground keeps a chat for each operator. The zero value is ready for use.
type Playground struct {
	mu    sync.Mutex
	chats map[string]*Chat
}

// Chat is a Sandbox that starts with a copy of what is known of its person. It is
// safe for concurrent use.
type Chat struct {
	Scene Scene

	ids  chat.Readers
	life context.Context
	end  context.CancelFunc

	speaking sync.Mutex // guards box
	box      *Sandbox

	mu        sync.Mutex
	exchanges []Exchange
	used      time.Time
}

// Chat returns an operator's, or nil.
func (p *Playground) Chat(operator string) *Chat {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.chats[operator]
}

// Begin replaces an operator's chat. It only reads the live database.
func (p *Playground) Begin(ctx context.Context, operator string, stage Stage, scene Scene, live store.Reader) (*Chat, error) {
	box, err := Open(ctx, stage, scene)
	if err != nil {
		return nil, err
	}
	c := &Chat{Scene: box.Scene, box: box, used: time.Now()}
	c.life, c.end = context.WithCancel(context.Background())
	if c.ids, err = box.copyPerson(ctx, live, stage.Options.Groups); err != nil {
		c.close()
		return nil, err
	}
	p.mu.Lock()
	old := p.chats[operator]
	if p.chats == nil {
		p.chats = map[string]*Chat{}
	}
	p.chats[operator] = c
	p.mu.Unlock()
	if old != nil {
		old.close()
	}
	return c, nil
}

// copyPerson copies their links, their memories and the agents' grants.
func (s *Sandbox) copyPerson(ctx context.Context, live store.Reader, groups people.Groups) (chat.Readers, error) {
	person, personErr := people.Find(live, s.Scene.Person)
	memories, memoriesErr := Memories(live, s.Scene.Person, groups, copiedMemories)
	standings, err := live.Standings()
	if err = errors.Join(err, personErr, memoriesErr); err != nil {
		return nil, err
	}
	return person.IDs, s.Store.Write(ctx, func(tx *store.Tx) (err error) {
		for _, id := range person.IDs {
			if id != person.ID {
				err = errors.Join(err, tx.Link(person.ID, id, true))
			}
		}
		for _, m := range memories {
			_, addErr := tx.AddMemory(m)
			err = errors.Join(err, addErr)
		}
		for _, standing := range standings {
			err = errors.Join(err, tx.Grant(standing.Agent, standing.Topic, standing.GrantedBy))
		}
		return err
	})
}

// Say adds an Exchange. It goes on if the operator leaves, and ends with the chat.
func (c *Chat) Say(stage Stage, m Message) error {
	c.speaking.Lock()
	defer c.speaking.Unlock()
	if c.life.Err() != nil || len(c.Exchanges()) == maxExchanges {
		return errors.New("this chat is over; start a new one")
	}
	e, err := c.box.Say(c.life, stage, m)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exchanges, c.used = append(c.exchanges, e), time.Now()
	return nil
}

// Exchanges returns those so far.
func (c *Chat) Exchanges() []Exchange {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.exchanges)
}

func (c *Chat) isIdle() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.used) > chatLife
}

func (c *Chat) close() {
	c.end()
	c.speaking.Lock()
	defer c.speaking.Unlock()
	c.box.Close()
}

// Forget ends the chats that hold a copy of what is known of any of the ids.
func (p *Playground) Forget(ids chat.Readers) {
	p.endAll(func(c *Chat) bool { return slices.ContainsFunc(ids, c.ids.Has) })
}

// Expire ends the chats in which nothing has been said for an hour.
func (p *Playground) Expire() { p.endAll((*Chat).isIdle) }

// Close ends every chat.
func (p *Playground) Close() { p.endAll(func(*Chat) bool { return true }) }

func (p *Playground) endAll(over func(*Chat) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for operator, c := range p.chats {
		if over(c) {
			delete(p.chats, operator)
			c.close()
		}
	}
}
