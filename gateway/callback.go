package gateway

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
)

// callback is the delivery.Outlet that posts a run's result to its webhookUrl,
// which is the destination's Place.
type callback struct {
	client *http.Client
	secret func(context.Context) string
}

func newCallback(transport http.RoundTripper, secret func(context.Context) string) callback {
	client := channels.NewHTTPClient(transport)
	// Following a redirect would turn the POST into a GET, and lose the result.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return callback{client, secret}
}

// sign sets the headers of the Standard Webhooks specification.
func (c callback) sign(ctx context.Context, h http.Header, id, body string) {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(c.secret(ctx)))
	mac.Write([]byte(id + "." + timestamp + "." + body))
	h.Set("Webhook-Id", id)
	h.Set("Webhook-Timestamp", timestamp)
	h.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
}

func (callback) Traits(chat.Destination) channels.Traits { return channels.Traits{} }

func (callback) Render(_ chat.Destination, body string, _ []chat.Attachment) []channels.Part {
	return []channels.Part{{Text: body}}
}

func (c callback) Send(ctx context.Context, out channels.Outgoing) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, out.To.Place, strings.NewReader(out.Text))
	if err != nil {
		return "", &channels.SendError{Class: channels.Permanent, Err: err}
	}
	req.Header.Set("Content-Type", "application/json")
	c.sign(ctx, req.Header, strings.ReplaceAll(out.ID, ".", "_"), out.Text) // the specification allows no dots
	resp, err := c.client.Do(req)
	if err != nil {
		// The receiver can tell a repeat by its id, so an unanswered post is simply made again.
		return "", &channels.SendError{Class: channels.Temporary, Err: channels.Classify(err).Err}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return "", nil
	}
	class := channels.Permanent
	if channels.ClassOfStatus(resp.StatusCode) != channels.Permanent {
		class = channels.Temporary
	}
	return "", &channels.SendError{Class: class, After: retry.Asked(resp.Header), Err: fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)}
}
