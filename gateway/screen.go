package gateway

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"time"

	"parley/chat"
	"parley/people"
	"parley/store"
)

// Limits cap what each person can ask on channels. Zero switches one off.
type Limits struct {
	TurnsPerMinute int
	Daily          people.Budget
}

// day names the date in the operator's time zone, by which budgets start afresh.
func (g *Gateway) day() string { return time.Now().In(g.zone).Format(time.DateOnly) }

// accounts returns those of a person, who may be zero, and an agent that have a
// budget. The API's callers are the operator, so only the agent's binds them.
func (g *Gateway) accounts(person people.Account, agentName string) []people.Account {
	name := store.AgentAccount + agentName
	both := []people.Account{person, {Name: name, All: []string{name}, Budget: g.opts.Budgets[agentName]}}
	return slices.DeleteFunc(both, func(a people.Account) bool { return a.Budget == people.Budget{} })
}

func (g *Gateway) charge(tx *store.Tx, accounts []people.Account, used store.Usage) error {
	for _, account := range accounts {
		if err := tx.AddUsage(account.Name, g.day(), used); err != nil {
			return err
		}
	}
	return nil
}

func usageOf(spend store.Spend, turns int) store.Usage {
	return store.Usage{Turns: turns, Tokens: spend.InputTokens + spend.OutputTokens, Cost: spend.Cost}
}

// findPayer names the accounts of the turn's sender.
func (t *turn) findPayer(tx *store.Tx) (err error) {
	var own people.Account
	if m := t.last().Message; t.channel != nil {
		sender, private := t.readers.Only(m.Sender)
		if !private {
			if sender, err = people.Find(tx.Reader, m.Sender); err != nil {
				return err
			}
		}
		own = sender.Account(m.Trust == chat.Verified, t.g.opts.Limits.Daily)
		t.payer = own.All[0]
	}
	t.accounts = t.g.accounts(own, t.agent.Name)
	return nil
}

// screen returns the ending of a turn that may not call the model, or not yet.
// Otherwise it counts the turn as running.
func (t *turn) screen(c *change) (*ending, error) {
	if t.channel != nil {
		// This only saves a model call. Consent is enforced when sending.
		if out, err := c.OptedOut(t.channel.Name, t.last().Message.Reply.To); err != nil || out {
			return &ending{outcome: chat.OptedOut, reason: "the sender has opted out", offRecord: true}, err
		}
	}
	if end, err := t.checkBudgets(c, true); err != nil || end != nil {
		return end, err
	}
	if end, err := t.checkRates(c); err != nil || end != nil {
		return end, err
	}
	for _, account := range t.accounts {
		if err := c.StartRunning(account.Name, t.claim.ThreadID); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// checkBudgets works out what the turn may spend. Unless admitting, it ends no turn.
func (t *turn) checkBudgets(c *change, admitting bool) (*ending, error) {
	t.maxTokens, t.maxCost = math.MaxInt, math.Inf(1)
	needsSegments := t.channel != nil && t.channel.Adapter.Traits(t.last().Message.Reply).Segmented
	for _, account := range t.accounts {
		used, running, err := account.Usage(c.Tx, t.g.day())
		if err != nil {
			return nil, err
		}
		if limit := account.Exhausted(used, running, needsSegments); admitting && limit != "" {
			tell, err := c.reportLimit(t.payer, account.Name, limit)
			return t.overLimit(account.Name, limit, tell), err
		}
		if admitting && account.Crowded(used, running, t.agent.Models[0].Price.Input/1e6) {
			return &ending{postponed: postponement}, nil
		}
		tokens, cost := account.Left(used)
		t.maxTokens, t.maxCost = min(t.maxTokens, tokens), min(t.maxCost, cost)
	}
	return nil, nil
}

func (g *Gateway) minuteCap() people.Cap {
	return people.Cap{Name: "turns a minute", Limit: g.opts.Limits.TurnsPerMinute, Period: time.Minute}
}

// screenHeld is screen for a thread that staff have. A flood joins its history, but
// is not posted to them.
func (t *turn) screenHeld(c *change) (*ending, error) {
	excess, err := people.Spend(c.Tx, t.payer, t.g.minuteCap())
	if err != nil || excess == nil {
		return nil, err
	}
	end := t.held()
	if end.quiet = true; excess.First {
		err = c.alert(t.payer, fmt.Sprint(excess.Cap.Limit, " ", excess.Cap.Name))
	}
	return end, err
}

// checkRates counts the turn against the caps that end floods and loops.
func (t *turn) checkRates(c *change) (*ending, error) {
	if t.channel == nil {
		return nil, nil
	}
	to := t.last().Message.Reply
	excess, err := people.Spend(c.Tx, t.payer, t.g.minuteCap())
	for _, limit := range t.channel.Adapter.Traits(to).ReplyCaps {
		name := fmt.Sprintf("replies on %s in %.0f h", t.channel.Name, limit.Period.Hours())
		if err == nil && excess == nil {
			excess, err = people.Spend(c.Tx, t.payer, people.Cap{Name: name, Limit: limit.Count, Period: limit.Period})
		}
		// A robot may answer from a new address each time, but stays in one chain of mail.
		if err == nil && excess == nil && t.last().Stray && len(to.References) > 0 {
			chain := fmt.Sprintf("chain %x", sha256.Sum256([]byte(to.References[0])))
			excess, err = people.Spend(c.Tx, chain, people.Cap{Name: name + " to one chain of mail", Limit: limit.Count, Period: limit.Period})
		}
	}
	if err != nil || excess == nil {
		return nil, err
	}
	limit := fmt.Sprint(excess.Cap.Limit, " ", excess.Cap.Name)
	if excess.First {
		err = c.alert(t.payer, limit)
	}
	return t.overLimit(t.payer, limit, excess.First), err
}

func (t *turn) overLimit(account, limit string, tell bool) *ending {
	end := &ending{outcome: chat.OverLimit, reason: account + " has reached its limit of " + limit, kind: store.SendNotice}
	if tell && t.run == nil {
		end.reply.Text = overLimitText
	}
	return end
}

// reportLimit alerts the operator to a daily limit that an account has reached, and
// reports whether to tell the person. Each happens once a day.
func (c *change) reportLimit(person, account, limit string) (tell bool, err error) {
	meter := account + " " + limit + " " + c.g.day()
	if n, err := c.Count(account, "alerts "+meter, 24*time.Hour); err != nil {
		return false, err
	} else if n == 1 {
		if err := c.alert(account, limit); err != nil {
			return false, err
		}
	}
	n, err := c.Count(person, "notices "+meter, 24*time.Hour)
	return n == 1, err
}

// hasRoom is agent.Turn.HasRoom.
func (t *turn) hasRoom(spend store.Spend) bool {
	used := usageOf(spend, 0)
	return used.Tokens < t.maxTokens && used.Cost < t.maxCost
}
