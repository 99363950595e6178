package proof

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"parley/channels/channeltest"
	"parley/chat"
	"parley/store"
	"parley/web/api"
)

// stranger returns a person who has not written yet.
func (s *site) stranger() int { return int(s.people.Add(1) - 1) }

// anyText is an errand one time in five.
func anyText(random *rand.Rand) string {
	if random.IntN(5) == 0 {
		return errand
	}
	return question
}

// say has a person write, and returns at once.
func (s *site) say(w *way, person int, text string) *message {
	m := s.add(w, w.person(person))
	w.write(person, m.mark()+" "+text)
	return m
}

// await fails the test, from any goroutine, unless the moment comes.
func (s *site) await(m *message, event *moment, what string) bool {
	came := happens(event.passed, channeltest.Patience)
	if !came {
		s.complain("%s on %s was not %s", m.mark(), m.way.name, what)
	}
	return came
}

// converse runs so many chats at once, until limit messages are written or the time
// is up. Each person waits for every reply, and a stranger leaves after ten.
func (s *site) converse(chats, limit int, within time.Duration, text string) []*message {
	first, deadline := len(s.since(0)), time.Now().Add(within)
	var talking sync.WaitGroup
	for i := range chats {
		talking.Go(func() {
			person := 0
			for turn := 0; turn < limit/chats && time.Now().Before(deadline); turn++ {
				if s.regulars != nil {
					person = s.regulars[i]
				} else if turn%10 == 0 {
					person = s.stranger()
				}
				if m := s.say(s.open[0], person, text); !s.await(m, &m.answered, "answered") {
					return
				}
			}
		})
	}
	if talking.Wait(); s.t.Failed() {
		s.t.FailNow()
	}
	return s.since(first)
}

// steadily calls write so many times a second, however Parley keeps up.
func steadily(t testing.TB, rate int, d time.Duration, write func(n int)) {
	began := time.Now()
	for n := 0; n < int(d.Seconds()*float64(rate)) && !t.Failed(); n++ {
		time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / time.Duration(rate))))
		write(n)
	}
}

// awaitAnswers stops the test unless all the messages are answered.
func (s *site) awaitAnswers(messages []*message) {
	for _, m := range messages {
		if !s.await(m, &m.answered, "answered") {
			s.t.FailNow()
		}
	}
}

func (s *site) awaitAcknowledgements(messages []*message) {
	for _, m := range messages {
		if !s.await(m, &m.acknowledged, "acknowledged") {
			s.t.FailNow()
		}
	}
}

// audit enters Parley's own account of each message, once it has done with them
// all or has made no progress for a long time. Then it stops the nodes.
func (s *site) audit() {
	written := map[chat.ID][]*message{}
	for _, m := range s.since(0) {
		written[m.from] = append(written[m.from], m)
	}
	patient := true
	for person, messages := range written {
		var inbox api.Inbox
		var err error
		patient = eventually(func() bool {
			inbox, err = call[api.Inbox](s, http.MethodGet, "/v1/users/"+url.PathEscape(string(person))+"/inbox?limit=10000", "")
			return !patient || err == nil && len(inbox.Messages) >= len(messages) && !slices.ContainsFunc(inbox.Messages, unfinished)
		}) && patient
		must(s.t, err)
		for _, arrival := range inbox.Messages {
			s.each(marks(arrival.Text, askMark), func(m *message) { m.stored = append(m.stored, arrival) })
		}
		for _, m := range messages { // a provider may still be trying
			patient = patient && (m.way.silent || happens(m.acknowledged.passed, channeltest.Patience))
		}
	}
	s.stop()
}

func unfinished(a api.Arrival) bool {
	state := deliveryOf(a).State
	return a.Outcome == "waiting" || state == store.Queued || state == store.Sending
}

func deliveryOf(a api.Arrival) api.Delivery { return *cmp.Or(a.Delivery, &api.Delivery{}) }
