package channeltest

import (
	"context"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"parley/chat/retry"
)

// Delivery builds a webhook request that is proven for publicHook and addressed
// to localHook. It is called anew for every attempt.
type Delivery func(publicHook, localHook string) *http.Request

// Courier posts a fake provider's webhooks in order, each until it is
// acknowledged or refused with a 4xx. Embed it to get Attach and Redeliver.
type Courier struct {
	// Statuses holds the final status of each delivery.
	Statuses Queue[int]

	ctx     context.Context
	client  *http.Client
	pending chan Delivery
	rushing bool

	mu            sync.Mutex
	public, local string
	last          Delivery
}

// NewCourier returns a Courier that works until the test ends.
func NewCourier(t testing.TB) *Courier {
	c := &Courier{ctx: t.Context(), client: Env(t).HTTP, pending: make(chan Delivery, 1<<12)}
	var working sync.WaitGroup
	working.Go(func() {
		for {
			select {
			case delivery := <-c.pending:
				c.deliver(delivery)
			case <-t.Context().Done():
				return
			}
		}
	})
	t.Cleanup(working.Wait)
	return c
}

// Rush has deliveries posted side by side through transport, in no order, as a
// busy provider posts them. It keeps no Statuses. Call it before the first Post.
func (c *Courier) Rush(transport http.RoundTripper) {
	c.client, c.rushing = &http.Client{Transport: transport}, true
	c.Statuses.Discard()
}

// Attach implements Provider.
func (c *Courier) Attach(publicHook, localHook string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.public, c.local = publicHook, localHook
}

// Hooks returns what Attach was last given.
func (c *Courier) Hooks() (publicHook, localHook string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.public, c.local
}

// Post queues a delivery and returns at once.
func (c *Courier) Post(delivery Delivery) {
	c.mu.Lock()
	c.last = delivery
	c.mu.Unlock()
	c.dispatch(delivery)
}

// Redeliver implements Provider.
func (c *Courier) Redeliver() {
	c.mu.Lock()
	last := c.last
	c.mu.Unlock()
	c.dispatch(last)
}

func (c *Courier) dispatch(delivery Delivery) {
	if c.rushing {
		go c.deliver(delivery)
	} else {
		c.pending <- delivery
	}
}

func (c *Courier) deliver(delivery Delivery) {
	for pause := 20 * time.Millisecond; ; {
		if public, local := c.Hooks(); local != "" {
			if resp, err := c.client.Do(delivery(public, local).WithContext(c.ctx)); err == nil {
				_, _ = io.Copy(io.Discard, resp.Body) // so that the connection is used again
				resp.Body.Close()
				if resp.StatusCode < http.StatusInternalServerError {
					c.Statuses.Add(resp.StatusCode)
					return
				}
			}
		}
		if retry.Wait(c.ctx, pause) != nil {
			return
		}
		if c.rushing {
			pause = min(2*pause, 320*time.Millisecond)
		}
	}
}
