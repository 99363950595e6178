package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/gateway/delivery"
	"parley/store"
	"parley/store/storetest"
)

// outlet sends each word as a part, and fails as its script says.
type outlet struct {
	traits  channels.Traits
	fail    func(text string, attempt int) *channels.SendError
	canFind bool
	began   time.Time

	mu       sync.Mutex
	attempts map[string]int
	taken    []string // each as "text@seconds"
}

func (o *outlet) Traits(chat.Destination) channels.Traits { return o.traits }

func (o *outlet) Render(_ chat.Destination, text string, _ []chat.Attachment) (parts []channels.Part) {
	for word := range strings.FieldsSeq(text) {
		parts = append(parts, channels.Part{Text: word})
	}
	return parts
}

func (o *outlet) Send(_ context.Context, out channels.Outgoing) (string, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.attempts[out.Text]++; o.fail != nil {
		if failure := o.fail(out.Text, o.attempts[out.Text]); failure != nil {
			failure.Err = errors.New("refused")
			return "", failure
		}
	}
	o.taken = append(o.taken, fmt.Sprintf("%s@%.0f", out.Text, time.Since(o.began).Truncate(time.Second).Seconds()))
	return "id", nil
}

// deliver queues messages, each as "recipient: text", lets two days pass, and
// returns the sends as they then stand.
func deliver(t *testing.T, o *outlet, rate *float64, messages ...string) (sends []store.Send) {
	location := storetest.SQLite(t)
	synctest.Test(t, func(t *testing.T) {
		db := storetest.Open(t, location)
		o.began, o.attempts = time.Now(), map[string]int{}
		var way delivery.Outlet = o
		if o.canFind {
			way = finder{o}
		}
		sender := delivery.NewSender(db, delivery.Options{
			Channel: "c", Outlet: way, Rate: rate, Health: func(error) {}, Ended: func(store.Send) {},
			Redact: strings.Clone, Log: slog.New(slog.DiscardHandler),
		})
		sender.Resume()
		for _, message := range messages {
			to, text, _ := strings.Cut(message, ":")
			send := store.Send{Channel: "c", SendBody: store.SendBody{To: chat.Destination{To: chat.ID(to)}, Text: text}}
			storetest.Write(t, db, func(tx *store.Tx) error { return tx.AddSend(send) })
			sender.Wake(send.Lane())
			synctest.Wait()
		}
		time.Sleep(48 * time.Hour)
		sender.Drain(t.Context())
		var err error
		if sends, err = db.Read(t.Context()).SendsOf(0); err != nil {
			t.Fatal(err)
		}
	})
	return sends
}

func TestThrottledRecipientKeepsItsOrderAndHoldsUpNobody(t *testing.T) {
	o := &outlet{fail: func(text string, attempt int) *channels.SendError {
		if text == "a2" && attempt == 1 {
			return &channels.SendError{Class: channels.Temporary, After: 90 * time.Second}
		}
		return nil
	}}
	deliver(t, o, nil, "a: a1 a2 a3", "a: a4", "b: b1")
	if want := []string{"a1@0", "b1@0", "a2@90", "a3@90", "a4@90"}; !slices.Equal(o.taken, want) {
		t.Errorf("got %v, want %v", o.taken, want)
	}
}

func TestWhatFollowsEachClassOfFailure(t *testing.T) {
	for class, want := range map[channels.Class]string{
		channels.Permanent:     "failed after 1, then sent",
		channels.Unsubscribed:  "blocked after 1, then sent",
		channels.Uncertain:     "sent after 2, uncertain, then sent",
		channels.Temporary:     "failed after 24, then sent",
		channels.NeedsOperator: "queued after 48, then queued",
	} {
		o := &outlet{fail: func(text string, _ int) *channels.SendError {
			if text == "first" {
				return &channels.SendError{Class: class, After: time.Hour}
			}
			return nil
		}}
		sends := deliver(t, o, nil, "a: first", "a: second")
		got := fmt.Sprint(sends[0].State, " after ", o.attempts["first"])
		if sends[0].Uncertain {
			got += ", uncertain"
		}
		if got += fmt.Sprint(", then ", sends[1].State); got != want {
			t.Errorf("class %d: got %q, want %q", class, got, want)
		}
	}
}

