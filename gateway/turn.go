package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"parley/agent"
	"parley/chat"
	"parley/gateway/lanes"
	"parley/people"
	"parley/store"
	"parley/threading"
	"parley/workflow"
)

const (
	// maxStarts sets aside a turn that keeps breaking off, so that it blocks nothing.
	maxStarts      = 10
	defaultTimeout = 300 * time.Second
	postponement   = 100 * time.Millisecond
)

// forger reads the messages of a sender who failed their checks. Nobody has this id.
const forger chat.ID = "(forged)"

// errMustLast has a claim made again, to be on disk before a caller hears how the run ended.
var errMustLast = errors.New("a run's ending must not be undone")

// turn is one start of a thread's next turn.
type turn struct {
	g     *Gateway
	bell  *lanes.Bell // nil in a trial
	claim *store.Claim
	// more is true if the thread may have entries beyond this turn's.
	more bool
	// postponed is set if the turn was given back, to be tried again after so long.
	postponed time.Duration
	// leave gives up the turn's room on its model, once it has some.
	leave func()

	// Either channel or run is set, unless the entries' channel has left the config.
	channel *channel
	run     *apiRun
	agent   *agent.Agent
	readers people.Audience
	// workflow is nil if the agent answers by itself, and course is its latest run.
	workflow *workflow.Workflow
	course   *workflow.Run
	// proposedIn is, for a decision, the turn that made the proposal.
	proposedIn int64
	// trial is set if the turn is to change nothing. It then holds no real claim.
	trial *workflow.Trial
	// halted ends when staff take the thread over. It is nil outside channels.
	halted context.Context
	halt   context.CancelFunc

	// payer names the sender in meters. accounts are those with a budget, which
	// together leave the turn so many tokens and so much cost.
	payer     string
	accounts  []people.Account
	maxTokens int
	maxCost   float64

	// input is the entries as the model reads them, and earlier what it saw before them.
	input, earlier []chat.Message
	// unsummarized is threading.Window.Unsummarized.
	unsummarized int
	live         *liveness

	mu sync.Mutex
	// recorded is true once the turn has acted, and stored its input with that.
	recorded bool
	// superseded is true if the answer in progress is to be dropped for a newer message.
	superseded bool
	// checkpointed is true if this start may have saved a checkpoint.
	checkpointed bool
	// handOff is why the agent has asked for a person, if it has.
	handOff string
	// called counts the workflows that were run as tools, and nested is their log and spend.
	called int
	nested agent.Draft
	// shares are what the agents in the turn's workflows have spent.
	shares []workflow.Share
}

// ending is how a turn ends.
type ending struct {
	outcome chat.Outcome
	reason  string
	// reply is sent if it is not empty.
	reply agent.Draft
	// kind is that of the send, if it is no plain reply.
	kind store.SendKind
	// postponed means that the turn is not to end, nor to run for so long.
	postponed time.Duration
	// offRecord keeps the exchange out of the thread's history.
	offRecord bool
	// output is the result of a workflow that a caller ran.
	output json.RawMessage
	// forStaff leaves the message to a person, who is told of it unless it is quiet.
	forStaff, quiet bool
	// began is set if the agent ran.
	began    time.Time
	timedOut bool
}

// take runs the thread's next turn, if it has one. After an error the turn is
// unfinished, and is started again later.
func (t *turn) take(ctx context.Context, threadID string) error {
	defer t.leaveSeat()
	early, err := t.claimWithSeat(ctx, threadID)
	if err != nil || t.claim == nil {
		return err
	}
	t.more = t.claim.More
	if early != nil {
		if t.postponed = early.postponed; t.postponed == 0 {
			t.announce(early)
		}
		return nil
	}

	t.live = t.startLiveness()
	defer t.live.end()
	end, err := t.think(ctx)
	if err != nil {
		return err
	}
	draft := t.live.end()
	// A reply is synced with the record of its first attempt, before anyone can see it.
	how := store.Repeatable
	if t.run != nil {
		how = store.Ordinary
	}
	// An answer that has been paid for is kept even if Parley is stopping.
	err = t.g.commitAs(context.WithoutCancel(ctx), how, func(c *change) error { return t.conclude(c, end, draft) })
	if err != nil {
		return err
	}
	if t.claim.Paused {
		t.live.withdraw(draft)
	}
	t.announce(end)
	return nil
}

// makeClaim returns the ending of a turn that needs no model, which it has committed
// together with counting it against the caps.
func (t *turn) makeClaim(ctx context.Context, how store.Manner, threadID string) (early *ending, err error) {
	err = t.g.commitAs(ctx, how, func(c *change) (err error) {
		early, t.channel, t.run = nil, nil, nil
		if t.claim, err = c.Claim(threadID, together); err != nil || t.claim == nil {
			return err
		}
		if early, err = t.begin(c); err != nil || early == nil {
			return err
		}
		if early.postponed > 0 {
			return c.Release(t.claim)
		}
		if t.run != nil && how == store.Repeatable {
			return errMustLast
		}
		return t.conclude(c, early, t.claim.Draft)
	})
	if errors.Is(err, errMustLast) {
		return t.makeClaim(ctx, store.Ordinary, threadID)
	}
	return early, err
}

