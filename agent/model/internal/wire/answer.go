package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"parley/agent/model"
)

// Answer is a response whose status tells of success, which its body may not.
type Answer struct {
	response *http.Response
	// body is what is still unread of the response's body.
	body io.Reader
	peer *Peer
	ctx  context.Context
}

// Close releases the connection.
func (a *Answer) Close() { _ = a.response.Body.Close() }

// Document is a JSON answer.
type Document interface {
	// OK reports whether it holds what was asked for.
	OK() bool
}

// Decode reads the whole body into doc.
func (a *Answer) Decode(doc Document) error {
	body, err := io.ReadAll(a.body)
	if err != nil {
		return a.BrokeOff(err)
	}
	if json.Unmarshal(body, doc) != nil || !doc.OK() {
		return a.Fault(body)
	}
	return nil
}

// BrokeOff returns the error for a body that ended early. The cause may be nil.
func (a *Answer) BrokeOff(cause error) error {
	if a.ctx.Err() != nil {
		return a.ctx.Err()
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](cause); tooLarge {
		return a.peer.fail(model.Permanent, fmt.Sprintf("the answer from %s is over %d MiB", a.peer.host, maxAnswerBytes>>20))
	}
	return a.peer.fail(model.Temporary, fmt.Sprintf("the answer from %s broke off: %v", a.peer.host, cmp.Or(cause, io.ErrUnexpectedEOF)))
}

// Declined returns the error for a refusal that leaves nothing to say.
func (a *Answer) Declined(reason string) error {
	return a.peer.fail(model.Permanent, fmt.Sprintf("the model at %s declined to answer: %s", a.peer.host, reason))
}
