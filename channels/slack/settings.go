// Package slack connects Parley to one Slack workspace, by the Events API or by
// Socket Mode.
package slack

import (
	"cmp"
	"strings"

	slackapi "github.com/slack-go/slack"

	"parley/channels"
)

// Type returns the channel type "slack".
func Type() channels.Type {
	return channels.Type{
		Name:        "slack",
		Media:       []string{"Slack"},
		Settings:    func() channels.Settings { return &settings{} },
		Example:     "slack:T0:U0",
		Preparation: (&settings{AppToken: "xapp-"}).Guide(channels.Env{}),
		Questions: []channels.Question{
			{Key: "bot_token", Prompt: "Bot User OAuth Token (xoxb-...)", Secret: true},
			{Key: "app_token", Prompt: "App-level token for Socket Mode (xapp-...; empty to use the Events API)", Secret: true},
			{Key: "signing_secret", Prompt: "Signing secret for the Events API (empty with Socket Mode)", Secret: true},
		},
	}
}

type settings struct {
	BotToken      string `yaml:"bot_token" secret:"true"`
	SigningSecret string `yaml:"signing_secret" secret:"true"`
	AppToken      string `yaml:"app_token" secret:"true"`
	APIURL        string `yaml:"api_url"`
}

func (s *settings) socketMode() bool { return s.AppToken != "" }

func (s *settings) Validate(_ channels.Env, fault func(key, problem string)) {
	switch {
	case s.BotToken == "":
		fault("bot_token", "is required")
	case strings.HasPrefix(s.BotToken, "xapp-"):
		fault("bot_token", "holds an app-level token, which belongs in app_token")
	}
	if strings.HasPrefix(s.AppToken, "xoxb-") {
		fault("app_token", "holds a bot token, which belongs in bot_token")
	}
	if s.SigningSecret == "" && !s.socketMode() {
		fault("signing_secret", "is required for the Events API; for Socket Mode, set app_token")
	}
	channels.CheckAPIURL("api_url", s.APIURL, fault)
}

func (s *settings) Open(env channels.Env) channels.Adapter {
	origin := strings.TrimSuffix(cmp.Or(s.APIURL, "https://slack.com"), "/")
	api := slackapi.New(s.BotToken,
		slackapi.OptionAPIURL(origin+"/api/"),
		slackapi.OptionAppLevelToken(s.AppToken),
		slackapi.OptionHTTPClient(statusChecker{env.HTTP}))
	return &adapter{
		settings: *s,
		env:      env,
		origin:   origin,
		api:      api,
		people:   newDirectory(api, env.Log),
		statuses: newStatuses(api, env.Log),
		edits:    newEditBudget(),
	}
}
