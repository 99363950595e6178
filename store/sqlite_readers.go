package store

import (
	"context"
	"errors"
	"sync"
)

// readerPool is a reading querier whose connections are opened as they are needed.
type readerPool struct {
	source string
	// lent has an element for each connection that is in use.
	lent chan struct{}

	mu     sync.Mutex
	idle   []*connection // the last is the warmest
	closed bool
}

func newReaderPool(source string, size int) *readerPool {
	return &readerPool{source: source + "&_pragma=query_only(true)", lent: make(chan struct{}, size)}
}

func (p *readerPool) query(ctx context.Context, query string, args []any, use func(row) error) error {
	return p.lend(func(c *connection) error { return c.query(ctx, query, args, use) })
}

func (p *readerPool) lend(use func(*connection) error) error {
	p.lent <- struct{}{}
	defer func() { <-p.lent }()
	c, err := p.take()
	if err != nil {
		return err
	}
	defer func() {
		if c != nil {
			_ = c.close() // a panic may have left it in any state
		}
	}()
	err = use(c)
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.idle, c = append(p.idle, c), nil
	}
	return err
}

func (p *readerPool) take() (c *connection, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch n := len(p.idle); {
	case p.closed:
		return nil, errClosed
	case n == 0:
		return openConnection(p.source)
	default:
		c, p.idle = p.idle[n-1], p.idle[:n-1]
		return c, nil
	}
}

func (p *readerPool) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		err = errors.Join(err, c.close())
	}
	p.idle, p.closed = nil, true
	return err
}
