package telegram

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"parley/channels"
	"parley/chat"
)

type adapter struct {
	env    channels.Env
	secret string // empty when polling
	api    *api

	me     atomic.Pointer[user]
	albums albums
}

func (a *adapter) Traits(to chat.Destination) channels.Traits {
	traits := channels.Traits{Medium: "Telegram", Markup: channels.HTML, Drafts: true, Rate: 30, Gap: time.Second}
	if strings.HasPrefix(string(to.To), idPrefix+"-") {
		// A draft in a group would be a real message, counted against its 20 a minute.
		traits.Drafts, traits.Gap = false, 3*time.Second
	}
	return traits
}

func (*adapter) Address(id chat.ID) (chat.Destination, string, bool) {
	to := chat.Destination{To: id, Room: strings.HasPrefix(string(id), idPrefix+"-")}
	_, err := address(to)
	return to, string(id), err == nil
}

func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	if a.secret == "" {
		return a.poll(ctx, inbox)
	}
	return a.register(ctx, inbox)
}

// identity returns the bot's own account, which only groups need.
func (a *adapter) identity(ctx context.Context) (*user, error) {
	if me := a.me.Load(); me != nil {
		return me, nil
	}
	me := &user{}
	me.ID, _ = strconv.ParseInt(strings.Split(a.api.token, ":")[0], 10, 64)
	// Without getMe there is no name to be mentioned by, but commands and replies work.
	if err := a.api.lookUp(ctx, "getMe", nil, me); err != nil && !refused(err, 404) {
		return nil, err
	}
	a.me.Store(me)
	return me, nil
}

func (a *adapter) Check(ctx context.Context) ([]string, error) {
	me := struct {
		JoinsGroups bool `json:"can_join_groups"`
		ReadsGroups bool `json:"can_read_all_group_messages"`
	}{JoinsGroups: true}
	if err := a.api.lookUp(ctx, "getMe", nil, &me); err != nil {
		return nil, err
	}
	var warnings []string
	if me.JoinsGroups && !me.ReadsGroups {
		warnings = append(warnings, "The bot's privacy mode is on, so in groups it hears commands and replies but not @mentions: "+
			"turn it off with /setprivacy at @BotFather and add the bot again, or make the bot an admin")
	}
	if trap := a.webhookTrap(ctx); trap != "" {
		warnings = append(warnings, trap)
	}
	return warnings, nil
}

// webhookTrap describes what is amiss between the config and the bot's webhook, if anything.
func (a *adapter) webhookTrap(ctx context.Context) string {
	if a.secret != "" && a.env.HookURL == "" {
		return registerByHand(a.env)
	}
	if a.secret != "" && a.api.base == officialURL && !callable(a.env.HookURL) {
		return "Telegram calls webhooks only over HTTPS on port 443, 80, 88 or 8443, which public_url is not"
	}
	var hook struct {
		URL       string `json:"url"`
		Waiting   int    `json:"pending_update_count"`
		LastError string `json:"last_error_message"`
	}
	switch err := a.api.lookUp(ctx, "getWebhookInfo", nil, &hook); {
	case err != nil || hook.URL == "":
		return ""
	case a.secret == "" || hook.URL != a.env.HookURL:
		return "The bot has a webhook at another address, which stops receiving when Parley starts"
	case hook.Waiting > 0 && hook.LastError != "":
		return "Telegram cannot deliver to the webhook: " + hook.LastError
	}
	return ""
}

func callable(hookURL string) bool {
	u, err := url.Parse(hookURL)
	return err == nil && u.Scheme == "https" && slices.Contains([]string{"", "443", "80", "88", "8443"}, u.Port())
}
