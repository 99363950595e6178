package email

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"parley/channels"
	"parley/channels/email/account"
	"parley/channels/email/sendgrid"
)

func (s *settings) HookURL(env channels.Env) string {
	hook := cmp.Or(env.HookURL, "https://<your public_url>/hooks/"+env.Name)
	if s.SendGrid != nil && s.SendGrid.InboundPassword != "" {
		return strings.Replace(hook, "://", "://parley:<inbound_password>@", 1)
	}
	return hook
}

func (s *settings) Guide(env channels.Env) string {
	var steps []string
	if s.IMAP != nil {
		steps = append(steps, fmt.Sprintf("Start Parley, then write to %s. Mail that was in the mailbox before the first start is left alone.", s.Address))
	}
	withPassword := s.HookURL(env)
	if s.SendGrid.takesMail() {
		steps = append(steps,
			"Point the MX record of the receiving host at mx.sendgrid.net.",
			"In SendGrid, under Settings > Inbound Parse, add that host, tick \"POST the raw, full MIME message\" and give this URL:\n  "+withPassword)
	}
	if s.SMTP == nil && s.SendGrid.sends() {
		steps = append(steps, fmt.Sprintf("In SendGrid, under Settings > Sender Authentication, authenticate the domain of %s.", s.Address))
		if s.SendGrid.InboundPassword+s.SendGrid.EventPublicKey != "" {
			steps = append(steps, "To learn of failed sends, add an Event Webhook for Delivered, Bounced and Dropped with this URL:\n  "+withPassword)
		}
	}
	return strings.Join(steps, "\n")
}

func (a *adapter) Check(ctx context.Context) ([]string, error) {
	var receiving error
	if a.mailbox != nil {
		receiving = a.mailbox.Check(ctx)
	}
	warnings, sending := a.settings.warnings(), a.sender.Check(ctx)
	if errors.Is(sending, sendgrid.ErrUntested) {
		warnings, sending = append(warnings, sending.Error()), nil
	}
	return warnings, errors.Join(receiving, sending)
}

func (s *settings) warnings() []string {
	var warnings []string
	if s.IMAP != nil && s.TrustAuthResults == "" && s.trusted() == "" {
		warnings = append(warnings, "trust_auth_results is not set, so forged senders go unnoticed and everyone must reply once to be verified; "+
			"set it to the name that starts the Authentication-Results header which your mail server adds")
	}
	if imap := s.imapAccount(nil); imap.Provider() == account.Microsoft && imap.Password != "" {
		warnings = append(warnings, "Microsoft takes no IMAP password: remove imap.password and add an oauth section")
	}
	if s.OAuth != nil && s.oauth().Provider == account.Microsoft && s.OAuth.RefreshToken != "" {
		warnings = append(warnings, "Microsoft's refresh tokens expire, and renewed ones are not kept across restarts; "+
			"an application login (oauth.tenant and oauth.client_secret, with no refresh_token) needs none")
	}
	if s.SMTP != nil && s.SendGrid.sends() {
		warnings = append(warnings, "sendgrid.api_key is unused, since smtp sends the mail")
	}
	return warnings
}
