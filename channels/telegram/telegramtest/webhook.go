package telegramtest

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"testing"

	"parley/channels/channeltest"
)

// WebhookServer is the fake for a bot that takes webhooks. It implements
// channeltest.WebhookProvider, and keeps updates until setWebhook is called.
type WebhookServer struct {
	*Server
	// Statuses holds the final status of each delivery.
	Statuses *channeltest.Queue[int]
}

// NewWebhook starts a fake that posts its updates.
func NewWebhook(t testing.TB) *WebhookServer {
	s := New(t)
	s.courier = channeltest.NewCourier(t)
	return &WebhookServer{Server: s, Statuses: &s.courier.Statuses}
}

// Settings implements channeltest.Provider.
func (s *WebhookServer) Settings() string {
	return fmt.Sprintf("{token: %q, webhook_secret: %q, api_url: %q}", Token, Secret, s.URL)
}

// Attach implements channeltest.Provider.
func (s *WebhookServer) Attach(publicHook, localHook string) { s.courier.Attach(publicHook, localHook) }

// Rush is channeltest.Courier.Rush.
func (s *WebhookServer) Rush(transport http.RoundTripper) { s.courier.Rush(transport) }

// Forgeries implements channeltest.WebhookProvider.
func (s *WebhookServer) Forgeries() []*http.Request {
	_, local := s.courier.Hooks()
	body := []byte(`{"update_id":1,"message":{"message_id":1,"date":1,"from":{"id":9},"chat":{"id":9,"type":"private"},"text":"forged"}}`)
	return []*http.Request{hookRequest(local, "", body), hookRequest(local, Secret+"x", body), hookRequest(local, Token, body)}
}

// Malformed implements channeltest.WebhookProvider.
func (s *WebhookServer) Malformed() *http.Request {
	_, local := s.courier.Hooks()
	return hookRequest(local, Secret, []byte(`{"update_id":`))
}

// SetWebhook registers a webhook, as an operator or another program would.
func (s *Server) SetWebhook(hook, secret string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.setWebhook(url.Values{"url": {hook}, "secret_token": {secret}})
}

func (s *Server) setWebhook(params url.Values) error {
	hook, secret := params.Get("url"), params.Get("secret_token")
	u, err := url.Parse(hook)
	switch {
	case hook != "" && (err != nil || u.Scheme != "https"):
		return badRequest("bad webhook: An HTTPS URL must be provided for webhook")
	case hook != "" && !slices.Contains([]string{"", "80", "88", "443", "8443"}, u.Port()):
		return badRequest("bad webhook: Webhook can be set up only on ports 80, 88, 443 or 8443")
	case !regexp.MustCompile(`^[\w-]{0,256}$`).MatchString(secret):
		return badRequest("secret token contains unallowed characters")
	}
	s.noteAllowed(params)
	s.hook, s.secret = hook, secret
	waiting := s.pending
	s.pending = nil
	if params.Get("drop_pending_updates") != "true" {
		for _, u := range waiting {
			s.offer(u)
		}
	}
	return nil
}

func (s *Server) secretNow() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secret
}

func hookRequest(hook, secret string, body []byte) *http.Request {
	req, err := http.NewRequest(http.MethodPost, hook, bytes.NewReader(body))
	if err != nil {
		panic(err)
	}
	req.Header.Set("Content-Type", "application/json")
	if secret != "" {
		req.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
	}
	return req
}
