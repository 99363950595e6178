// Package anthropic calls Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"strings"

	"parley/agent/model"
	"parley/agent/model/internal/wire"
)

const (
	ownURL = "https://api.anthropic.com"
	// version is the edition of the API that the types of this package follow.
	version = "2026-10-21"
	// defaultMaxTokens leaves room for thinking and a long answer, and every
	// current model accepts it.
	defaultMaxTokens = 8192
)

// Client calls one model. It is safe for concurrent use.
type Client struct {
	model     string
	maxTokens int
	peer      wire.Peer
}

// New returns a client for e, whose BaseURL may end in /v1 or not. It reads
// nothing from the environment.
func New(e model.Endpoint) *Client {
	peer := wire.NewPeer(e, ownURL)
	peer.BaseURL = strings.TrimSuffix(peer.BaseURL, "/v1")
	peer.Header.Set("Anthropic-Version", version)
	if peer.Key != "" {
		// Many proxies read only this older header, and not the bearer token.
		peer.Header.Set("X-Api-Key", peer.Key)
	}
	return &Client{model: e.Model, maxTokens: cmp.Or(e.MaxTokens, defaultMaxTokens), peer: peer}
}

// Complete implements model.Model.
//
// A thinking block is signed together with all that came before it. The system
// prompt and the start of the history change between turns, so only the blocks
// since the last words to or from the user are replayed. If those are refused too, as after a
// turn was resumed or shortened, the request goes again without them.
func (c *Client) Complete(ctx context.Context, req model.Request) (model.Response, error) {
	body := newRequest(c.model, c.maxTokens, req, true)
	resp, err := c.exchange(ctx, body, req)
	if body.replays && wire.Mentions(err, "`thinking`") {
		return c.exchange(ctx, newRequest(c.model, c.maxTokens, req, false), req)
	}
	return resp, err
}

func (c *Client) exchange(ctx context.Context, body *request, req model.Request) (model.Response, error) {
	answer, err := c.peer.Post(ctx, "/v1/messages", body)
	if err != nil {
		return model.Response{}, err
	}
	defer answer.Close()
	return c.read(answer, req)
}

// Check proves the key and the model's name. Anthropic does that for free.
// Other servers may list their models to anyone, or not at all, so they are
// asked for one token.
func (c *Client) Check(ctx context.Context) error {
	if c.peer.BaseURL == ownURL && c.peer.Knows(ctx, "/v1/models", c.model) {
		return nil
	}
	probe := wire.Probe()
	_, err := c.exchange(ctx, newRequest(c.model, 1, probe, false), probe)
	return err
}
