package proof

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"parley/chat/retry"
)

// frontURL stands for whichever node the balancer picks. It is never dialled.
const frontURL = "http://front.invalid"

// balancer spreads requests over the nodes that are up. It is a transport and not
// a proxy, so it costs no second hop.
type balancer struct {
	site      *site
	transport *http.Transport
	// refusals counts the webhooks that got a server error.
	refusals atomic.Int64

	mu    sync.Mutex
	hosts []string // by node, and empty while it is out
	turn  int
}

func newBalancer(s *site) *balancer {
	b := &balancer{site: s, transport: &http.Transport{MaxIdleConnsPerHost: 1024}, hosts: make([]string, len(s.running))}
	if s.mishaps != nil {
		b.transport.ResponseHeaderTimeout = 10 * time.Second // providers give up on a frozen node
	}
	s.t.Cleanup(b.transport.CloseIdleConnections)
	return b
}

// route sends a node's share to url, or with "" to the others.
func (b *balancer) route(node int, url string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hosts[node] = strings.TrimPrefix(url, "http://")
}

func (b *balancer) pick() (host string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := 0; host == "" && i < len(b.hosts); i++ {
		b.turn++
		host = b.hosts[b.turn%len(b.hosts)]
	}
	return host
}

// forward waits while no node is up.
func (b *balancer) forward(req *http.Request) (*http.Response, error) {
	for {
		if req.URL.Host = b.pick(); req.URL.Host != "" {
			return b.transport.RoundTrip(req)
		}
		if err := retry.Wait(req.Context(), 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// RoundTrip forwards a webhook and notes its acknowledgement, which a mishap may
// then keep from the provider.
func (b *balancer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := b.forward(req)
	switch {
	case err != nil:
	case resp.StatusCode >= http.StatusInternalServerError:
		b.refusals.Add(1)
	case resp.StatusCode < http.StatusMultipleChoices:
		body, _ := req.GetBody() // neither can fail for a body in memory
		start := make([]byte, min(req.ContentLength, 4096))
		_, _ = io.ReadFull(body, start)
		b.site.acknowledge(string(start))
		if b.site.mishaps.roll("webhook: acknowledgement lost", 0.02) {
			resp.Body.Close()
			return nil, errors.New("the acknowledgement was lost")
		}
	}
	return resp, err
}
