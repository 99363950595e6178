package channels

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// MaxWebhookBytes limits the body of every webhook that does not carry mail.
const MaxWebhookBytes = 1 << 20

// NewHTTPClient returns the client for calls to providers. When a request gets
// no response, its error holds a *SendError that is Uncertain if the request was
// written and Temporary if not, and that names the host but not the URL. The
// client has no timeout, since every call's context has one.
func NewHTTPClient(base http.RoundTripper) *http.Client {
	return &http.Client{Transport: classifying{base}}
}

type classifying struct{ base http.RoundTripper }

func (c classifying) RoundTrip(req *http.Request) (*http.Response, error) {
	var written atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaders: func() { written.Store(true) }}
	resp, err := c.base.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err == nil {
		return resp, nil
	}
	if written.Load() {
		return nil, &SendError{Class: Uncertain, Err: fmt.Errorf("no answer from %s: %w", req.URL.Host, err)}
	}
	return nil, &SendError{Class: Temporary, Err: fmt.Errorf("cannot reach %s: %w", req.URL.Host, err)}
}

// ReadBody reads a webhook's body of at most limit bytes. If it cannot, it
// answers the request itself and returns false.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, bool) {
	body, err := readAtMost(r.Body, r.ContentLength, limit)
	switch {
	case errors.Is(err, ErrTooLarge):
		http.Error(w, fmt.Sprintf("the body is over %d bytes", limit), http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, "the body is incomplete", http.StatusBadRequest)
	}
	return body, err == nil
}

// RefuseUnstored answers a webhook whose message the inbox could not take, so
// that the provider delivers it again.
func RefuseUnstored(w http.ResponseWriter) {
	http.Error(w, "the message could not be stored; send it again", http.StatusServiceUnavailable)
}

// Download performs req and returns a body of at most limit bytes, with its
// Content-Type.
func Download(client *http.Client, req *http.Request, limit int64) (data []byte, contentType string, err error) {
	resp, err := client.Do(req)
	if err != nil {
		return nil, "", Classify(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, "", &SendError{Class: ClassOfStatus(resp.StatusCode), Err: fmt.Errorf("%s answered %s", req.URL.Host, resp.Status)}
	}
	data, err = readAtMost(resp.Body, resp.ContentLength, limit)
	return data, resp.Header.Get("Content-Type"), err
}

func readAtMost(r io.Reader, announced, limit int64) ([]byte, error) {
	if announced > limit {
		return nil, ErrTooLarge
	}
	if announced > 0 {
		// Room is made once a part has come, so that a claim alone costs nothing.
		start, err := io.ReadAll(io.LimitReader(r, announced/16))
		if err != nil {
			return nil, err
		}
		data := append(make([]byte, 0, announced), start...)[:announced]
		_, err = io.ReadFull(r, data[len(start):])
		return data, err
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, ErrTooLarge
	}
	return data, err
}
