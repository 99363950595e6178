// Package sms connects a channel to Twilio, for SMS, MMS and WhatsApp.
package sms

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"parley/channels"
)

// Type returns the channel type "twilio".
func Type() channels.Type {
	return channels.Type{
		Name:        "twilio",
		Media:       []string{"SMS", "WhatsApp"},
		Settings:    func() channels.Settings { return &settings{MaxSegments: 80, CatchUp: true} },
		Example:     "+15555550100",
		Preparation: "The Account SID and the Auth Token are on the first page of the Twilio Console. Twilio must be able to reach this server at its public URL.",
		Questions: []channels.Question{
			{Key: "account_sid", Prompt: "Twilio Account SID"},
			{Key: "auth_token", Prompt: "Twilio Auth Token", Secret: true},
			{Key: "from", Prompt: "Twilio number, such as +15005550006 or whatsapp:+15005550006"},
		},
	}
}

// retryFragment has Twilio repeat a webhook that timed out or got a 5xx. By
// default it repeats only one that could not connect.
const retryFragment = "#rc=3&rp=ct,rt,5xx"

type settings struct {
	AccountSID  string `yaml:"account_sid"`
	AuthToken   string `yaml:"auth_token" secret:"true"`
	From        string `yaml:"from"`
	ServiceSID  string `yaml:"messaging_service_sid"`
	MaxSegments int    `yaml:"max_segments"`
	CatchUp     bool   `yaml:"catch_up"`
	APIURL      string `yaml:"api_url"`
}

func (s *settings) Validate(env channels.Env, fault func(key, problem string)) {
	switch {
	case s.AccountSID == "":
		fault("account_sid", "is required")
	case url.PathEscape(s.AccountSID) != s.AccountSID:
		fault("account_sid", "has a space or another character that no Account SID has")
	case strings.HasPrefix(s.AccountSID, "SK"):
		fault("account_sid", "is an API key, which cannot verify webhooks: give the Account SID (AC...) and its Auth Token")
	}
	switch {
	case s.AuthToken == "":
		fault("auth_token", "is required")
	case env.HookURL == "":
		fault("auth_token", "cannot verify Twilio's signatures until the config has a public_url")
	}
	switch {
	case s.From == "" && s.ServiceSID == "":
		fault("from", "is required, unless there is a messaging_service_sid")
	case s.From != "" && !isSender(s.From):
		fault("from", `must be in international form, such as "+15005550006" or "whatsapp:+15005550006", or be a short code or sender name`)
	}
	if s.MaxSegments < 0 {
		fault("max_segments", "must be 0 or more")
	}
	channels.CheckAPIURL("api_url", s.APIURL, fault)
}

func (s *settings) Guide(env channels.Env) string {
	where := fmt.Sprintf(`the number %s and set "A message comes in"`, s.From)
	switch {
	case s.ServiceSID != "":
		where = fmt.Sprintf(`the Messaging Service %s and, under Integration, set "Send a webhook"`, s.ServiceSID)
	case isWhatsApp(s.From):
		where = fmt.Sprintf("the sender %s and set its webhook for incoming messages", s.From)
	}
	return fmt.Sprintf("In the Twilio Console, open %s to this URL, with HTTP POST:\n  %s\nThe part after # makes Twilio repeat a delivery that fails.",
		where, s.HookURL(env))
}

func (*settings) HookURL(env channels.Env) string { return env.HookURL + retryFragment }

func (s *settings) Open(env channels.Env) channels.Adapter {
	return &adapter{settings: *s, env: env, api: newAPI(s, env.HTTP), catchUpEvery: 3 * time.Minute}
}
