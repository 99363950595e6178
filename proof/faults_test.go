package proof

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"parley/channels/channeltest"
	"parley/chat"
)

// trial is a run under faults.
type trial struct {
	*site
	random *rand.Rand
	// tickets each allow one message.
	tickets chan struct{}
	// suffered counts the faults of nodes and databases.
	suffered map[string]int
	// takeovers are the times from losing a node until every channel reached the model again.
	takeovers []time.Duration
}

// fault is a disturbance that has been mended when inflict returns.
type fault struct {
	name    string
	times   int
	inflict func(*trial)
}

func TestPromisesHoldUnderFaults(t *testing.T) {
	// Each of these comes at least once.
	often, seldom := 1+*killCount/20, 1+*killCount/100
	faults := []fault{
		{"node: killed", *killCount, (*trial).kill},
		{"node: frozen briefly", 2 * often, (*trial).freezeBriefly},
	}
	t.Run("sqlite", func(t *testing.T) {
		need(t, "prlimit")
		dir, faults := t.TempDir(), append(slices.Clip(faults), fault{"disk: refused every write", often, (*trial).refuseWrites})
		if mountDisk(t, dir) {
			faults = append(faults, fault{"disk: full", often, func(r *trial) { r.fillDisk(dir) }})
		}
		runTrial(t, plan{database: filepath.Join(dir, "parley.db")}, faults)
	})
	t.Run("postgres", func(t *testing.T) {
		server := newPostgres(t)
		faults := append(slices.Clip(faults),
			fault{"PostgreSQL: restarted", (often + 1) / 2, func(r *trial) { r.restart(server, "fast") }},
			fault{"PostgreSQL: crashed", (often + 1) / 2, func(r *trial) { r.restart(server, "immediate") }})
		if *nodeCount > 1 {
			faults = append(faults,
				fault{"node: frozen until replaced", seldom, (*trial).freezeLong},
				fault{"node: dead until replaced", seldom, (*trial).lose})
		}
		runTrial(t, plan{database: server.url, nodes: *nodeCount}, faults)
	})
}

// runTrial spreads the faults evenly over the messages. Each starts with the load in
// full flow, and the load cannot run ahead of them.
func runTrial(t *testing.T, p plan, faults []fault) {
	// A live draft would be taken for a reply.
	p.ways, p.channelKeys, p.toolBytes, p.mishaps = everyChannel(), "stream: false", 100, newDice()
	r := &trial{site: newSite(t, p).start(), random: seeded(1), tickets: make(chan struct{}), suffered: map[string]int{}}
	var schedule []fault
	for _, f := range faults {
		schedule = append(schedule, slices.Repeat([]fault{f}, f.times)...)
	}
	r.random.Shuffle(len(schedule), func(i, j int) { schedule[i], schedule[j] = schedule[j], schedule[i] })
	step := *messageCount/(len(schedule)+1) + 1

	began := time.Now()
	var talking sync.WaitGroup
	for i := range min(max(step/2, len(r.open)), 200) {
		w := r.open[i%len(r.open)]
		w.provider.HoldFor(stall)
		talking.Go(func() { r.talk(w, seeded(2+i)) })
	}
	r.admit(step)
	for _, f := range schedule {
		var admitting sync.WaitGroup
		admitting.Go(func() { r.admit(step) })
		r.timed(&r.upsets, func() { f.inflict(r) })
		r.suffered[f.name]++
		if admitting.Wait(); t.Failed() {
			break
		}
	}
	close(r.tickets)
	talking.Wait()
	maps.Copy(r.suffered, r.mishaps.settle())
	r.audit()
	r.verify(t)
	t.Log(r.summary(time.Since(began)))
}

func (r *trial) admit(messages int) {
	for range messages {
		select {
		case r.tickets <- struct{}{}:
		case <-time.After(channeltest.Patience):
			r.complain("the load has stalled")
			return
		case <-r.t.Context().Done():
			return
		}
	}
}

// talk plays one stranger after another. They write in bursts now and then, and do
// not wait long for a reply.
func (r *trial) talk(w *way, random *rand.Rand) {
	longest := 30 // enough for a summary
	if w.kind == "email" {
		longest = 20 // what the guard against mail loops allows
	}
	for {
		person := r.stranger()
		for range 1 + random.IntN(longest) {
			select {
			case _, more := <-r.tickets:
				if !more {
					return
				}
			case <-r.t.Context().Done():
				return
			}
			m := r.say(w, person, anyText(random))
			r.disturb(w)
			if !w.queued && !r.await(m, &m.acknowledged, "acknowledged") {
				return
			}
			if random.IntN(5) > 0 {
				happens(m.answered.passed, 2*time.Second)
			}
		}
	}
}

// disturb may have a provider deliver its last message again, or fail its next send.
func (r *trial) disturb(w *way) {
	if r.mishaps.roll("provider: delivered again", 0.02) {
		w.provider.Redeliver()
	}
	for _, f := range []struct {
		name  string
		fault channeltest.Fault
	}{
		{"send: throttled", channeltest.Throttled}, {"send: server error", channeltest.Unavailable},
		{"send: key refused", channeltest.BadCredentials}, {"send: refused for good", channeltest.BadRecipient},
		{"send: taken, connection dropped", channeltest.Unanswered}, {"send: taken, timed out", channeltest.Held},
	} {
		if r.mishaps.roll(f.name, 0.004) {
			if f.fault == channeltest.BadRecipient {
				r.update(func() { r.rejections[w.name]++ })
			}
			w.provider.FailNext(f.fault)
		}
	}
}

func (r *trial) summary(took time.Duration) string {
	var text strings.Builder
	line := func(label string, n int) { fmt.Fprintf(&text, "%8d  %s\n", n, label) }
	fmt.Fprintf(&text, "seed %d, %d nodes, %v\n", *seed, len(r.running), took.Round(time.Second))
	line("messages", len(r.since(0)))
	line("people", int(r.people.Load()))
	for _, outcome := range []chat.Outcome{chat.Answered, chat.Merged, chat.Failed} {
		line("messages "+string(outcome), r.count(func(m *message) bool { return len(m.stored) > 0 && m.stored[0].Outcome == outcome }))
	}
	line("messages with a tool call", r.count(func(m *message) bool { return m.toolCalls > 0 }))
	line("messages written in an outage", r.count(func(m *message) bool {
		return slices.ContainsFunc(r.outages, func(p period) bool { return m.written.After(p.from) && m.written.Before(p.to) })
	}))
	line("replies marked uncertain", r.count(func(m *message) bool {
		return len(m.stored) > 0 && m.stored[0].Outcome == chat.Answered && deliveryOf(m.stored[0]).Uncertain
	}))
	var replies, repeats int
	r.update(func() {
		seen := map[int]bool{}
		for _, reply := range r.replies {
			if replies++; len(reply.answers) > 0 {
				if seen[reply.answers[0]] {
					repeats++
				}
				seen[reply.answers[0]] = true
			}
		}
	})
	line("replies and notices taken by providers", replies)
	line("replies that were repeats", repeats)
	for _, name := range slices.Sorted(maps.Keys(r.suffered)) {
		line(name, r.suffered[name])
	}
	if len(r.takeovers) > 0 {
		line("ms at most from losing a node until every channel worked", int(slices.Max(r.takeovers).Milliseconds()))
	}
	return text.String()
}
