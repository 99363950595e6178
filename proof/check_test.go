package proof

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"parley/chat"
	"parley/store"
	"parley/web/api"
)

// The promises that a ledger is held to.
const (
	hasOutcome     = "every message is acknowledged, and has one fitting outcome"
	storedFirst    = "nothing is acknowledged while it cannot be stored"
	replyArrives   = "every reply arrives"
	inOrder        = "no thread is out of order"
	rightPerson    = "nothing reaches the wrong person"
	toolRunsOnce   = "no tool call is repeated"
	repeatsAllowed = "a reply is repeated only where the delivery promise allows, and is marked"
)

// breaches lists, by promise, how it was broken.
type breaches map[string][]string

func (b breaches) add(promise, format string, args ...any) {
	b[promise] = append(b[promise], fmt.Sprintf(format, args...))
}

func (m *message) String() string {
	text := fmt.Sprintf("%s from %s on %s", m.mark(), m.from, m.way.name)
	if len(m.stored) > 0 {
		a := m.stored[0]
		text += fmt.Sprintf(" [entry %d, turn %d: %s %s %+v]", a.ID, a.TurnID, a.Outcome, a.Reason, deliveryOf(a))
	}
	return text
}

// verify fails the test for each promise that an audited ledger shows to be broken.
func (l *ledger) verify(t testing.TB) {
	t.Helper()
	for promise, cases := range l.check() {
		t.Errorf("broken %d times: %s", len(cases), promise)
		for _, c := range cases[:min(len(cases), 10)] {
			t.Log(c)
		}
	}
}

func (l *ledger) check() breaches {
	l.mu.Lock()
	defer l.mu.Unlock()
	b := breaches{}
	l.checkMessages(b)
	l.checkPrompts(b)
	copies, notices := l.checkReplies(b)
	l.checkDeliveries(b, copies, notices)
	return b
}

func (l *ledger) checkMessages(b breaches) {
	for _, m := range l.messages {
		switch {
		case m.acknowledged.IsZero() && !m.way.silent:
			b.add(hasOutcome, "%v was never acknowledged", m)
		case len(m.stored) != 1:
			b.add(hasOutcome, "%v is stored %d times", m, len(m.stored))
		case m.stored[0].Outcome == chat.Failed && m.refused:
		case m.stored[0].Outcome != chat.Answered && m.stored[0].Outcome != chat.Merged:
			b.add(hasOutcome, "%v could have been answered", m)
		}
		for _, outage := range l.outages {
			if m.written.After(outage.from) && !m.acknowledged.IsZero() && m.acknowledged.Before(outage.to) {
				b.add(storedFirst, "%v was acknowledged %v into an outage", m, m.acknowledged.Sub(outage.from))
			}
		}
		if m.toolCalls > 1 {
			b.add(toolRunsOnce, "%v had %d calls", m, m.toolCalls)
		}
	}
}

func (l *ledger) checkPrompts(b breaches) {
	for _, prompt := range l.prompts {
		for i := 1; i < len(prompt); i++ {
			if before, m := l.messages[prompt[i-1]], l.messages[prompt[i]]; before.from != m.from {
				b.add(rightPerson, "one prompt had %v and %v", before, m)
			} else if before.number >= m.number {
				b.add(inOrder, "a prompt had %v before %v", before, m)
			}
		}
	}
}

// count is how often a reply has arrived, or notices have for one person.
type count struct {
	all  int
	last time.Time
}

func (c count) with(r reply) count { return count{c.all + 1, r.taken} }

// checkReplies counts the replies to each message, and the notices to each person.
func (l *ledger) checkReplies(b breaches) (copies []count, notices map[chat.ID]count) {
	copies, notices = make([]count, len(l.messages)), map[chat.ID]count{}
	newest := map[chat.ID]int{}
	for _, r := range l.replies {
		if len(r.answers) == 0 {
			notices[r.to] = notices[r.to].with(r)
		}
		for _, n := range r.answers {
			m := l.messages[n]
			if m.from != r.to {
				b.add(rightPerson, "the reply to %v went to %s", m, r.to)
				continue
			}
			if copies[n].all == 0 && n < newest[m.from] {
				b.add(inOrder, "a reply to %v came after that to %v", m, l.messages[newest[m.from]])
			}
			newest[m.from] = max(newest[m.from], n)
			copies[n] = copies[n].with(r)
		}
	}
	return copies, notices
}

// checkDeliveries holds Parley's account of each turn's send against what arrived.
func (l *ledger) checkDeliveries(b breaches, copies []count, notices map[chat.ID]count) {
	failedTurns := map[int64]bool{}
	for _, m := range l.messages {
		if len(m.stored) == 1 && m.stored[0].Outcome == chat.Failed {
			failedTurns[m.stored[0].TurnID] = true
		}
	}
	leastNotices, mostNotices := map[chat.ID]int{}, map[chat.ID]int{}
	counted, rejected := map[int64]bool{}, map[string]int{}
	for _, m := range l.messages {
		if len(m.stored) != 1 || m.stored[0].Outcome == "waiting" {
			continue
		}
		turn, delivery := m.stored[0].TurnID, deliveryOf(m.stored[0])
		last := copies[m.number].last
		if failedTurns[turn] {
			last = notices[m.from].last
		}
		least, most := l.allowedCopies(m.way, delivery, period{m.written.Time, last})
		if !counted[turn] && delivery.State == store.Failed {
			if rejected[m.way.name]++; rejected[m.way.name] > l.rejections[m.way.name] {
				b.add(replyArrives, "more sends failed than the provider refused: %v", m)
			}
		}
		if failedTurns[turn] {
			if !counted[turn] {
				leastNotices[m.from] += least
				mostNotices[m.from] += most
			}
			least, most = 0, 0
		}
		counted[turn] = true
		if n := copies[m.number]; n.all < least {
			b.add(replyArrives, "%v got no reply", m)
		} else if n.all > most {
			b.add(repeatsAllowed, "%v got %d replies", m, n.all)
		}
	}
	checkNotices(b, notices, leastNotices, mostNotices)
}

// checkNotices goes by numbers, since all notices read the same.
func checkNotices(b breaches, notices map[chat.ID]count, least, most map[chat.ID]int) {
	for person, n := range least {
		if notices[person].all < n {
			b.add(replyArrives, "%s got %d notices of %d failed turns", person, notices[person].all, n)
		}
	}
	for person, n := range notices {
		if n.all > most[person] {
			b.add(repeatsAllowed, "%s got %d notices, of at most %d", person, n.all, most[person])
		}
	}
}

// allowedCopies bounds how often a send may arrive while it is under way. One that was
// refused for good may have arrived in earlier attempts, if that was marked.
func (l *ledger) allowedCopies(w *way, d api.Delivery, underWay period) (least, most int) {
	if d.State != store.Failed {
		least = 1
	}
	switch {
	case !d.Uncertain:
		return least, least
	case w.looksUp: // a node that wakes may finish a send that was looked for in vain
		return least, least + underWay.overlaps(l.longFreezes)
	default: // a repeat that is cut short is made again
		return least, 2 + underWay.overlaps(l.upsets)
	}
}

// count returns how many of the ledger's messages fit.
func (l *ledger) count(fits func(*message) bool) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.messages) - len(slices.DeleteFunc(slices.Clone(l.messages), fits))
}
