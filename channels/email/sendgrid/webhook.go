package sendgrid

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/sendgrid/sendgrid-go/helpers/eventwebhook"

	"parley/channels"
)

// MaxFormBytes limits a post of Inbound Parse: a mail of 30 MB, with room for the
// form's other fields.
const MaxFormBytes = 40 << 20

// Proof is what a request must show: each of the two that is set. With neither,
// no request will do.
type Proof struct {
	// Password is the HTTP Basic password, under any user name.
	Password string
	Key      *ecdsa.PublicKey
}

// ParseKey reads a verification key as SendGrid shows it, or in PEM. It returns
// nil for "". The error is a phrase that follows the key's name.
func ParseKey(text string) (*ecdsa.PublicKey, error) {
	if text == "" {
		return nil, nil
	}
	text = strings.NewReplacer("-----BEGIN PUBLIC KEY-----", "", "-----END PUBLIC KEY-----", "", " ", "").Replace(text)
	if der, err := base64.StdEncoding.DecodeString(text); err == nil {
		parsed, _ := x509.ParsePKIXPublicKey(der)
		if key, ok := parsed.(*ecdsa.PublicKey); ok {
			return key, nil
		}
	}
	return nil, errors.New("must be the ECDSA public key that SendGrid shows, in base64")
}

// read returns the body of a proven request. Otherwise it answers the request
// itself, if it can before reading the body.
func (p Proof) read(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, bool) {
	_, password, _ := r.BasicAuth()
	got, want := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(p.Password))
	signature := r.Header.Get(eventwebhook.VerificationHTTPHeader)
	switch {
	case p.Password != "" && subtle.ConstantTimeCompare(got[:], want[:]) != 1:
		w.Header().Set("WWW-Authenticate", `Basic realm="parley"`)
		http.Error(w, "the password is missing or wrong", http.StatusUnauthorized)
		return nil, false
	case p == Proof{}, p.Key != nil && signature == "":
		http.Error(w, "the request is not proven to come from SendGrid", http.StatusForbidden)
		return nil, false
	}
	body, ok := readBody(w, r, limit)
	if !ok || p.Key == nil {
		return body, ok
	}
	// The timestamp's age is not checked: retries go on for days, and a replay is a repeat.
	if valid, _ := eventwebhook.VerifySignature(p.Key, body, signature, r.Header.Get(eventwebhook.TimestampHTTPHeader)); !valid {
		http.Error(w, "the signature is wrong", http.StatusForbidden)
		return nil, false
	}
	return body, true
}

// readBody is channels.ReadBody, which would hold a large mail twice over. It makes
// room for the announced length once a part has come, so a claim alone costs nothing.
func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, bool) {
	if r.ContentLength <= 0 || r.ContentLength > limit {
		return channels.ReadBody(w, r, limit)
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, r.ContentLength/16))
	if err == nil {
		start := len(body)
		body = append(make([]byte, 0, r.ContentLength), body...)[:r.ContentLength]
		_, err = io.ReadFull(r.Body, body[start:])
	}
	if err != nil {
		http.Error(w, "the body is incomplete", http.StatusBadRequest)
	}
	return body, err == nil
}

// Webhook takes Inbound Parse and the Event Webhook on one URL. Events are JSON,
// and everything else is taken for mail.
type Webhook struct {
	MailProof, EventProof Proof
	// OnMail and OnEvent return nil once what they were given is durable.
	OnMail  func(context.Context, *Delivery) error
	OnEvent func(context.Context, Event) error
}

func (h *Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind == "application/json" {
		h.serveEvents(w, r)
		return
	}
	body, ok := h.MailProof.read(w, r, MaxFormBytes)
	if !ok {
		return
	}
	delivery, err := readDelivery(body, params["boundary"])
	if err != nil {
		http.Error(w, "this is not a post of Inbound Parse: "+err.Error(), http.StatusBadRequest)
	} else if h.OnMail(r.Context(), delivery) != nil {
		channels.RefuseUnstored(w)
	}
}

func (h *Webhook) serveEvents(w http.ResponseWriter, r *http.Request) {
	body, ok := cmp.Or(h.EventProof, h.MailProof).read(w, r, channels.MaxWebhookBytes)
	if !ok {
		return
	}
	events, err := readEvents(body)
	if err != nil {
		http.Error(w, "this is not a list of events", http.StatusBadRequest)
		return
	}
	for _, event := range events {
		if h.OnEvent(r.Context(), event) != nil {
			channels.RefuseUnstored(w)
			return
		}
	}
}
