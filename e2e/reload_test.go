package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"parley/agent/model/modeltest"
	"parley/channels/telegram/telegramtest"
	"parley/store/storetest"
)

const reloaded = "config reloaded"

// change edits a file by hand, and waits for the server to have followed.
func (s *site) change(name, old, replacement string) {
	s.t.Helper()
	before := len(s.server.Logged(reloaded))
	s.write(name, strings.Replace(s.read(name), old, replacement, 1))
	s.server.AwaitLogged(reloaded, before+1)
}

func TestHandEditTakesEffectAndABadOneDoesNot(t *testing.T) {
	open := make(gate)
	s, tg := newChatSite(t, open.answer)
	s.agent = "prompt: '', prompt_file: prompt.txt"
	s.write("prompt.txt", "You are the first.")
	s.start()
	admin := s.operator("owner", "admin")
	tg.Write(0, "under way")
	s.model.Requests.Next(t)
	s.change("prompt.txt", "first", "second")
	close(open)
	equal(t, "the turn in hand", tg.Sent().Next(t).Text, "echo: under way")

	s.write("parley.yaml", strings.Replace(s.read("parley.yaml"), "agent: helper", "agent: helpr", 1))
	contains(t, s.awaitLog("cannot be used"), "helpr")
	contains(t, admin.get("/inbox").body, "the earlier one stays in force", "did you mean")
	tg.Write(0, "next")
	tg.Sent().Next(t)
	contains(t, s.lastRequest().System, "You are the second.")
	equal(t, "model calls", len(s.model.Requests.All()), 2)
	equal(t, "connections", strings.Count(s.logged(), "channel connected"), 1)

	other := telegramtest.New(t)
	s.write("parley.yaml", strings.Replace(s.read("parley.yaml"), tg.URL, other.URL, 1))
	s.change("parley.yaml", "helpr", "helper")
	other.Write(1, "at the new address")
	equal(t, "reply", other.Sent().Next(t).Text, "echo: at the new address")
	lacks(t, admin.get("/inbox").body, "stays in force")
}

func TestReloadsUnderLoadLoseAndRepeatNothing(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, database string) {
		const people, rounds = 20, 10
		s, tg := newChatSite(t, func(r modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: r.Last().Text} })
		s.top = fmt.Sprintf("database: %q", database)
		s.start()
		for round := range rounds {
			for person := range people {
				tg.Write(person, fmt.Sprint(person, " ", round))
			}
			// A slash at the end of the URL makes it a new adapter.
			s.write("parley.yaml", strings.NewReplacer(tg.URL+`/"`, tg.URL+`"`, tg.URL+`"`, tg.URL+`/"`).Replace(s.read("parley.yaml")))
			before := len(s.server.Logged(reloaded))
			s.server.Signal(syscall.SIGHUP)
			for range people {
				tg.Sent().Next(t)
			}
			s.server.AwaitLogged(reloaded, before+1)
		}
		s.stop()
		seen := map[string]bool{}
		for _, sent := range tg.Sent().All() {
			seen[sent.Text] = true
		}
		equal(t, "replies, distinct ones, and model calls", []int{len(tg.Sent().All()), len(seen), len(s.model.Requests.All())}, []int{people * rounds, people * rounds, people * rounds})
	})
}
