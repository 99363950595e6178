package proof

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"parley/channels/channeltest"
	"parley/channels/email/emailtest"
	"parley/channels/slack/slacktest"
	"parley/channels/sms/smstest"
	"parley/channels/telegram/telegramtest"
	"parley/chat"
	"parley/store/storetest"
)

// The ways in.
const (
	telegramPolling = "telegram-polling"
	telegramWebhook = "telegram-webhook"
	twilio          = "twilio"
	sendGrid        = "sendgrid"
	imap            = "imap"
	slackEvents     = "slack-events"
	slackSocket     = "slack-socket"
	apiCall         = "api"
	apiWebhook      = "api-webhook" // a call that has its result posted back
	terminal        = "cli"
)

func everyChannel() []string {
	return []string{telegramPolling, telegramWebhook, twilio, sendGrid, imap, slackEvents, slackSocket}
}

// way is how people reach a site.
type way struct {
	name string
	// person and write are those of channeltest.Provider.
	person func(n int) chat.ID
	write  func(n int, text string)

	// The channel's name, type and further keys. The API and the terminal have no provider.
	channel, kind, keys string
	provider            provider
	// queued is true if messages wait in one line, so that people need not wait for
	// an acknowledgement to keep their order. In a mailbox none is ever seen.
	queued, silent bool
	// looksUp is true if Parley can ask whether a send arrived, and so need never repeat one.
	looksUp bool
}

type provider interface {
	channeltest.Provider
	HoldFor(time.Duration)
}

// openWay starts a fake that reports to the ledger and keeps no events of its own.
func (s *site) openWay(name string) *way {
	w := &way{name: name, channel: name}
	switch name {
	case telegramPolling:
		p := telegramtest.New(s.t)
		p.Confirmed.Watch(func(update json.RawMessage) { s.acknowledge(string(update)) })
		discard(&p.Posts, &p.Calls, &p.Typing, &p.Drafts)
		w.channel, w.kind, w.provider, w.queued = storetest.FilledChannel, "telegram", p, true
	case telegramWebhook:
		p := telegramtest.NewWebhook(s.t)
		p.Rush(s.front)
		discard(&p.Posts, &p.Calls, &p.Typing, &p.Drafts)
		w.kind, w.provider = "telegram", p
	case twilio:
		p := smstest.New(s.t)
		p.Rush(s.front)
		discard(&p.Posts, &p.Listings)
		w.kind, w.provider, w.looksUp = "twilio", p, true
	case sendGrid:
		p := emailtest.NewSendGrid(s.t, emailtest.SendGridOptions{})
		p.Rush(s.front)
		discard(p.Mails())
		w.kind, w.provider = "email", p
	case imap:
		p := emailtest.NewServers(s.t, emailtest.Options{})
		discard(p.Mails(), &p.Idles)
		w.kind, w.provider, w.queued, w.silent = "email", p, true, true
	case slackEvents:
		p := slacktest.NewEvents(s.t)
		p.Courier.Rush(s.front)
		discard(&p.Posts, &p.Calls, &p.Statuses)
		w.kind, w.provider, w.looksUp = "slack", p, true
	case slackSocket:
		p := slacktest.NewSocket(s.t)
		p.Acks.Watch(s.acknowledge)
		discard(&p.Posts, &p.Calls, &p.Statuses)
		w.kind, w.provider, w.looksUp = "slack", p, true
	default:
		return s.openCaller(w)
	}
	if w.kind == "email" {
		w.keys = "thread_by: sender" // a person has one thread on every way
	}
	w.person, w.write = w.provider.Person, w.provider.Write
	w.provider.Attach(channeltest.PublicURL+"/hooks/"+w.channel, frontURL+"/hooks/"+w.channel)
	w.provider.Sent().Watch(s.receive)
	return w
}

func discard(queues ...interface{ Discard() }) {
	for _, q := range queues {
		q.Discard()
	}
}

// result is the part of a run's result that names its answer and its thread.
type result struct {
	Text     string
	ThreadID chat.ID
}

// openCaller opens a way on which each person has a thread named after them.
func (s *site) openCaller(w *way) *way {
	var webhook string
	if w.name == apiWebhook {
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			var run result
			if body, err := io.ReadAll(r.Body); err == nil && json.Unmarshal(body, &run) == nil {
				s.receive(channeltest.Sent{To: run.ThreadID, Text: run.Text})
			}
		}))
		s.t.Cleanup(receiver.Close)
		webhook = fmt.Sprintf(`, "webhookUrl": %q`, receiver.URL)
	}
	ask := func(who chat.ID, text string) (result, error) {
		if w.name != terminal {
			return call[result](s, http.MethodPost, "/v1/run",
				fmt.Sprintf(`{"userMessage": %q, "threadId": %q, "userId": %[2]q, "useMemory": true%s}`, text, who, webhook))
		}
		cmd := s.command(nil, "ask", "--thread", string(who), "--user", string(who), text)
		output, err := cmd.CombinedOutput()
		if err != nil {
			return result{}, fmt.Errorf("%w: %s", err, output)
		}
		s.commandCPU.Add(int64(cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()))
		return result{string(output), who}, nil
	}
	w.person = func(n int) chat.ID { return chat.ID(fmt.Sprint("caller-", n)) }
	w.write = func(n int, text string) {
		go func() {
			run, err := ask(w.person(n), text)
			if err != nil {
				s.complain("%s: %v", w.name, err)
				return
			}
			if s.acknowledge(text); webhook == "" {
				s.receive(channeltest.Sent{To: run.ThreadID, Text: run.Text})
			}
		}()
	}
	return w
}

// complain fails the test from any goroutine, unless the test has ended.
func (s *site) complain(format string, args ...any) {
	if s.t.Context().Err() == nil {
		s.t.Errorf(format, args...)
	}
}
