package proof

import (
	"maps"
	"slices"
	"testing"
	"time"

	"parley/chat"
	"parley/store"
	"parley/web/api"
)

// soundLedger has all that a run may show. One person's messages 0 and 1 are merged,
// 2 calls the tool and is answered twice and once more after a crash, and 3 fails.
// The provider refuses the reply to another person's 4, and takes that to 5.
func soundLedger() *ledger {
	began := time.Now()
	early, late := began.Add(3*time.Second), began.Add(6*time.Second)
	l := &ledger{
		replies: []reply{
			{"a", []int{0, 1}, early}, {"a", []int{2}, early}, {"a", []int{2}, early},
			{"a", nil, early}, {"b", []int{5}, early}, {"a", []int{2}, late},
		},
		upsets:     []period{{early.Add(time.Second), late.Add(-time.Second)}},
		prompts:    [][]int{{0}, {0, 1}, {0, 1, 2}, {0, 1, 2, 3}, {4}, {4, 5}},
		outages:    []period{{began, began.Add(time.Second)}},
		rejections: map[string]int{"way": 1},
	}
	w, sent := &way{name: "way"}, api.Delivery{State: store.Sent}
	for n, m := range []struct {
		from     chat.ID
		turn     int64
		outcome  chat.Outcome
		delivery api.Delivery
	}{
		{"a", 1, chat.Merged, sent}, {"a", 1, chat.Answered, sent},
		{"a", 2, chat.Answered, api.Delivery{State: store.Sent, Uncertain: true}}, {"a", 3, chat.Failed, sent},
		{"b", 4, chat.Answered, api.Delivery{State: store.Failed}}, {"b", 5, chat.Answered, sent},
	} {
		l.messages = append(l.messages, &message{
			number: n, way: w, from: m.from, refused: m.outcome == chat.Failed,
			written: moment{Time: began.Add(time.Millisecond)}, acknowledged: moment{Time: began.Add(2 * time.Second)},
			stored: []api.Arrival{{TurnID: m.turn, Outcome: m.outcome, Delivery: &m.delivery}},
		})
	}
	l.messages[2].toolCalls = 1
	return l
}

func TestEachCheckCanFail(t *testing.T) {
	if broken := soundLedger().check(); len(broken) > 0 {
		t.Fatalf("a sound ledger shows: %v", broken)
	}
	for name, c := range map[string]struct {
		promise string
		doctor  func(*ledger)
	}{
		"never acknowledged":         {hasOutcome, func(l *ledger) { l.messages[5].acknowledged = moment{} }},
		"acknowledged and lost":      {hasOutcome, func(l *ledger) { l.messages[5].stored = nil }},
		"stored twice":               {hasOutcome, func(l *ledger) { l.messages[5].stored = slices.Repeat(l.messages[5].stored, 2) }},
		"left waiting":               {hasOutcome, func(l *ledger) { l.messages[5].stored[0].Outcome = "waiting" }},
		"failed for no reason":       {hasOutcome, func(l *ledger) { l.messages[3].refused = false }},
		"acknowledged in an outage":  {storedFirst, func(l *ledger) { l.messages[0].acknowledged = l.messages[0].written }},
		"reply lost":                 {replyArrives, func(l *ledger) { l.replies = slices.Delete(l.replies, 4, 5) }},
		"uncertain reply lost":       {replyArrives, func(l *ledger) { l.replies = slices.Delete(l.replies[:5], 1, 3) }},
		"notice lost":                {replyArrives, func(l *ledger) { l.replies = slices.Delete(l.replies, 3, 4) }},
		"merged and not read":        {replyArrives, func(l *ledger) { l.replies[0].answers = []int{1} }},
		"send given up":              {replyArrives, func(l *ledger) { clear(l.rejections) }},
		"replies swapped":            {inOrder, func(l *ledger) { l.replies[0], l.replies[1] = l.replies[1], l.replies[0] }},
		"history swapped":            {inOrder, func(l *ledger) { l.prompts[2] = []int{1, 0, 2} }},
		"twice in a prompt":          {inOrder, func(l *ledger) { l.prompts[2] = []int{0, 1, 1, 2} }},
		"reply misdirected":          {rightPerson, func(l *ledger) { l.replies[2].to = "b" }},
		"histories mixed":            {rightPerson, func(l *ledger) { l.prompts[5] = []int{3, 4, 5} }},
		"tool called twice":          {toolRunsOnce, func(l *ledger) { l.messages[2].toolCalls++ }},
		"repeat not marked":          {repeatsAllowed, func(l *ledger) { l.messages[2].stored[0].Delivery.Uncertain = false }},
		"repeated twice":             {repeatsAllowed, func(l *ledger) { l.replies[5].taken = l.replies[2].taken }},
		"repeated twice in a crash":  {repeatsAllowed, func(l *ledger) { l.replies = append(l.replies, l.replies[5]) }},
		"repeat not looked up":       {repeatsAllowed, func(l *ledger) { l.messages[2].way.looksUp = true }},
		"repeated twice in a freeze": {repeatsAllowed, func(l *ledger) { l.messages[2].way.looksUp, l.longFreezes = true, l.upsets }},
		"notice repeated":            {repeatsAllowed, func(l *ledger) { l.replies = append(l.replies, l.replies[3]) }},
		"failed and answered":        {repeatsAllowed, func(l *ledger) { l.replies = append(l.replies, reply{to: "a", answers: []int{3}}) }},
	} {
		l := soundLedger()
		c.doctor(l)
		if broken := slices.Collect(maps.Keys(l.check())); !slices.Equal(broken, []string{c.promise}) {
			t.Errorf("%s: breaks %q, want %q", name, broken, c.promise)
		}
	}
}

func TestGrowthIsToldFromWarmingUpAndCollection(t *testing.T) {
	var level, leaking []float64
	for i := range 400 {
		heap := float64(40*min(i, 50)/50+i%7*5) * mebibyte
		level, leaking = append(level, heap), append(leaking, heap+float64(i)*mebibyte/20)
	}
	heap := gauge{slack: 2 * mebibyte}
	if early, late, grown := heap.growth(level); grown {
		t.Errorf("a level heap grew from %v to %v", early, late)
	}
	if early, late, grown := heap.growth(leaking); !grown {
		t.Errorf("a leak from %v to %v was missed", early, late)
	}
}
