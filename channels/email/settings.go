// Package email is the mail channel. Mail comes in by IMAP, by SendGrid's Inbound
// Parse or both, and goes out by SMTP or by SendGrid.
package email

import (
	"cmp"
	"strings"

	"parley/channels"
	"parley/channels/email/account"
	"parley/channels/email/compose"
	"parley/channels/email/sendgrid"
)

// Type describes the "email" channel.
func Type() channels.Type {
	return channels.Type{
		Name:  "email",
		Media: []string{"email"},
		Settings: func() channels.Settings {
			return &settings{ThreadBy: byMail, MaxRepliesPerHour: 20, MaxRepliesPerDay: 100}
		},
		Example:     "visitor@example.com",
		Preparation: "Give the agent a mailbox of its own. For SendGrid, leave the servers empty and fill in the sendgrid keys instead.",
		Questions: []channels.Question{
			{Key: "address", Prompt: "The agent's mail address"},
			{Key: "imap.url", Prompt: "IMAP server", Default: "imaps://imap.gmail.com"},
			{Key: "imap.password", Prompt: "IMAP password (for Gmail, an app password)", Secret: true},
			{Key: "smtp.url", Prompt: "SMTP server", Default: "smtps://smtp.gmail.com"},
			{Key: "smtp.password", Prompt: "SMTP password (usually the same)", Secret: true},
		},
	}
}

const (
	byMail    = "mail"
	bySender  = "sender"
	trustNone = "none"
)

type settings struct {
	Address string   `yaml:"address"`
	Name    string   `yaml:"name"`
	Aliases []string `yaml:"aliases"`

	IMAP     *imapSettings     `yaml:"imap"`
	SMTP     *smtpSettings     `yaml:"smtp"`
	OAuth    *account.OAuth    `yaml:"oauth"`
	SendGrid *sendGridSettings `yaml:"sendgrid"`

	ThreadBy          string `yaml:"thread_by"`
	TrustAuthResults  string `yaml:"trust_auth_results"`
	MaxRepliesPerHour int    `yaml:"max_replies_per_hour"`
	MaxRepliesPerDay  int    `yaml:"max_replies_per_day"`
}

type imapSettings struct {
	URL         string `yaml:"url"`
	Username    string `yaml:"username"`
	Password    string `yaml:"password" secret:"true"`
	Mailbox     string `yaml:"mailbox"`
	PollSeconds int    `yaml:"poll_seconds"`
}

type smtpSettings struct {
	URL      string `yaml:"url"`
	Username string `yaml:"username"`
	Password string `yaml:"password" secret:"true"`
}

type sendGridSettings struct {
	APIKey           string `yaml:"api_key" secret:"true"`
	APIURL           string `yaml:"api_url"`
	InboundPassword  string `yaml:"inbound_password" secret:"true"`
	InboundPublicKey string `yaml:"inbound_public_key"`
	EventPublicKey   string `yaml:"event_public_key"`
}

// takesMail reports whether Inbound Parse is set up. Like sends, it takes nil.
func (s *sendGridSettings) takesMail() bool {
	return s != nil && s.InboundPassword+s.InboundPublicKey != ""
}

func (s *sendGridSettings) sends() bool { return s != nil && s.APIKey != "" }

func (s *settings) Validate(_ channels.Env, fault func(key, problem string)) {
	if s.Address == "" {
		fault("address", "is required")
	} else if !isPlainAddress(s.Address) {
		fault("address", "must be a bare address in ASCII, such as agent@example.com; a display name goes in name")
	}
	for _, alias := range s.Aliases {
		if !isPlainAddress(alias) {
			fault("aliases", "must be bare addresses in ASCII, such as support@example.com, which "+alias+" is not")
		}
	}
	if s.ThreadBy != byMail && s.ThreadBy != bySender {
		fault("thread_by", "must be mail or sender")
	}
	if strings.ContainsAny(s.TrustAuthResults, " ;,") || s.TrustAuthResults == "true" || s.TrustAuthResults == "false" {
		fault("trust_auth_results", "must be gmail, microsoft, none, or the name that starts your server's Authentication-Results")
	}
	if s.MaxRepliesPerHour < 0 {
		fault("max_replies_per_hour", "must be 0 or more")
	}
	if s.MaxRepliesPerDay < 0 {
		fault("max_replies_per_day", "must be 0 or more")
	}
	s.validateWays(fault)
	s.validateServers(fault)
	if s.SendGrid != nil {
		s.SendGrid.validate(fault)
	}
}

