// Package openai calls OpenAI, and servers compatible with it, for chat
// completions, transcriptions and embeddings.
package openai

import (
	"context"
	"sync/atomic"

	"parley/agent/model"
	"parley/agent/model/internal/wire"
)

const (
	ownURL = "https://api.openai.com/v1"
	// probeTokens is the lowest limit that every model accepts.
	probeTokens = 16
)

// Client calls one model. It is safe for concurrent use.
type Client struct {
	model     string
	maxTokens int
	peer      wire.Peer
	// quirks holds the quirk bits that the server has shown so far.
	quirks atomic.Uint32
}

// New returns a client for e. It reads nothing from the environment.
func New(e model.Endpoint) *Client {
	c := &Client{model: e.Model, maxTokens: e.MaxTokens, peer: wire.NewPeer(e, ownURL)}
	if c.peer.BaseURL == ownURL {
		c.quirks.Store(uint32(newLimitName))
	}
	return c
}

// Complete implements model.Model. If the server refuses the form of a request
// in a way that the client knows, the request goes again in the server's form,
// as do all later ones.
func (c *Client) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	return c.complete(ctx, req, c.maxTokens)
}

func (c *Client) complete(ctx context.Context, req model.Request, maxTokens int) (model.Response, error) {
	known := quirk(c.quirks.Load())
	for {
		answer, err := c.peer.Post(ctx, "/chat/completions", newRequest(c.model, maxTokens, req, known))
		if err == nil {
			defer answer.Close()
			return c.read(answer, req)
		}
		shown := quirkOf(err) &^ known
		if shown == 0 {
			return model.Response{}, err
		}
		known |= shown
		c.quirks.Or(uint32(shown))
	}
}

// Check proves the key and the name of a chat model. OpenAI does that for free.
// Other servers may list their models to anyone, or not at all, so they are
// asked for a few tokens.
func (c *Client) Check(ctx context.Context) error {
	// A restricted key may use models that it cannot look up.
	if c.peer.BaseURL == ownURL && c.peer.Knows(ctx, "/models", c.model) {
		return nil
	}
	_, err := c.complete(ctx, wire.Probe(), probeTokens)
	if wire.Mentions(err, "output limit was reached") {
		return nil // The model spent its few tokens on reasoning.
	}
	return err
}
