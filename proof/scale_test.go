package proof

import (
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"parley/channels/email/emailtest"
	"parley/chat"
	"parley/store"
)

// BenchmarkWaiting has 10,000 conversations wait on the model at once.
func BenchmarkWaiting(b *testing.B) {
	onBoth(b, func(b *testing.B, database maker) {
		compare(b, "10000", nil, func(t testing.TB) func() figures {
			p := polling(database(t))
			p.modelKeys = "max_concurrent: 10000"
			s := newSite(t, p)
			return func() figures {
				defer s.start().stop()
				first, began := len(s.since(0)), time.Now()
				s.model.gate.Lock()
				for range 10_000 {
					s.say(s.open[0], s.stranger(), question)
				}
				for _, m := range s.since(first) {
					if !s.await(m, &m.prompted, "taken to the model") {
						break
					}
				}
				waiting := time.Now()
				resident, _ := s.memory()
				s.model.gate.Unlock()
				s.awaitAnswers(s.since(first))
				_, peak := s.memory()
				return figures{
					"waiting-MiB": resident, "peak-MiB": peak,
					"s-to-model": waiting.Sub(began).Seconds(), "s-to-replies": time.Since(waiting).Seconds(),
				}
			}
		})
	})
}

// BenchmarkMail times one mail with an attachment, from its arrival to the reply. Its
// ratios hold 25 MB against 2.5 MB.
func BenchmarkMail(b *testing.B) {
	onBoth(b, func(b *testing.B, database maker) {
		for _, name := range []string{imap, sendGrid} {
			sized := func(bytes int) subject {
				return func(t testing.TB) func() figures {
					return newSite(t, plan{ways: []string{name}, database: database(t)}).timeMail(bytes)
				}
			}
			compare(b, name+"-2.5MB", nil, sized(2_500_000))
			compare(b, name+"-25MB", sized(2_500_000), sized(25_000_000))
		}
	})
}

func (s *site) timeMail(bytes int) func() figures {
	// Base64 takes a line of 78 bytes for every 57.
	file := chat.Attachment{Name: "scan.bin", Data: make([]byte, bytes/78*57)}
	_, _ = rand.Read(file.Data) // it cannot fail
	return func() figures {
		defer s.start().stop()
		s.converse(1, 3, time.Second, question)
		// This has the peak counted from now.
		must(s.t, os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", s.running[0].PID), []byte("5"), 0))
		idle, _ := s.memory()
		w := s.open[0]
		m := s.add(w, w.person(s.stranger()))
		w.provider.(emailtest.Provider).Deliver(emailtest.Mail{From: string(m.from), Subject: "A scan", Body: m.mark(), Files: []chat.Attachment{file}})
		arrived := time.Now()
		s.awaitAnswers([]*message{m})
		_, peak := s.memory()
		return figures{"ms": ms(m.answered.Sub(arrived)), "MiB-over-idle": peak - idle, "memory/size": (peak - idle) * mebibyte / float64(bytes)}
	}
}

// BenchmarkSlowDisk adds 5 ms to every sync of whichever process holds the database.
func BenchmarkSlowDisk(b *testing.B) {
	need(b, "strace")
	slow := strings.Fields("strace -D -f -qq -o /dev/null --seccomp-bpf -e trace=fsync,fdatasync -e inject=fsync,fdatasync:delay_exit=5000")
	onBoth(b, func(b *testing.B, database maker) {
		under := func(command []string) subject {
			return func(t testing.TB) func() figures {
				p := polling(database(t, command...))
				if !store.IsURL(p.database) {
					p.under = command
				}
				return chatting(p)(t)
			}
		}
		compare(b, "5ms", under(nil), under(slow))
	})
}

// BenchmarkNodes holds three nodes against one, where a slow model bounds each at 80
// turns a second. Webhooks reach every node, and polled messages only one.
func BenchmarkNodes(b *testing.B) {
	for _, name := range []string{telegramWebhook, telegramPolling} {
		on := func(nodes int) subject {
			return func(t testing.TB) func() figures {
				s := newSite(t, plan{
					ways: []string{name}, database: newPostgresURL(t), nodes: nodes,
					modelKeys: "max_concurrent: 16", think: 200 * time.Millisecond,
				})
				return func() figures {
					defer s.start().stop()
					// Only the middle counts, in which every node has more work than it may take.
					const from, span = time.Second, 3 * time.Second
					began, turns := time.Now().Add(from), 0.0
					for _, m := range s.converse(busyChats, 10_000, from+span, question) {
						if since := m.answered.Sub(began); since >= 0 && since < span {
							turns++
						}
					}
					return figures{"turns/s": turns / span.Seconds()}
				}
			}
		}
		compare(b, name, on(1), on(3))
	}
}
