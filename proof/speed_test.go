package proof

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/agent/knowledge"
	"parley/channels/telegram/telegramtest"
)

// polling is the plan that the others are held against.
func polling(database string) plan { return plan{ways: []string{telegramPolling}, database: database} }

// BenchmarkWays holds each way in against Telegram's polling, whose own ratios show the noise.
func BenchmarkWays(b *testing.B) {
	onBoth(b, func(b *testing.B, database maker) {
		via := func(name string, chats int) subject {
			return func(t testing.TB) func() figures {
				return newSite(t, plan{ways: []string{name}, database: database(t)}).timeChats(chats, question)
			}
		}
		base := via(telegramPolling, busyChats)
		for _, name := range append(everyChannel(), apiCall) {
			compare(b, name, base, via(name, busyChats))
		}
		compare(b, terminal, base, via(terminal, 8)) // each message is a process
	})
}

// BenchmarkDatabases holds PostgreSQL, which shares the cores, against SQLite.
func BenchmarkDatabases(b *testing.B) {
	compare(b, "postgres", chatting(polling("")), func(t testing.TB) func() figures { return chatting(polling(newPostgresURL(t)))(t) })
}

// BenchmarkAcknowledgement times each way's acknowledgements at 500 messages a second.
func BenchmarkAcknowledgement(b *testing.B) {
	const rate = 500
	onBoth(b, func(b *testing.B, database maker) {
		for _, name := range []string{telegramWebhook, twilio, sendGrid, slackEvents, slackSocket, apiWebhook} {
			compare(b, name, nil, func(t testing.TB) func() figures {
				s := newSite(t, plan{ways: []string{name}, database: database(t)})
				return func() figures {
					defer s.start().stop()
					s.converse(20, 100, time.Second, question)
					first, people := len(s.since(0)), int(s.people.Add(rate))-rate
					steadily(t, rate, 3*time.Second, func(n int) { s.say(s.open[0], people+n%rate, question) })
					messages := s.since(first)
					s.awaitAnswers(messages)
					s.awaitAcknowledgements(messages)
					took := delays(messages, func(m *message) time.Time { return m.acknowledged.Time })
					return figures{"p50-ms": quantile(took, 0.5), "p99-ms": quantile(took, 0.99)}
				}
			})
		}
	})
}

// feature changes a plan, and may return what to do to the running site before it is timed.
type feature func(p *plan) (prepare func(*site))

// BenchmarkFeatures holds turns that use a feature against plain ones.
func BenchmarkFeatures(b *testing.B) {
	onBoth(b, func(b *testing.B, database maker) {
		with := func(f feature) subject {
			return func(t testing.TB) func() figures {
				p := polling(database(t))
				for n := range 50 {
					p.regulars = append(p.regulars, n)
				}
				prepare := f(&p)
				s := newSite(t, p)
				if prepare != nil {
					prepare(s)
				}
				return s.timeChats(len(p.regulars), errand+" It is about w7, w80 and w900.")
			}
		}
		plain := with(func(*plan) func(*site) { return nil })
		compare(b, "tool-100B", plain, with(tool(100)))
		compare(b, "tool-1MB", plain, with(tool(1_000_000)))
		compare(b, "knowledge-10-files", plain, with(files(10)))
		compare(b, "knowledge-1000-files", plain, with(files(1000)))
		compare(b, "memory-10", plain, with(memories(10)))
		compare(b, "memory-10000", plain, with(memories(10_000)))
		compare(b, "workflow-2-steps", plain, with(workflow(2)))
		compare(b, "workflow-100-steps", plain, with(workflow(100)))
	})
}

// tool has each turn call an HTTP tool that acts.
func tool(resultBytes int) feature {
	return func(p *plan) func(*site) {
		p.toolBytes, p.expect = resultBytes, `"act"`
		return nil
	}
}

// files gives the agent documents of about 10 KB.
func files(n int) feature {
	return func(p *plan) func(*site) {
		p.agentKeys, p.expect = "knowledge: [handbook/]", "leaflet"
		return func(s *site) {
			words := vocabulary()
			for i := range n {
				var text strings.Builder
				for section := range 20 {
					fmt.Fprintf(&text, "## Part %d\n\n%s\n\n", section, sentence(words, 100))
				}
				s.writeFile(fmt.Sprintf("handbook/leaflet%d.md", i), text.String())
			}
			defer s.start().stop()
			if !eventually(func() bool {
				status, err := call[knowledge.Status](s, http.MethodGet, "/v1/agents/helper/knowledge", "")
				must(s.t, err)
				return status.Indexed == n
			}) {
				s.t.Fatal("the files were not indexed")
			}
		}
	}
}

// memories are kept for a group that everyone is in.
func memories(n int) feature {
	return func(p *plan) func(*site) {
		var members []string
		for _, person := range p.regulars {
			members = append(members, fmt.Sprintf("%q", telegramtest.ID(telegramtest.UserID(person))))
		}
		p.top, p.expect = "groups: {customers: {members: ["+strings.Join(members, ", ")+"]}}", "Fact "
		return func(s *site) {
			defer s.start().stop()
			var adding errgroup.Group
			adding.SetLimit(32)
			words := vocabulary()
			for i := range n {
				body := fmt.Sprintf(`{"message": "Fact %d: %s"}`, i, sentence(words, 12))
				adding.Go(func() error {
					_, err := s.request(http.MethodPost, "/v1/users/customers/memories", body)
					return err
				})
			}
			must(s.t, adding.Wait())
		}
	}
}

// workflow has conditions, and then the reply.
func workflow(steps int) feature {
	return func(p *plan) func(*site) {
		p.channelKeys, p.top, p.expect = "workflow: route", "workflows:\n  route:\n    trigger: message\n    steps:\n", "Be brief."
		for i := range steps - 1 {
			p.top += fmt.Sprintf("      - {id: s%d, use: flow.condition, if: trigger.message.verified, next: s%d}\n", i, i+1)
		}
		p.top += fmt.Sprintf("      - {id: s%d, use: agent.reply, send: always, instruction: Be brief.}", steps-1)
		return nil
	}
}

// vocabulary draws words by Zipf's law, as they come in real text.
func vocabulary() *rand.Zipf { return rand.NewZipf(seeded(0), 1.1, 1, 50_000) }

func sentence(words *rand.Zipf, length int) string {
	var text strings.Builder
	for range length {
		fmt.Fprintf(&text, "w%d ", words.Uint64()+1)
	}
	return text.String()
}