func isPlainAddress(address string) bool {
	written, ok := compose.Address(address)
	return ok && written == address && !strings.ContainsFunc(address, func(r rune) bool { return r > '~' || r == '*' })
}

func (s *settings) validateWays(fault func(key, problem string)) {
	switch {
	case s.IMAP != nil, s.SendGrid.takesMail():
	case s.SendGrid != nil:
		fault("sendgrid.inbound_password", "is required to authenticate Inbound Parse, unless there is inbound_public_key or imap")
	default:
		fault("imap", "is required to receive mail, unless there is sendgrid.inbound_password")
	}
	if s.SMTP == nil && !s.SendGrid.sends() {
		fault("smtp", "is required to send mail, unless there is sendgrid.api_key")
	}
}

func (s *settings) validateServers(fault func(key, problem string)) {
	if s.IMAP != nil {
		if _, err := account.At(account.IMAP(), s.IMAP.URL); err != nil {
			fault("imap.url", err.Error())
		}
		if s.IMAP.Password == "" && s.OAuth == nil {
			fault("imap.password", "is required unless there is an oauth section")
		}
		if s.IMAP.PollSeconds < 0 || s.IMAP.PollSeconds > 1500 {
			fault("imap.poll_seconds", "must be from 1 to 1500")
		}
	}
	if s.SMTP != nil {
		if _, err := account.At(account.SMTP(), s.SMTP.URL); err != nil {
			fault("smtp.url", err.Error())
		}
		if s.SMTP.Username != "" && s.SMTP.Password == "" && s.OAuth == nil {
			fault("smtp.password", "is required with a username, unless there is an oauth section")
		}
	}
	if s.OAuth == nil {
		return
	}
	s.oauth().Validate(fault)
	if (s.IMAP == nil || s.IMAP.Password != "") && (s.SMTP == nil || s.SMTP.Password != "") {
		fault("oauth", "is unused: it logs in to imap and smtp only where they have no password")
	}
}

func (s *sendGridSettings) validate(fault func(key, problem string)) {
	channels.CheckAPIURL("sendgrid.api_url", s.APIURL, fault)
	if _, err := sendgrid.ParseKey(s.InboundPublicKey); err != nil {
		fault("sendgrid.inbound_public_key", err.Error())
	}
	if _, err := sendgrid.ParseKey(s.EventPublicKey); err != nil {
		fault("sendgrid.event_public_key", err.Error())
	}
}

// imapAccount and smtpAccount return the zero Account if the section is absent.
func (s *settings) imapAccount(tokens *account.Tokens) account.Account {
	if s.IMAP == nil {
		return account.Account{}
	}
	return s.account(account.IMAP(), s.IMAP.URL, s.IMAP.Username, s.IMAP.Password, tokens)
}

func (s *settings) smtpAccount(tokens *account.Tokens) account.Account {
	if s.SMTP == nil {
		return account.Account{}
	}
	return s.account(account.SMTP(), s.SMTP.URL, s.SMTP.Username, s.SMTP.Password, tokens)
}

func (s *settings) account(protocol account.Protocol, url, username, password string, tokens *account.Tokens) account.Account {
	a, _ := account.At(protocol, url) // Validate reports a bad URL
	a.Username, a.Password = cmp.Or(username, s.Address), password
	if password == "" {
		a.Tokens = tokens
	}
	return a
}

func (s *settings) oauth() account.OAuth {
	return s.OAuth.WithPreset(cmp.Or(s.imapAccount(nil).Provider(), s.smtpAccount(nil).Provider()))
}

// trusted returns the server whose Authentication-Results count, or "".
func (s *settings) trusted() string {
	server := strings.ToLower(cmp.Or(s.TrustAuthResults, s.imapAccount(nil).Provider()))
	if server == trustNone {
		return ""
	}
	return server
}
