package admin

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"strings"
	"sync"
	"time"

	"parley/store"
)

const (
	tokenSetting = "api_token"
	// previousSetting holds the token before, a space, and when it expires.
	previousSetting = "previous_api_token"
	// tokenLag is how long a node may go on with tokens that another has replaced.
	tokenLag = time.Second
)

// ErrTokenInConfig refuses to rotate a token that Parley has not generated.
const ErrTokenInConfig Refusal = "The config sets api_token, so rotate it there: put the new one in api_token, and the old in previous_api_token for as long as callers need it."

// storedTokens are the generated ones, as last read.
type storedTokens struct {
	mu                sync.Mutex
	read, expires     time.Time
	current, previous string
}

func (t *storedTokens) load(r store.Reader) error {
	current, currentErr := r.Setting(tokenSetting)
	previous, err := r.Setting(previousSetting)
	if t.read = time.Now(); errors.Join(currentErr, err) != nil {
		return errors.Join(currentErr, err)
	}
	previous, until, _ := strings.Cut(previous, " ")
	t.expires, _ = time.Parse(time.RFC3339Nano, until) // with none, it has expired
	t.current, t.previous = current, previous
	return nil
}

// tokens returns the API token, and the one before if it still counts. Those that were
// generated are read again if they are older than maxAge.
func (n *Node) tokens(ctx context.Context, maxAge time.Duration) (current, previous string) {
	if n.Setup.APIToken != "" {
		return n.Setup.APIToken, n.Setup.PreviousAPIToken
	}
	t := &n.generated
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Since(t.read) > maxAge {
		_ = t.load(n.Store.Read(ctx)) // while the database is out of reach, the last ones stand
	}
	if time.Now().Before(t.expires) {
		previous = t.previous
	}
	return t.current, cmp.Or(previous, n.Setup.PreviousAPIToken)
}

// Token returns what callers of the API must show.
func (n *Node) Token(ctx context.Context) string {
	current, _ := n.tokens(ctx, tokenLag)
	return current
}

// Admits reports whether a caller's token is good.
func (n *Node) Admits(ctx context.Context, token string) bool {
	shown := sha256.Sum256([]byte(token))
	is := func(known string) bool {
		sum := sha256.Sum256([]byte(known))
		return known != "" && subtle.ConstantTimeCompare(shown[:], sum[:]) == 1
	}
	// One that is not known may just have been made on another node.
	for _, maxAge := range []time.Duration{tokenLag, tokenLag / 50} {
		if current, previous := n.tokens(ctx, maxAge); is(current) || is(previous) {
			return true
		}
	}
	return false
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
	n.tokens(ctx, 0)
	return token, err
}
