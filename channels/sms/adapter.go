package sms

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	openapi "github.com/twilio/twilio-go/rest/api/v2010"

	"parley/channels"
	"parley/chat"
)

const whatsAppSandbox = "whatsapp:+14155238886"

type adapter struct {
	settings
	env          channels.Env
	api          *api
	catchUpEvery time.Duration

	sent  recentSends
	heard sync.Map // the set of our addresses whose first use is known to be stored
	// refused is true while Twilio turns the credentials down.
	refused atomic.Bool
}

func (a *adapter) Traits(to chat.Destination) channels.Traits {
	r, _ := a.routeTo(to) // Send reports a destination that is not ours
	if !isWhatsApp(r.theirs) {
		return channels.Traits{Medium: "SMS", Advice: "Keep it short and simple, without emoji.", AnswersKeywords: true, Segmented: true, Rate: a.smsRate()}
	}
	traits := channels.Traits{Medium: "WhatsApp", Markup: channels.Marks, AnswersKeywords: r.confirmed, Rate: 80, Gap: time.Second}
	if r.ours == whatsAppSandbox {
		traits.Rate = 1.0 / 3
	}
	return traits
}

func (*adapter) Address(id chat.ID) (chat.Destination, string, bool) {
	return chat.Destination{To: id}, string(id), addressOf(id) != ""
}

// smsRate returns the messages a second that the channel's kind of sender carries.
func (a *adapter) smsRate() float64 {
	tollFree := []string{"+1800", "+1833", "+1844", "+1855", "+1866", "+1877", "+1888"}
	switch {
	case a.ServiceSID != "" || !strings.Contains(a.From, "+"): // a pool, a short code or a name
		return 10
	case len(a.From) > 5 && slices.Contains(tollFree, a.From[:5]):
		return 3
	}
	return 1
}

func (a *adapter) Check(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	account, err := a.api.rest(ctx).FetchAccount(a.AccountSID)
	if refusalIn(err).Status == http.StatusNotFound {
		return []string{"The credentials are untested: the API does not answer questions about the account"}, nil
	}
	if err != nil {
		return nil, err
	}
	if status := value(account.Status); status == "suspended" || status == "closed" {
		return nil, fmt.Errorf("the Twilio account is %s", status)
	}
	var warnings []string
	if value(account.Type) == "Trial" {
		warnings = append(warnings, "This is a trial account, which can text only numbers that you have verified with Twilio")
	}
	if trap := a.numberTrap(ctx); trap != "" {
		warnings = append(warnings, trap)
	}
	return warnings, nil
}

// numberTrap describes what is amiss in how the number is set up at Twilio, if anything.
func (a *adapter) numberTrap(ctx context.Context) string {
	if a.ServiceSID != "" || !isE164(a.From) {
		return ""
	}
	page, err := a.api.rest(ctx).PageIncomingPhoneNumber(&openapi.ListIncomingPhoneNumberParams{PhoneNumber: &a.From}, "", "")
	if err != nil || page.IncomingPhoneNumbers == nil {
		return ""
	}
	if len(page.IncomingPhoneNumbers) == 0 {
		return fmt.Sprintf("The account does not own %s", a.From)
	}
	number := page.IncomingPhoneNumbers[0]
	hook, fragment, _ := strings.Cut(value(number.SmsUrl), "#")
	hook, _, _ = strings.Cut(hook, "?")
	if hook != a.env.HookURL || value(number.SmsMethod) == http.MethodGet || !strings.Contains(fragment, "rp=") {
		return fmt.Sprintf("The messaging webhook of %s should be %s%s, with HTTP POST", a.From, a.env.HookURL, retryFragment)
	}
	return ""
}
