package gateway

import (
	"time"

	"parley/channels"
	"parley/chat"
	"parley/gateway/delivery"
	"parley/people"
	"parley/store"
)

// consent is the one place where people's wishes are held against a message. It
// returns why it must not be sent now, and until when if it need only wait.
func (ch *channel) consent(r store.Reader, kind store.SendKind, to chat.Destination) (reason string, until time.Time, err error) {
	if kind == store.SendKeywordAnswer {
		return "", until, nil
	}
	if out, err := r.OptedOut(ch.Name, to.To); err != nil || out {
		return "the recipient has opted out", until, err
	}
	if kind.Answers() || kind == store.SendToStaff {
		return "", until, nil
	}
	preferences, err := ch.g.preferencesOf(r, to.To)
	if medium := ch.Adapter.Traits(to).Medium; preferences.Refuses(medium) {
		return "the recipient wants no such messages by " + medium, until, err
	}
	if until = preferences.QuietUntil(time.Now()); kind == store.SendUrgent || until.IsZero() {
		return "", time.Time{}, err
	}
	return "held for the recipient's quiet hours", until, err
}

func (g *Gateway) preferencesOf(r store.Reader, id chat.ID) (people.Preferences, error) {
	person, err := people.Find(r, id)
	if err != nil {
		return people.Preferences{}, err
	}
	chosen, err := person.Preferences(r)
	return chosen.Or(g.opts.Defaults), err
}

// permit is the channel's delivery.Options.Permit.
func (ch *channel) permit(tx *store.Tx, send store.Send, part channels.Part) (verdict delivery.Verdict, err error) {
	if send.Withdrawn {
		if send.Part == 0 && send.Repeats == 0 {
			err = tx.HideReply(send)
		}
		return delivery.Verdict{Reason: "withdrawn, since staff took over"}, err
	}
	verdict.Reason, verdict.Until, err = ch.consent(tx.Reader, send.Kind, send.To)
	if err != nil || verdict.Reason != "" {
		return verdict, err
	}
	if verdict.Copied, err = ch.willingCopies(tx.Reader, send.To); err != nil {
		return verdict, err
	}
	exempt := send.Kind == store.SendNotice || send.Kind == store.SendKeywordAnswer || send.Kind == store.SendToStaff
	if part.Segments == 0 || send.Attempts > 0 || exempt {
		return verdict, nil
	}
	c := &change{Tx: tx, g: ch.g}
	verdict.After = c.wake
	if verdict.Reason, err = ch.spendSegments(c, send, part.Segments); verdict.Reason != "" && send.Kind == store.SendOutreach {
		year, month, day := time.Now().In(ch.g.zone).Date()
		verdict.Until = time.Date(year, month, day+1, 0, 0, 0, 0, ch.g.zone)
	}
	return verdict, err
}

// willingCopies leaves out those who refuse messages that they did not ask for.
func (ch *channel) willingCopies(r store.Reader, to chat.Destination) (willing []chat.ID, err error) {
	for _, id := range to.Copied {
		reason, _, err := ch.consent(r, store.SendUrgent, chat.Destination{To: id})
		if err != nil {
			return nil, err
		}
		if reason == "" && id != store.Erased {
			willing = append(willing, id)
		}
	}
	return willing, nil
}

// spendSegments charges a part to its recipient and the channel's agent, or says
// which limit has no room for it.
func (ch *channel) spendSegments(c *change, send store.Send, segments int) (reason string, err error) {
	recipient, err := people.Find(c.Reader, send.To.To)
	if err != nil {
		return "", err
	}
	own := recipient.Account(true, ch.g.opts.Limits.Daily)
	accounts := ch.g.accounts(own, ch.Agent)
	for _, account := range accounts {
		used, _, err := account.Usage(c.Tx, ch.g.day())
		if err != nil {
			return "", err
		}
		limit := account.Exceeded(used, segments)
		if limit == "" {
			continue
		}
		tell, err := c.reportLimit(own.All[0], account.Name, limit)
		if err == nil && tell && send.Kind.Answers() {
			err = c.send(store.Send{Kind: store.SendNotice, Channel: ch.Name, ThreadID: send.ThreadID, TurnID: send.TurnID,
				SendBody: store.SendBody{To: send.To, Text: overLimitText}})
		}
		return account.Name + " has reached its limit of " + limit, err
	}
	return "", ch.g.charge(c.Tx, accounts, store.Usage{Segments: segments})
}
