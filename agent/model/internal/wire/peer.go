// Package wire holds what the clients of all model APIs do alike: making a call,
// reading its answer, classifying a failure, and making any history fit to send.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"parley/agent/model"
)

const maxAnswerBytes = 64 << 20

// Peer is the server at the other end of a client.
type Peer struct {
	// BaseURL does not end in a slash.
	BaseURL string
	Key     string
	// Header goes with every request.
	Header http.Header

	// client follows no redirect, which would hand the key to another address.
	client *http.Client
	// host is empty if BaseURL is unusable.
	host string
}

// NewPeer returns the server of e, which is at ownURL unless e names another.
// The key, if there is one, goes as a bearer token.
func NewPeer(e model.Endpoint, ownURL string) Peer {
	client := *cmp.Or(e.HTTP, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	p := Peer{
		Key:    strings.TrimSpace(e.APIKey),
		Header: http.Header{"Accept": {"application/json"}, "User-Agent": {"Parley"}},
		client: &client,
	}
	if p.Key != "" {
		p.Header.Set("Authorization", "Bearer "+p.Key)
	}
	if u, err := url.Parse(cmp.Or(e.BaseURL, ownURL)); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		u.RawQuery, u.ForceQuery, u.Fragment = "", false, ""
		p.BaseURL, p.host = strings.TrimRight(u.String(), "/"), u.Host
	}
	return p
}

// Post sends request, as JSON, to a path under BaseURL. The caller closes the Answer.
func (p *Peer) Post(ctx context.Context, path string, request any) (*Answer, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(request); err != nil {
		return nil, &model.Error{Class: model.Permanent, Err: fmt.Errorf("cannot write the request: %w", err)}
	}
	return p.Call(ctx, http.MethodPost, path, "application/json", body.Bytes())
}

// Knows reports whether the server describes a model under the path of its list.
func (p *Peer) Knows(ctx context.Context, list, name string) bool {
	answer, err := p.Call(ctx, http.MethodGet, list+"/"+url.PathEscape(name), "", nil)
	if err != nil {
		return false
	}
	defer answer.Close()
	return answer.Decode(&description{}) == nil
}

type description struct {
	ID string `json:"id"`
}

func (d *description) OK() bool { return d.ID != "" }

// Call makes one request for a path under BaseURL. The caller closes the Answer.
func (p *Peer) Call(ctx context.Context, method, path, contentType string, body []byte) (*Answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, p.BaseURL+path, bytes.NewReader(body))
	if err != nil || p.host == "" {
		return nil, p.fail(model.Permanent, "base_url is not an http:// or https:// address")
	}
	maps.Copy(req.Header, p.Header)
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	resp, err := p.client.Do(req) //nolint:bodyclose // Answer.Close does.
	if err != nil {
		return nil, p.unanswered(ctx, err)
	}
	answer := &Answer{response: resp, body: http.MaxBytesReader(nil, resp.Body, maxAnswerBytes), peer: p, ctx: ctx}
	if resp.StatusCode < http.StatusMultipleChoices {
		return answer, nil
	}
	defer answer.Close()
	report, _ := io.ReadAll(answer.body) // The status says enough without it.
	if location := resp.Header.Get("Location"); location != "" {
		report = []byte("base_url redirects to " + location)
	}
	return nil, answer.Fault(report)
}

func (p *Peer) unanswered(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	class := model.Temporary
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		class = model.Permanent
	}
	return p.fail(class, fmt.Sprintf("no answer from %s: %v", p.host, err))
}