// finder is an outlet whose provider is out of reach for ten minutes.
type finder struct{ *outlet }

func (f finder) isDown() bool { return time.Since(f.began) < 10*time.Minute }

func (f finder) Find(context.Context, channels.Outgoing) (string, error) {
	if f.isDown() {
		return "", &channels.SendError{Class: channels.Uncertain, Err: errors.New("no answer")}
	}
	return "", nil
}

func TestOutageThatHidesTheResultLosesNothing(t *testing.T) {
	o := &outlet{canFind: true}
	o.fail = func(string, int) *channels.SendError {
		if (finder{o}).isDown() {
			return &channels.SendError{Class: channels.Uncertain}
		}
		return nil
	}
	if sends := deliver(t, o, nil, "a: hello"); len(o.taken) != 1 || sends[0].State != store.Sent || sends[0].Uncertain {
		t.Errorf("the provider took %v of %+v", o.taken, sends)
	}
}

func TestSendAfterServerErrorsGoesOnAndIsMarked(t *testing.T) {
	o := &outlet{fail: func(_ string, attempt int) *channels.SendError {
		if attempt <= 5 {
			return &channels.SendError{Class: channels.Temporary, Status: 502}
		}
		return nil
	}}
	if sends := deliver(t, o, nil, "a: hello"); len(o.taken) != 1 || !sends[0].Uncertain {
		t.Errorf("the provider took %v of %+v", o.taken, sends)
	}
}

func TestAttemptsThatACrashCutsShortDoNotLoseTheSend(t *testing.T) {
	for crashes, want := range map[int]int{3: 1, 1000: 0} {
		o := &outlet{fail: func(_ string, attempt int) *channels.SendError {
			if attempt <= crashes {
				panic("no result is recorded")
			}
			return nil
		}}
		sends := deliver(t, o, nil, "a: hello")
		if len(o.taken) != want || o.attempts["hello"] != min(crashes+1, 10) || !sends[0].Uncertain {
			t.Errorf("with %d crashes, the provider took %v after %v of %+v", crashes, o.taken, o.attempts, sends)
		}
	}
}

func TestRefusalsDoNotUseUpTheRepeatsAfterACrash(t *testing.T) {
	o := &outlet{fail: func(_ string, attempt int) *channels.SendError {
		switch {
		case attempt <= 20:
			return &channels.SendError{Class: channels.NeedsOperator}
		case attempt <= 23:
			panic("no result is recorded")
		}
		return nil
	}}
	if sends := deliver(t, o, nil, "a: hello"); len(o.taken) != 1 {
		t.Errorf("the provider took %v of %+v", o.taken, sends)
	}
}

func TestWaitForTheOperatorDoesNotUseUpTheRetries(t *testing.T) {
	o := &outlet{fail: func(_ string, attempt int) *channels.SendError {
		switch {
		case attempt <= 30:
			return &channels.SendError{Class: channels.NeedsOperator, After: time.Hour}
		case attempt == 31:
			return &channels.SendError{Class: channels.Temporary}
		}
		return nil
	}}
	if sends := deliver(t, o, nil, "a: hello"); sends[0].State != store.Sent {
		t.Errorf("got %+v", sends[0].Progress)
	}
}

func TestPacingSharesTheRateBetweenChats(t *testing.T) {
	off, slower := 0.0, 0.5
	for _, c := range []struct {
		traits channels.Traits
		rate   *float64
		want   string
	}{
		{channels.Traits{Rate: 1}, nil, "a1@0 a2@1 b1@2 c1@3 a3@4"},
		{channels.Traits{Rate: 1}, &slower, "a1@0 a2@2 b1@4 c1@6 a3@8"},
		{channels.Traits{Rate: 100, Gap: 3 * time.Second}, nil, "a1@0 b1@0 c1@0 a2@3 a3@6"},
		{channels.Traits{Rate: 1, Gap: time.Minute}, &off, "a1@0 a2@0 a3@0 b1@0 c1@0"},
	} {
		o := &outlet{traits: c.traits}
		deliver(t, o, c.rate, "a: a1 a2 a3", "b: b1", "c: c1")
		if got := strings.Join(o.taken, " "); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.traits, got, c.want)
		}
	}
}
