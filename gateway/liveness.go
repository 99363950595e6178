package gateway

import (
	"context"
	"strings"
	"sync"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/store"
)

const (
	// An answer that comes within these times needs no typing signal, or no draft.
	typingDelay = 300 * time.Millisecond
	draftDelay  = time.Second

	draftInterval    = 1500 * time.Millisecond
	signalTimeout    = 10 * time.Second
	signalsPerSecond = 10
	// After quickRun answers in a row that were too quick for a draft, the model is
	// not asked to stream until it is slow again.
	quickRun = 16
)

// liveness shows that an answer is coming. The turn never waits for it, and between
// signals it has no goroutine. A nil *liveness shows nothing.
type liveness struct {
	ch      *channel
	claim   *store.Claim
	to      chat.Destination
	began   time.Time
	drafter channels.Drafter // nil if there are to be no drafts
	ctx     context.Context  // ends with the turn
	stop    context.CancelFunc

	mu          sync.Mutex
	text, shown string
	handle      string
	// updating is true during a call that shows the draft.
	updating bool
	// typing and drafting time the next signal of each kind.
	typing, drafting *time.Timer
	// awaitsNews is true if a draft is due as soon as there is more to show.
	awaitsNews bool
}

func (t *turn) startLiveness() *liveness {
	// A workflow's words may need approval, and there may be none.
	if t.channel == nil || t.workflow != nil || (!t.channel.Stream && t.claim.Draft == "") {
		return nil
	}
	l := &liveness{ch: t.channel, claim: t.claim, to: t.last().Message.Reply, began: time.Now(), handle: t.claim.Draft}
	if l.ch.Adapter.Traits(l.to).Drafts && l.ch.quickAnswers.Load() < quickRun {
		l.drafter, _ = l.ch.Adapter.(channels.Drafter)
	}
	l.ctx, l.stop = context.WithCancel(context.Background())
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, ok := l.ch.Adapter.(channels.Typist); ok {
		l.typing = l.after(typingDelay, l.showTyping)
	}
	if l.drafter != nil {
		l.drafting = l.after(draftDelay, l.draft)
	}
	return l
}

// after times a signal, unless the turn has ended. Its caller holds mu.
func (l *liveness) after(d time.Duration, signal func()) *time.Timer {
	if l.ctx.Err() != nil {
		return nil
	}
	l.ch.g.signalling.Add(1)
	return time.AfterFunc(d, func() {
		defer l.ch.g.signalling.Done()
		signal()
	})
}

// onText returns agent.Turn.OnText.
func (l *liveness) onText() func(string) {
	if l == nil || l.drafter == nil {
		return nil
	}
	return func(soFar string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.text = soFar; l.awaitsNews && l.hasNews() {
			l.awaitsNews = false
			l.drafting = l.after(0, l.draft)
		}
	}
}

// startOver forgets the answer so far, unless some of it has been shown.
func (l *liveness) startOver() bool {
	if l == nil {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shown != "" {
		return false
	}
	l.text = ""
	return true
}

// end stops the signals and returns the handle of the draft for the reply to
// replace. A draft that is being updated could overwrite the reply, so it is not
// handed over, and is withdrawn once the update returns.
func (l *liveness) end() (handle string) {
	if l == nil {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx.Err() == nil {
		l.stop()
		for _, timer := range []*time.Timer{l.typing, l.drafting} {
			if timer != nil && timer.Stop() {
				l.ch.g.signalling.Done()
			}
		}
		if time.Since(l.began) < draftDelay {
			l.ch.quickAnswers.Add(1)
		} else {
			l.ch.quickAnswers.Store(0)
		}
	}
	if l.updating {
		return ""
	}
	return l.handle
}

// withdraw removes a draft that no reply will replace.
func (l *liveness) withdraw(handle string) {
	if l == nil || handle == "" {
		return
	}
	if drafter, ok := l.ch.Adapter.(channels.Drafter); ok {
		ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
		defer cancel()
		_ = drafter.WithdrawDraft(ctx, l.to, handle) // the worst is a draft left behind
	}
}

func (l *liveness) showTyping() {
	renew := draftInterval // if the channel has no signal to spare
	if l.ch.signals.Allow() {
		ctx, cancel := context.WithTimeout(l.ctx, signalTimeout)
		defer cancel()
		var err error
		if renew, err = l.ch.Adapter.(channels.Typist).Typing(ctx, l.to); err != nil || renew <= 0 {
			return
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.typing = l.after(renew, l.showTyping)
}

func (l *liveness) draft() {
	l.mu.Lock()
	news := l.hasNews()
	l.awaitsNews = !news
	l.mu.Unlock()
	if !news || (l.ch.signals.Allow() && (!l.secure() || !l.showDraft())) {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drafting = l.after(draftInterval, l.draft)
}

// hasNews reports whether there is more to show. JSON is for programs, and is
// shown to nobody. Its caller holds mu.
func (l *liveness) hasNews() bool {
	text := strings.TrimSpace(l.text)
	return l.text != l.shown && text != "" && text[0] != '{' && !strings.HasPrefix(text, "```")
}

// secure puts the message and the claim on disk, as they must be before anyone
// sees an answer. It reports whether they are.
func (l *liveness) secure() bool {
	l.mu.Lock()
	first, handle := l.shown == "", l.handle
	l.mu.Unlock()
	return !first || l.saveDraft(l.ctx, handle) == nil
}

func (l *liveness) saveDraft(ctx context.Context, handle string) error {
	return l.ch.g.db.Write(ctx, func(tx *store.Tx) error { return tx.SaveDraft(l.claim, handle) })
}

// showDraft reports whether to go on.
func (l *liveness) showDraft() bool {
	l.mu.Lock()
	text, old := l.text, l.handle
	if l.ctx.Err() != nil || text == "" {
		l.mu.Unlock()
		return text == ""
	}
	l.shown, l.updating = text, true
	l.mu.Unlock()

	// The turn's end does not cut the call short, or its draft could not be withdrawn.
	ctx, cancel := context.WithTimeout(context.Background(), signalTimeout)
	defer cancel()
	handle, err := l.drafter.ShowDraft(ctx, l.to, old, text)
	if err != nil {
		l.ch.log.Debug("a draft could not be shown", "cause", l.ch.g.opts.Redact(err.Error()))
		handle = old
	}
	l.mu.Lock()
	l.handle, l.updating = handle, false
	ended := l.ctx.Err() != nil
	l.mu.Unlock()

	// Neither failure below harms the reply; the worst is a draft left behind.
	switch {
	case ended && handle != "":
		_ = l.drafter.WithdrawDraft(ctx, l.to, handle)
	case handle != old:
		_ = l.saveDraft(ctx, handle)
	}
	return err == nil
}
