// Package relay sends mail through an SMTP server.
package relay

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/emersion/go-smtp"

	"parley/channels"
	"parley/channels/email/account"
	"parley/channels/email/compose"
)

// sendTimeout is how long RFC 5321 has a client wait for the answer to a mail.
const sendTimeout = 10 * time.Minute

// Relay sends through one server, on a few connections that it keeps for a moment
// after use, so that a burst of replies does not become a burst of logins.
type Relay struct {
	account account.Account
	hello   string
	log     *slog.Logger
	slots   chan struct{}

	mu   sync.Mutex
	idle []*link
}

// New returns a Relay that introduces itself with the domain hello.
func New(server account.Account, hello string, log *slog.Logger) *Relay {
	return &Relay{account: server, hello: hello, log: log, slots: make(chan struct{}, Connections(server))}
}

// Connections returns how many mails a Relay sends at once.
func Connections(server account.Account) int {
	if server.Provider() == account.Microsoft {
		return 3 // it refuses more
	}
	return 8
}

// Check logs in and sends nothing.
func (r *Relay) Check(ctx context.Context) error {
	l, err := r.connect(ctx)
	if err != nil {
		return err
	}
	l.quit()
	return nil
}

// Send hands over one mail. A failure is a *channels.SendError.
func (r *Relay) Send(ctx context.Context, m *compose.Mail) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	select {
	case r.slots <- struct{}{}:
		defer func() { <-r.slots }()
	case <-ctx.Done():
		return &channels.SendError{Class: channels.Temporary, Err: errors.New("every SMTP connection is busy")}
	}
	l, err := r.take(ctx)
	if err != nil {
		return err
	}
	stop := l.closeWhenDone(ctx)
	err = r.transact(l.Client, *m)
	if stop() && err == nil {
		r.keep(l)
	} else {
		l.conn.Close()
	}
	return err
}

func (r *Relay) transact(c *smtp.Client, m compose.Mail) error {
	if international, _ := c.Extension("SMTPUTF8"); !international {
		if notASCII(m.To) {
			return &channels.SendError{Class: channels.Permanent, Err: errors.New("the SMTP server takes only ASCII addresses")}
		}
		m.Cc = slices.DeleteFunc(slices.Clone(m.Cc), notASCII)
	}
	var data bytes.Buffer
	if err := m.Encode(&data); err != nil {
		return &channels.SendError{Class: channels.Permanent, Err: err}
	}

	options := &smtp.MailOptions{Size: int64(data.Len()), UTF8: notASCII(m.To) || slices.ContainsFunc(m.Cc, notASCII)}
	if err := c.Mail(m.From, options); err != nil {
		return failure("naming the sender", err, channels.NeedsOperator, channels.Temporary)
	}
	if err := c.Rcpt(m.To, nil); err != nil {
		return failure("naming the recipient", err, channels.Permanent, channels.Temporary)
	}
	for _, cc := range m.Cc {
		err := c.Rcpt(cc, nil)
		if refusal, ok := errors.AsType[*smtp.SMTPError](err); ok && goesWithout(refusal, m) {
			r.log.Warn("the SMTP server refused a copied address; the others get the mail", "message_id", m.MessageID, "code", refusal.Code)
		} else if err != nil {
			return failure("naming a copy", err, channels.Temporary, channels.Temporary)
		}
	}

	w, err := c.Data()
	if err == nil {
		_, err = data.WriteTo(w)
	}
	if err != nil {
		return failure("sending the mail", err, channels.Permanent, channels.Temporary)
	}
	if err := w.Close(); err != nil {
		return failure("ending the mail", err, channels.Permanent, channels.Uncertain)
	}
	return nil
}

// goesWithout reports whether a mail is sent without a copy that was refused. For
// a refusal that may pass, such as greylisting, the whole mail first waits a while.
func goesWithout(refusal *smtp.SMTPError, m compose.Mail) bool {
	return refusal.Code != codeClosing && (!refusal.Temporary() || time.Since(m.Queued) > waitForCopies)
}

const waitForCopies = 10 * time.Minute

func notASCII(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
}
