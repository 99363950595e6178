package slack

import (
	"context"
	"log/slog"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"
	"golang.org/x/time/rate"

	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
)

type adapter struct {
	settings settings
	env      channels.Env
	origin   string // the Web API's scheme and host
	api      *slackapi.Client

	people   *directory
	statuses *statuses
	edits    *rate.Limiter // for drafts that are still growing
}

var _ interface {
	channels.Adapter
	channels.Finder
	channels.Fetcher
	channels.Typist
	channels.Drafter
} = (*adapter)(nil)

// Traits gives no Rate, since Slack publishes a figure only for each channel.
func (a *adapter) Traits(chat.Destination) channels.Traits {
	return channels.Traits{
		Medium: "Slack", Markup: channels.EscapedMarks,
		Advice: "Keep it brief, as in a chat between colleagues.",
		Drafts: true, KeepsSlash: true, PostsStartThreads: true,
		Gap: time.Second,
	}
}

func (*adapter) Address(id chat.ID) (chat.Destination, string, bool) {
	at, err := spotOf(chat.Destination{To: id})
	if !isUserID(at.channel) {
		// A direct chat's own id would get past the consent of the person in it.
		return chat.Destination{To: id, Room: true}, "", err == nil && !strings.HasPrefix(at.channel, "D")
	}
	return chat.Destination{To: id}, string(id), true
}

func (a *adapter) Listen(ctx context.Context, inbox channels.Inbox) error {
	if a.settings.socketMode() {
		return a.holdSocket(ctx, inbox)
	}
	// Webhooks arrive whatever this call says. It only shows whether they can be answered.
	if _, err := a.people.authenticate(ctx); err != nil && classOf(err) != channels.Permanent {
		return err
	}
	inbox.Connected()
	return nil
}

// tidy does a chore that no reply should wait for. The chore must be safe to
// repeat: it is tried again for two minutes while its failures may pass.
func tidy(log *slog.Logger, what string, chore func(context.Context) error) {
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
		defer cancel()
		for failures := 1; ; failures++ {
			err := chore(ctx)
			if err == nil {
				return
			}
			if !mayPass(err) || retry.Wait(ctx, retry.Delay(failures, time.Minute, channels.Classify(err).After)) != nil {
				log.Warn("could not "+what, "error", err)
				return
			}
		}
	}()
}
