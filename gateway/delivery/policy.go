package delivery

import (
	"time"

	"parley/channels"
	"parley/chat/retry"
	"parley/store"
)

const (
	// giveUpAfter ends the retries of a send, unless it waits for the operator.
	// It needs some attempts too, for when Parley was stopped for that long.
	giveUpAfter = 24 * time.Hour
	minAttempts = 10
	// maxRepeats ends a send that crashes cut short every time, since it may be their cause.
	maxRepeats = 9
	// lookFor is how long a provider that is out of reach is asked about a doubtful send.
	lookFor          = time.Hour
	maxPause         = 2 * time.Minute
	maxOperatorPause = 30 * time.Second
)

// Unanswered is the Detail of a send that is given up for sent, and may never have arrived.
const Unanswered = "neither of two attempts was answered, so it may have arrived twice or not at all"

// judged blocks a send, holds it back or begins an attempt, as the verdict says.
func judged(send store.Send, verdict Verdict, now time.Time) store.Send {
	switch {
	case !verdict.Until.IsZero():
		send.Due, send.Detail = verdict.Until, verdict.Reason
	case verdict.Reason != "":
		send.State, send.Detail = store.Blocked, verdict.Reason
	default:
		send.State, send.Due = store.Sending, time.Time{}
		if send.Attempts++; send.Attempts == 1 {
			send.Began = now
		}
	}
	return send
}

// taken moves on from a part that the provider has.
func taken(send store.Send, providerID string, parts int) store.Send {
	next := store.Progress{State: store.Queued, Part: send.Part + 1, Uncertain: send.Uncertain, ProviderID: providerID}
	if next.Part == parts {
		next.State = store.Sent
	}
	if next.Uncertain {
		next.Detail = send.Detail
	}
	send.Progress = next
	return send
}

// refused decides what follows a failed attempt.
func refused(send store.Send, failure *channels.SendError, detail string, now time.Time) store.Send {
	send.Detail = detail
	pause := retry.Delay(send.Attempts, maxPause, failure.After)
	switch failure.Class {
	case channels.Permanent:
		send.State = store.Failed
	case channels.Unsubscribed:
		send.State = store.Blocked
	case channels.NeedsOperator:
		send.State, send.Due = store.Queued, now.Add(retry.Delay(send.Attempts, maxOperatorPause, failure.After))
		send.Began = now // the wait for the operator does not count against the 24 hours
	case channels.Uncertain:
		// It stays in the state that a crash leaves it in, but for the time, and is resolved alike.
		send.Due = now.Add(pause)
	case channels.Temporary:
		send.Due = now.Add(pause)
		if send = requeued(send, send.Due); !send.Done() && failure.MayHaveArrived() {
			// It is looked up or marked like an uncertain send, but its repeats do not run out.
			send.State, send.Repeats = store.Sending, 0
		}
	}
	return send
}

// missing has a doubtful part sent again, since the provider does not have it.
func missing(send store.Send, now time.Time) store.Send {
	send.Due = time.Time{}
	return requeued(send, now)
}

func requeued(send store.Send, next time.Time) store.Send {
	send.State = store.Queued
	if next.Sub(send.Began) > giveUpAfter && send.Attempts >= minAttempts {
		send.State, send.Detail = store.Failed, "given up after 24 hours: "+send.Detail
	}
	return send
}

// lookLater keeps a send in doubt while its look-up fails for a reason that may pass.
// The outage that hid the result would otherwise use up the one repeat too.
func lookLater(send store.Send, failure *channels.SendError, now time.Time) (store.Send, bool) {
	send.Attempts++
	send.Due = now.Add(retry.Delay(send.Attempts, maxPause, failure.After))
	return send, failure.Passing() && now.Sub(send.Began) < lookFor
}

// doubted repeats a part that may have arrived, but only once. A repeat that a crash cut
// short may never have been written, and so does not count, unless it keeps happening.
func doubted(send store.Send, parts int) store.Send {
	send.Uncertain = true
	if cutShort := send.Due.IsZero(); send.Repeats > 0 && (!cutShort || send.Repeats >= maxRepeats) {
		send.Detail = Unanswered
		return taken(send, "", parts)
	}
	send.State, send.Due, send.Repeats = store.Queued, time.Time{}, send.Repeats+1
	send.Detail = "an attempt of unknown result was repeated, so it may have arrived twice"
	return send
}
