package admin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
	"sync"
	"time"

	"parley/chat/retry"
	"parley/store"
)

const (
	tokenSetting = "api_token"
	// previousSetting holds the token before, a space, and when it expires.
	previousSetting = "previous_api_token"
	// tokenLag is how long a node may go on with tokens that another has replaced.
	tokenLag = time.Second
	// recheckPause lets the calls that come with unknown tokens share one read.
	recheckPause = 20 * time.Millisecond
)

// ErrTokenInConfig refuses to rotate a token that Parley has not generated.
const ErrTokenInConfig Refusal = "The config sets api_token, so rotate it there: put the new one in api_token, and the old in previous_api_token for as long as callers need it."

// storedTokens are the generated ones, as last read.
type storedTokens struct {
	mu                sync.Mutex
	read, expires     time.Time
	current, previous string
}

// load leaves the last ones standing while the database is out of reach.
func (t *storedTokens) load(ctx context.Context, db *store.Store) {
	// Other callers wait for this, so it neither ends with this one nor takes long.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	t.read = time.Now()
	current, currentErr := db.Read(ctx).Setting(tokenSetting)
	previous, err := db.Read(ctx).Setting(previousSetting)
	if errors.Join(currentErr, err) != nil {
		t.read = time.Now()
		return
	}
	previous, until, _ := strings.Cut(previous, " ")
	t.expires, _ = time.Parse(time.RFC3339Nano, until) // with none, it has expired
	t.current, t.previous = current, previous
}

// tokens returns the API token, and a generated one before it that still counts. Generated
// ones are read again if they were last read before a time.
func (n *Node) tokens(ctx context.Context, notBefore time.Time) (current, previous string) {
	if n.Setup.APIToken != "" {
		return n.Setup.APIToken, ""
	}
	t := &n.generated
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.read.After(notBefore) {
		t.load(ctx, n.Store)
	}
	if time.Now().Before(t.expires) {
		previous = t.previous
	}
	return t.current, previous
}

// Token returns what callers of the API must show.
func (n *Node) Token(ctx context.Context) string {
	current, _ := n.tokens(ctx, time.Now().Add(-tokenLag))
	return current
}

// Admits reports whether a caller's token is good.
func (n *Node) Admits(ctx context.Context, token string) bool {
	shown := sha256.Sum256([]byte(token))
	is := func(known string) bool {
		sum := sha256.Sum256([]byte(known))
		return known != "" && subtle.ConstantTimeCompare(shown[:], sum[:]) == 1
	}
	asked := time.Now()
	if current, previous := n.tokens(ctx, asked.Add(-tokenLag)); is(current) || is(previous) || is(n.Setup.PreviousAPIToken) {
		return true
	}
	if n.Setup.APIToken != "" || !n.Store.Shared() || retry.Wait(ctx, recheckPause) != nil {
		return false
	}
	// It may just have been made on another node.
	current, previous := n.tokens(ctx, asked)
	return is(current) || is(previous)
}

// RotateToken replaces a generated token, and lets the old one count for a while.
func (n *Node) RotateToken(ctx context.Context, grace time.Duration) (token string, err error) {
	if n.Setup.APIToken != "" {
		return "", ErrTokenInConfig
	}
	token = rand.Text()
	err = n.Store.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock(tokenSetting); err != nil {
			return err
		}
		old, err := tx.Setting(tokenSetting)
		return errors.Join(err, tx.SaveSetting(tokenSetting, token), tx.SaveSetting(previousSetting, old+" "+time.Now().Add(grace).Format(time.RFC3339Nano)))
	})
	n.tokens(ctx, time.Now())
	return token, err
}
