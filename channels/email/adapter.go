package email

import (
	"cmp"
	"context"
	"html"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"parley/channels"
	"parley/channels/email/account"
	"parley/channels/email/compose"
	"parley/channels/email/letter"
	"parley/channels/email/mailbox"
	"parley/channels/email/relay"
	"parley/channels/email/sendgrid"
	"parley/channels/markup"
	"parley/chat"
)

const (
	defaultPollSeconds = 15
	imapTimeout        = time.Minute
	// maxFileBytes keeps a reply, once encoded, within the 25 MB that large
	// providers take.
	maxFileBytes = 17 << 20
)

// sender is a way out.
type sender interface {
	Check(ctx context.Context) error
	Send(ctx context.Context, m *compose.Mail) error
}

type adapter struct {
	settings *settings
	// own holds the address and its aliases, in lower case.
	own     []string
	trusted string
	traits  channels.Traits
	mailbox *mailbox.Watcher // nil without IMAP
	sender  sender
	log     *slog.Logger
}

func (s *settings) Open(env channels.Env) channels.Adapter {
	a := &adapter{settings: s, trusted: s.trusted(), traits: s.traits(), log: env.Log}
	for _, address := range append([]string{s.Address}, s.Aliases...) {
		a.own = append(a.own, strings.ToLower(address))
	}
	var tokens *account.Tokens
	if s.OAuth != nil {
		tokens = account.NewTokens(s.oauth(), env.HTTP)
	}
	if s.IMAP != nil {
		a.mailbox = &mailbox.Watcher{
			Account:  s.imapAccount(tokens),
			Mailbox:  cmp.Or(s.IMAP.Mailbox, "INBOX"),
			MaxBytes: letter.MaxBytes,
			Poll:     time.Duration(cmp.Or(s.IMAP.PollSeconds, defaultPollSeconds)) * time.Second,
			Timeout:  imapTimeout,
		}
	}
	if s.SMTP != nil {
		_, domain, _ := strings.Cut(s.Address, "@")
		a.sender = relay.New(s.smtpAccount(tokens), domain, env.Log)
	} else if s.SendGrid != nil {
		a.sender = &sendgrid.Client{Key: s.SendGrid.APIKey, URL: s.SendGrid.APIURL, HTTP: env.HTTP, Log: env.Log}
	}
	return a
}

func (s *settings) traits() channels.Traits {
	traits := channels.Traits{Medium: "email", Markup: channels.HTML, Advice: "Write only the body of the mail, with no subject line.", ShowsRef: true}
	for _, limit := range []channels.Cap{{Count: s.MaxRepliesPerHour, Period: time.Hour}, {Count: s.MaxRepliesPerDay, Period: 24 * time.Hour}} {
		if limit.Count > 0 {
			traits.ReplyCaps = append(traits.ReplyCaps, limit)
		}
	}
	if s.smtpAccount(nil).Provider() == account.Microsoft {
		traits.Rate = 30.0 / 60
	}
	return traits
}

func (a *adapter) Traits(chat.Destination) channels.Traits { return a.traits }

func (a *adapter) Address(id chat.ID) (to chat.Destination, conversation string, ok bool) {
	if a.settings.ThreadBy == bySender {
		conversation = string(id)
	}
	_, ok = compose.Address(string(id))
	return chat.Destination{To: id}, conversation, ok && strings.Contains(string(id), "@") && !a.isOwn(string(id))
}

func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	if a.mailbox == nil {
		inbox.Connected()
		return nil
	}
	return a.mailbox.Watch(ctx, inbox, func(mails []mailbox.Mail) error {
		arrivals := make([]arrival, len(mails))
		for i, mail := range mails {
			arrivals[i] = a.fromMailbox(mail)
		}
		return a.store(ctx, inbox, arrivals...)
	})
}

func (a *adapter) Webhook(inbox channels.Inbox) http.Handler {
	s := a.settings.SendGrid
	if s == nil || !s.takesMail() && s.EventPublicKey == "" {
		return nil
	}
	mailKey, _ := sendgrid.ParseKey(s.InboundPublicKey) // Validate has read both
	eventKey, _ := sendgrid.ParseKey(s.EventPublicKey)
	hook := &sendgrid.Webhook{
		MailProof:  sendgrid.Proof{Password: s.InboundPassword, Key: mailKey},
		EventProof: sendgrid.Proof{Key: eventKey},
		OnMail: func(ctx context.Context, d *sendgrid.Delivery) error {
			return a.store(ctx, inbox, a.fromSendGrid(d))
		},
		OnEvent: func(ctx context.Context, e sendgrid.Event) error { return a.reportEvent(ctx, inbox, e) },
	}
	if eventKey == nil {
		// SendGrid signs events with a key of their own, so the password alone counts.
		hook.EventProof.Password = s.InboundPassword
	}
	return hook
}

// Render names the files that do not fit, since a mail that is too large would
// take the text down with it.
func (a *adapter) Render(_ chat.Destination, markdown string, files []chat.Attachment) []channels.Part {
	var part channels.Part
	part.Plain, part.Text = markup.Mail(markdown)
	room := int64(maxFileBytes)
	for _, file := range files {
		if size := max(file.Size, int64(len(file.Data))); size <= room {
			part.Files, room = append(part.Files, file), room-size
			continue
		}
		note := "Too large to attach: " + compose.Line(file.Name, 100)
		part.Plain = strings.TrimRight(part.Plain, "\n") + "\n\n" + note
		part.Text += "<p>" + html.EscapeString(note) + "</p>"
	}
	return []channels.Part{part}
}

func (a *adapter) Send(ctx context.Context, out channels.Outgoing) (string, error) {
	mail, err := compose.New(a.settings.Name, a.settings.Address, out)
	if err != nil {
		return "", &channels.SendError{Class: channels.Permanent, Err: err}
	}
	if err := a.sender.Send(ctx, mail); err != nil {
		return "", err
	}
	return mail.MessageID, nil
}
