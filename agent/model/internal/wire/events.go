package wire

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"time"
)

// maxLinger is how long a finished stream may take to end its response.
const maxLinger = 50 * time.Millisecond

// IsStream reports whether the body holds server-sent events. Simple servers
// ignore the request for a stream, and mislabel what they send instead.
func (a *Answer) IsStream(asked bool) bool {
	if !asked && !strings.HasPrefix(a.response.Header.Get("Content-Type"), "text/event-stream") {
		return false
	}
	// The blank line ends a last event that the server left open.
	body := bufio.NewReaderSize(io.MultiReader(a.body, strings.NewReader("\n\n")), 16)
	a.body = body
	for {
		next, err := body.Peek(1)
		if err != nil {
			return true
		}
		if next[0] > ' ' {
			return !bytes.ContainsAny(next, "{[<")
		}
		_, _ = body.Discard(1)
	}
}

// Drain reads what follows the last event of a stream, so that the connection
// can be used again.
func (a *Answer) Drain() {
	defer time.AfterFunc(maxLinger, a.Close).Stop()
	_, _ = io.Copy(io.Discard, a.response.Body)
}

// Events reads a stream of server-sent events.
type Events struct {
	// Name and Data are the current event's, and are overwritten by the next.
	Name, Data []byte

	lines *bufio.Scanner
}

// Events returns the events of a body that IsStream.
func (a *Answer) Events() *Events {
	lines := bufio.NewScanner(a.body)
	lines.Buffer(nil, 2*maxAnswerBytes) // The limit on the body comes first.
	return &Events{lines: lines}
}

// Next moves to the next event that has data, and reports whether there is one.
func (e *Events) Next() bool {
	name, data := e.Name[:0], e.Data[:0]
	for e.lines.Scan() {
		line := e.lines.Bytes()
		if len(line) == 0 {
			if e.Name, e.Data = name, bytes.TrimSpace(data); len(e.Data) > 0 {
				return true
			}
			name, data = name[:0], data[:0]
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			name = append(name[:0], value...)
		case "data":
			data = append(append(data, value...), '\n')
		}
	}
	return false
}

// Err returns why Next stopped, or nil at the end of the body.
func (e *Events) Err() error { return e.lines.Err() }
