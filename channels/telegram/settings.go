// Package telegram connects a channel to a Telegram bot, by polling or by webhook.
package telegram

import (
	"fmt"
	"strings"

	"parley/channels"
)

// Type returns the channel type "telegram".
func Type() channels.Type {
	return channels.Type{
		Name:        "telegram",
		Media:       []string{"Telegram"},
		Settings:    func() channels.Settings { return &settings{} },
		Example:     "telegram:1",
		Preparation: "In Telegram, send /newbot to @BotFather. It answers with the token.",
		Questions: []channels.Question{
			{Key: "token", Prompt: "Bot token from @BotFather", Secret: true},
		},
	}
}

type settings struct {
	Token         string `yaml:"token" secret:"true"`
	WebhookSecret string `yaml:"webhook_secret" secret:"true"`
	APIURL        string `yaml:"api_url"`
}

func (s *settings) Validate(_ channels.Env, fault func(key, problem string)) {
	switch {
	case s.Token == "":
		fault("token", "is required")
	case strings.ContainsFunc(s.Token, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/?#%", r) }):
		fault("token", "has a space or another character that no bot token has")
	}
	if len(s.WebhookSecret) > 256 || strings.ContainsFunc(s.WebhookSecret, func(r rune) bool { return !isWordChar(r) && r != '-' }) {
		fault("webhook_secret", "must be at most 256 letters, digits, _ and -")
	}
	channels.CheckAPIURL("api_url", s.APIURL, fault)
}

func (s *settings) Guide(env channels.Env) string {
	receiving := "Parley polls Telegram, so there is no URL to paste."
	switch {
	case s.WebhookSecret != "" && env.HookURL != "":
		receiving = fmt.Sprintf("Parley registers the webhook %s when it starts.", env.HookURL)
	case s.WebhookSecret != "":
		receiving = registerByHand(env) + "."
	}
	return receiving + "\nFor the bot to hear @mentions in groups, send /setprivacy to @BotFather and choose Disable before you add it."
}

func registerByHand(env channels.Env) string {
	return fmt.Sprintf("With no public_url, Parley cannot register its webhook: call setWebhook yourself, "+
		"with the public address of /hooks/%s as url, webhook_secret as secret_token and %s as allowed_updates", env.Name, wantedUpdates)
}

func (s *settings) Open(env channels.Env) channels.Adapter {
	return &adapter{env: env, secret: s.WebhookSecret, api: newAPI(s, env.HTTP)}
}
