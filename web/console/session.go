package console

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"parley/admin/access"
	"parley/store"
)

const (
	sessionCookie = "parley_session"
	noticeCookie  = "parley_notice"
)

func (v *visit) identify() error {
	cookie, _ := v.r.Cookie(sessionCookie)
	if cookie == nil {
		return nil
	}
	operator, err := v.node.Access.Holder(v.ctx, store.SessionPass, cookie.Value)
	if err == nil {
		v.Operator, v.session = operator, cookie.Value
	} else if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	return err
}

// FormToken proves that a form comes from a page of this session.
func (v *visit) FormToken() string {
	sum := sha256.Sum256([]byte("form " + v.session))
	return hex.EncodeToString(sum[:16])
}

// isLocal reports whether the browser reaches the console on its own machine, without TLS.
func (v *visit) isLocal() bool {
	host := (&url.URL{Host: v.r.Host}).Hostname()
	proxied := strings.HasPrefix(v.r.Header.Get("X-Forwarded-Proto"), "https") || strings.HasPrefix(v.r.Header.Get("Origin"), "https:")
	return !proxied && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

// setCookie removes the cookie if value is empty.
func (v *visit) setCookie(name, value string, life time.Duration) {
	cookie := &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: !v.isLocal(), SameSite: http.SameSiteLaxMode}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(v.w, cookie)
}

// enter takes the result of a way of signing in.
func (v *visit) enter(session string, err error) error {
	if err == nil {
		v.setCookie(sessionCookie, session, access.SessionLife)
	}
	return err
}

func (v *visit) leaveNotice(notice string) {
	if notice != "" {
		v.setCookie(noticeCookie, url.QueryEscape(notice), time.Minute)
	}
}

// takeNotice leaves it be when the script is only refreshing a page.
func (v *visit) takeNotice() string {
	cookie, _ := v.r.Cookie(noticeCookie)
	if cookie == nil || v.r.Header.Get("X-Refresh") != "" {
		return ""
	}
	v.setCookie(noticeCookie, "", 0)
	notice, _ := url.QueryUnescape(cookie.Value)
	return notice
}

func (v *visit) clientAddress() string {
	host, _, _ := net.SplitHostPort(v.r.RemoteAddr)
	return host
}

func (v *visit) signInPage() error { return v.render("signin", "Sign in", nil) }

func (v *visit) signIn() (string, error) {
	v.next = cmp.Or(v.Query("next"), "/")
	return "", v.enter(v.node.Access.SignIn(v.ctx, v.field("name"), v.r.PostForm.Get("password"), v.clientAddress()))
}

// followLink lets someone who is signed in come back by a link that is spent.
func (v *visit) followLink() error {
	if v.r.Method == http.MethodGet {
		if err := v.enter(v.node.Access.Follow(v.ctx, v.r.PathValue("secret"))); err != nil && v.session == "" {
			return err
		}
	}
	v.redirect("/playground")
	return nil
}

// invitationPage spends nothing, since the previews of chats and mail open links too.
func (v *visit) invitationPage() error {
	invited, err := v.node.Access.Holder(v.ctx, store.InvitationPass, v.r.PathValue("secret"))
	if errors.Is(err, store.ErrNotFound) {
		err = refusal{http.StatusGone, "This invitation has been used, or has expired. Ask an admin for another."}
	}
	if err != nil {
		return err
	}
	return v.render("invitation", "Choose a password", invited.Name)
}

func (v *visit) acceptInvitation() (string, error) {
	v.next = "/todo"
	return "Welcome to Parley.", v.enter(v.node.Access.SetPassword(v.ctx, store.InvitationPass, v.r.PathValue("secret"), v.r.PostForm.Get("password")))
}

func (v *visit) accountPage() error { return v.render("account", "Your account", nil) }

func (v *visit) changePassword() (string, error) {
	if v.Operator.Password != "" {
		if err := v.node.Access.Verify(v.ctx, v.Operator.Name, v.r.PostForm.Get("current"), v.clientAddress()); err != nil {
			return "", err
		}
	}
	return "Your password is set, and your other sessions have ended.",
		v.enter(v.node.Access.SetPassword(v.ctx, store.SessionPass, v.session, v.r.PostForm.Get("password")))
}

func (v *visit) signOut() (string, error) {
	v.next = "/signin"
	v.setCookie(sessionCookie, "", 0)
	return "", v.node.Access.SignOut(v.ctx, v.session)
}
