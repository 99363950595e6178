package proof

import (
	"strconv"
	"strings"
	"sync"
	"time"

	"parley/channels/channeltest"
	"parley/chat"
	"parley/web/api"
)

// Each message carries its number after askMark. The model repeats the number in a
// tool call and in its answer. Marks pass unchanged through forms, JSON and MIME.
const (
	askMark    = "ask-"
	callMark   = "errand-"
	answerMark = "answer-"
)

// marks returns the numbers that follow mark in text.
func marks(text, mark string) (numbers []int) {
	for {
		_, rest, found := strings.Cut(text, mark)
		if !found {
			return numbers
		}
		text = strings.TrimLeft(rest, "0123456789")
		if n, err := strconv.Atoi(rest[:len(rest)-len(text)]); err == nil {
			numbers = append(numbers, n)
		}
	}
}

// ledger is all that was seen from outside Parley.
type ledger struct {
	mu sync.Mutex
	// messages are by number, which is also the order in which each person wrote.
	messages []*message
	// replies are in the order in which the providers took them.
	replies []reply
	// upsets are the faults of nodes and databases. In longFreezes, a node was replaced and woke.
	upsets, longFreezes []period
	// prompts hold the messages in each request to the model.
	prompts [][]int
	// outages are times in which nothing could be stored.
	outages []period
	// rejections counts, by way, the sends that were to be refused for good.
	rejections map[string]int
}

type message struct {
	number int
	way    *way
	from   chat.ID

	written, acknowledged, prompted, answered moment
	// refused is true if the model refused for good to answer it.
	refused   bool
	toolCalls int
	// stored is Parley's own account of it, once it has been audited.
	stored []api.Arrival
}

// reply answers nothing if it is a notice of Parley's own.
type reply struct {
	to      chat.ID
	answers []int
	taken   time.Time
}

type period struct{ from, to time.Time }

// overlaps counts the others that share some time with p.
func (p period) overlaps(others []period) (n int) {
	for _, other := range others {
		if other.from.Before(p.to) && p.from.Before(other.to) {
			n++
		}
	}
	return n
}

// moment is the first time that something happened. Its time may be read once passed is closed.
type moment struct {
	time.Time
	passed chan struct{}
}

func (m *moment) note() {
	if m.IsZero() {
		m.Time = time.Now()
		close(m.passed)
	}
}

func (l *ledger) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

// timed adds the time that do takes to one of the ledger's lists.
func (l *ledger) timed(list *[]period, do func()) {
	from := time.Now()
	do()
	l.update(func() { *list = append(*list, period{from, time.Now()}) })
}

// add enters a message that is about to be written.
func (l *ledger) add(w *way, from chat.ID) *message {
	m := &message{way: w, from: from}
	for _, event := range []*moment{&m.written, &m.acknowledged, &m.prompted, &m.answered} {
		event.passed = make(chan struct{})
	}
	l.update(func() {
		m.number = len(l.messages)
		m.written.note()
		l.messages = append(l.messages, m)
	})
	return m
}

func (m *message) mark() string { return askMark + strconv.Itoa(m.number) }

// each changes the messages with the given numbers.
func (l *ledger) each(numbers []int, change func(*message)) {
	l.update(func() {
		for _, n := range numbers {
			change(l.messages[n])
		}
	})
}

// acknowledge notes that Parley has taken a delivery from its provider.
func (l *ledger) acknowledge(delivery string) {
	l.each(marks(delivery, askMark), func(m *message) { m.acknowledged.note() })
}

// receive notes that a provider has taken a reply from Parley.
func (l *ledger) receive(sent channeltest.Sent) {
	answers := marks(sent.Text, answerMark)
	l.update(func() { l.replies = append(l.replies, reply{sent.To, answers, time.Now()}) })
	l.each(answers, func(m *message) { m.answered.note() })
}

// since returns the messages from a number on.
func (l *ledger) since(number int) (messages []*message) {
	l.update(func() { messages = l.messages[number:] })
	return messages
}
