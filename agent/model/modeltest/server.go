// Package modeltest is a fake model provider for tests. It speaks OpenAI's and
// Anthropic's APIs, and refuses the requests that they refuse.
package modeltest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"parley/channels/channeltest" //nolint:depguard // Only tests import this package, and they wait on one kind of queue.
	"parley/chat"
)

const (
	// Key is the API key that the server accepts.
	Key = "sk-modeltest-4f9c2a71"
	// UnknownModel is the one model name that the server does not have.
	UnknownModel = "no-such-model"

	maxRequestBytes = 32 << 20
)

// Request is a call of a chat model, in the same form for both APIs.
type Request struct {
	// Ctx ends when the client gives up or the test ends.
	Ctx context.Context
	// Body is the JSON as it came.
	Body string
	// System is the whole system prompt. A blank line separates its blocks.
	System string
	// Messages have images as Files. A turn that joins several messages is split
	// again. Only Anthropic's API tells whether a result Failed.
	Messages []chat.Message
	// Tools are the names of the tools offered.
	Tools              []string
	MustAnswer, Stream bool
}

// Last returns the newest message.
func (r Request) Last() chat.Message { return r.Messages[len(r.Messages)-1] }

// Reply is what the model does.
type Reply struct {
	Text string
	// Calls get an id, and the empty object as arguments, where they have none.
	Calls []chat.ToolCall
	Fail  Failure
	// Pieces, if set, replaces Text, which is streamed from it until it closes.
	Pieces <-chan string
}

// Failure is a way for a call to go wrong. Zero is none.
type Failure int

// The failures.
const (
	OutOfCredit Failure = iota + 1
	Overloaded
	// Throttled asks the client to wait for a second.
	Throttled
	TooLong
	BadKey
	// CutOff drops the connection in mid-answer. A stream gets its text first.
	CutOff
)

// Server is a running fake.
type Server struct {
	// Requests has each chat request that was not refused, before it is answered.
	Requests channeltest.Queue[Request]

	url    string
	answer func(Request) Reply
	calls  atomic.Int64
	skims  atomic.Bool

	mu sync.Mutex
	t  testing.TB // nil once the test has ended
}

// New starts a server that stops with the test. The answer function runs on the
// request's goroutine and may block. If it is nil, the model says "echo: " and
// the user's last text.
func New(t testing.TB, answer func(Request) Reply) *Server {
	if answer == nil {
		answer = echo
	}
	s := &Server{answer: answer, t: t}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/chat/completions", s.handle(openAI{}, s.chat(openAI{})))
	mux.Handle("POST /v1/audio/transcriptions", s.handle(openAI{}, transcribe))
	mux.Handle("POST /v1/embeddings", s.handle(openAI{}, embed))
	mux.Handle("POST /v1/messages", s.handle(anthropic{}, s.chat(anthropic{})))

	ctx, cancel := context.WithCancel(context.Background())
	server := httptest.NewUnstartedServer(http.MaxBytesHandler(mux, maxRequestBytes))
	server.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	server.Start()
	s.url = server.URL
	t.Cleanup(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.t = nil
		// Unlike server.Close, this does not wait for an answer that still blocks.
		_ = server.Config.Close()
		cancel()
	})
	return s
}

// Skim has chat requests taken unread, with only Ctx, Body and Stream filled in. It
// is for benchmarks, in which checking a request costs a good part of making it.
func (s *Server) Skim() { s.skims.Store(true) }

// OpenAIURL is the base URL for OpenAI's API. It ends in /v1.
func (s *Server) OpenAIURL() string { return s.url + "/v1" }

// AnthropicURL is the base URL for Anthropic's API.
func (s *Server) AnthropicURL() string { return s.url }

func echo(r Request) Reply {
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == chat.User {
			return Reply{Text: "echo: " + m.Text}
		}
	}
	return Reply{Text: "echo: "}
}

// api is one provider's way of speaking.
type api interface {
	admit(http.Header) *refusal
	parse(body []byte) (Request, *refusal)
	// failure returns the refusal for any Failure but CutOff.
	failure(Failure) *refusal
	errorBody(*refusal) object
	whole(req Request, text string, calls []chat.ToolCall) object
	// stream sends the start of an answer, and returns how to go on and finish.
	stream(out events, req Request, calls []chat.ToolCall) (piece func(string), finish func(text string))
}

// object is a JSON object that the fake writes.
type object = map[string]any

// refusal is an error response.
type refusal struct {
	status     int
	kind, code string
	message    string
}

func invalid(format string, args ...any) *refusal {
	return &refusal{status: http.StatusBadRequest, kind: "invalid_request_error", message: fmt.Sprintf(format, args...)}
}

type handler func(http.ResponseWriter, *http.Request) *refusal

func (s *Server) handle(a api, next handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		refused := a.admit(r.Header)
		if refused == nil {
			refused = next(w, r)
		}
		if refused == nil {
			return
		}
		s.mu.Lock()
		if s.t != nil {
			s.t.Logf("the fake model answered %s with %d: %s", r.URL.Path, refused.status, refused.message)
		}
		s.mu.Unlock()
		if refused.status == http.StatusTooManyRequests && refused.kind != "insufficient_quota" {
			w.Header().Set("Retry-After", "1")
		}
		writeJSON(w, refused.status, a.errorBody(refused))
	}
}

func (s *Server) chat(a api) handler {
	return func(w http.ResponseWriter, r *http.Request) *refusal {
		body := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, maxRequestBytes)+bytes.MinRead))
		if _, err := body.ReadFrom(r.Body); err != nil {
			return &refusal{status: http.StatusRequestEntityTooLarge, kind: "request_too_large", message: err.Error()}
		}
		req := Request{Stream: bytes.Contains(body.Bytes(), []byte(`"stream":true`))}
		if !s.skims.Load() {
			var refused *refusal
			if req, refused = a.parse(body.Bytes()); refused != nil {
				return refused
			}
		}
		req.Ctx, req.Body = r.Context(), body.String()
		s.Requests.Add(req)
		reply := s.answer(req)
		if reply.Fail != 0 && reply.Fail != CutOff {
			return a.failure(reply.Fail)
		}
		s.send(w, a, req, reply)
		return nil
	}
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
