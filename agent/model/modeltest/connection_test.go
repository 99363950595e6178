package modeltest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"testing"

	"parley/agent/model"
	"parley/agent/model/modeltest"
)

func TestOneConnectionServesCallAfterCall(t *testing.T) {
	forEachSubject(t, func(t *testing.T, s subject) {
		for _, reply := range []modeltest.Reply{{Text: "hi"}, {Fail: modeltest.Overloaded}, {Fail: modeltest.Throttled}} {
			client := s.at(s.endpoint(modeltest.New(t, func(modeltest.Request) modeltest.Reply { return reply })))
			req, opened := hello(), 0
			if s.stream {
				req.OnText = func(string) {}
			}
			ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) {
				if !c.Reused {
					opened++
				}
			}})
			for range 5 {
				if resp, err := client.Complete(ctx, req); resp.Text != reply.Text {
					t.Fatal(resp, err)
				}
			}
			if opened != 1 {
				t.Errorf("%+v: opened %d connections", reply, opened)
			}
		}
	})
}

func TestEventsInEveryLayout(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for s, events := range map[subject][3]string{
		{stream: true}: {`{"choices":[{"delta":`, `{"content":"` + long + `"}}]}`, "[DONE]"},
		{stream: true, anthropic: true}: {
			`{"type":"content_block_start",`, `"content_block":{"type":"text","text":"` + long + `"}}`, `{"type":"message_stop"}`},
	} {
		// A name without data ends with its event, and data may take several lines.
		body := ": comment\n\nevent: error\n\ndata:\n\nid: 1\r\ndata:" + events[0] + "\r\nretry: 5\ndata: " + events[1] + "\r\n\r\n\ndata: " + events[2]
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		resp, err := s.complete(t, model.Endpoint{Model: "m", BaseURL: server.URL}, hello())
		server.Close()
		if err != nil || resp.Text != long {
			t.Errorf("%+v: got %d bytes, %v", s, len(resp.Text), err)
		}
	}
}