func (t *turn) leaveSeat() {
	if t.leave != nil {
		t.leave()
		t.leave = nil
	}
}

// together reports whether two messages can have one answer.
func together(first, next store.Entry) bool {
	a, b := first.Message, next.Message
	return first.Kind == store.KindMessage && next.Kind == store.KindMessage && first.Channel == next.Channel &&
		a.Sender == b.Sender && a.Trust == b.Trust &&
		a.Reply.To == b.Reply.To && a.Reply.Place == b.Reply.Place && slices.Equal(a.Reply.Readers(), b.Reply.Readers())
}

// last returns the turn's newest entry, to which the reply goes.
func (t *turn) last() *store.Entry { return &t.claim.Entries[len(t.claim.Entries)-1] }

// audience returns the readers of the turn's messages. What a forger wrote must
// never come before the agent as the words of the address's owner.
func (t *turn) audience() chat.Readers {
	m := &t.last().Message
	if m.Trust == chat.Forged {
		return chat.Readers{forger}
	}
	return m.Reply.Readers()
}

// begin returns the turn's ending if the agent is not to run.
func (t *turn) begin(c *change) (end *ending, err error) {
	entry := t.last()
	if err := t.resolve(entry); err != nil {
		if t.g != t.g.current.Load() {
			return nil, store.ErrStale // the config that has just come may have what is missing
		}
		if t.g.db.HasPeers() && time.Since(entry.Received) < configLag {
			return nil, errUnknown
		}
		return &ending{outcome: chat.Failed, reason: err.Error(), offRecord: true}, nil
	}
	if end, err := t.beginEvent(c); err != nil || end != nil {
		return end, err
	}
	if t.claim.Starts > maxStarts {
		end := t.failure(fmt.Errorf("set aside after it broke off %d times; the log has the causes", maxStarts))
		end.offRecord = true
		return end, nil
	}
	if entry.Kind != store.KindCommand {
		if err := t.takeSeat(); err != nil {
			return nil, err
		}
	}
	if t.readers, err = people.FindAudience(c.Reader, t.audience()); err != nil {
		return nil, err
	}
	if err := t.findPayer(c.Tx); err != nil {
		return nil, err
	}
	if t.claim.Starts > 1 || entry.Kind == store.KindDecision {
		if t.handOff, err = c.Checkpoint(t.claim.TurnID(), handOffName); err != nil {
			return nil, err
		}
		return t.checkBudgets(c, false)
	}
	if err := t.applyShares(c.Tx, t.claim.Entries); err != nil {
		return nil, err
	}
	if entry.Kind == store.KindCommand {
		return t.obey(c)
	}
	if t.claim.Paused && t.channel != nil {
		return t.screenHeld(c)
	}
	if end, err = t.screen(c); end != nil && end.outcome == chat.OverLimit && t.workflow != nil && err == nil {
		// Its question may have had a draft, which this message has outdated.
		end.forStaff, err = c.OutdatedSince(entry.ThreadID, entry.Message.Sender, t.claim.Entries[0].Received)
	}
	return end, err
}

// beginEvent returns the ending for an entry that asks nothing of an agent.
func (t *turn) beginEvent(c *change) (*ending, error) {
	switch entry := t.last(); entry.Kind {
	case store.KindOutreach:
		return &ending{outcome: chat.Outreach, reply: agent.Draft{Text: entry.Message.Text}, kind: entry.Send, offRecord: entry.Send.OffRecord()}, nil
	case store.KindStaff:
		return &ending{outcome: chat.Event, reason: "written by " + string(entry.By), reply: agent.Draft{Text: entry.Message.Text}, kind: store.SendFromStaff}, nil
	case store.KindHandBack:
		return &ending{outcome: chat.Event, reason: "handed back by " + string(entry.By)}, c.Unpause(entry.ThreadID, entry.Received)
	case store.KindDecision:
		return t.beginDecision(c)
	}
	return nil, nil
}

// resolve finds who is to answer an entry.
func (t *turn) resolve(entry *store.Entry) (err error) {
	var agentName string
	if entry.Channel == threading.APIChannel {
		if t.run, err = decodeRun(entry.Run); err != nil {
			return err
		}
		if err := t.run.prepare(t.g); err != nil {
			return err
		}
		agentName, t.workflow = t.run.Agent, t.run.workflow
	} else {
		if t.channel = t.g.channels[entry.Channel]; t.channel == nil {
			return fmt.Errorf("the config no longer has channel %q", entry.Channel)
		}
		agentName, t.workflow = t.channel.Agent, t.channel.Workflow
	}
	if t.agent = t.g.opts.Agents[agentName]; t.agent == nil {
		return fmt.Errorf("the config no longer has agent %q", agentName)
	}
	return nil
}

func (t *turn) applyShares(tx *store.Tx, entries []store.Entry) error {
	for _, entry := range entries {
		for _, share := range entry.Shares {
			if err := tx.ApplyShare(t.claim.ThreadID, share); err != nil {
				return err
			}
		}
	}
	return nil
}
