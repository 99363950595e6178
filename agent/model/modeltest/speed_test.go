package modeltest_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"parley/agent/model"
)

// BenchmarkComplete times a client's own work, with no connection, on 20
// messages and 4 tools. A stream has 50 pieces.
func BenchmarkComplete(b *testing.B) {
	const (
		piece  = "On its way. "
		pieces = 50
		text   = `{"type":"string","description":"What the customer calls it, in their own words."}`
	)
	req := model.Request{System: strings.Repeat("You are a helpful assistant. ", 20), Context: "It is Monday."}
	for i := range 4 {
		req.Tools = append(req.Tools, model.Tool{Name: fmt.Sprint("orders_", i), Description: "Look up an order",
			Parameters: json.RawMessage(`{"type":"object","properties":{"id":` + text + `,"item":` + text + `},"required":["id"]}`)})
	}
	for range 10 {
		req.Messages = append(req.Messages,
			assistant(strings.Repeat("It left the warehouse today. ", 6)), user(strings.Repeat("Where is my order? ", 4)))
	}
	want := strings.Repeat(piece, pieces)
	const head = `{"id":"chatcmpl-1","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,`
	for name, c := range map[string]struct {
		subject
		answer string
	}{
		"openai": {subject{}, head + `"message":{"role":"assistant","content":"` + want +
			`"},"finish_reason":"stop"}],"usage":{"prompt_tokens":900,"completion_tokens":4}}`},
		"openai stream": {subject{stream: true},
			strings.Repeat("data: "+head+`"delta":{"content":"`+piece+`"},"finish_reason":null}]}`+"\n\n", pieces) + "data: [DONE]\n\n"},
		"anthropic": {subject{anthropic: true}, `{"id":"msg_1","type":"message","role":"assistant","model":"m",` +
			`"content":[{"type":"text","text":"` + want + `"}],"stop_reason":"end_turn","usage":{"input_tokens":900,"output_tokens":4}}`},
		"anthropic stream": {subject{anthropic: true, stream: true},
			`data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}` + "\n\n" +
				strings.Repeat("event: content_block_delta\n"+
					`data: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"`+piece+`"}}`+"\n\n", pieces) +
				`data: {"type":"message_stop"}` + "\n\n"},
	} {
		b.Run(name, func(b *testing.B) {
			transport := inProcess(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.answer) })
			client := c.at(model.Endpoint{Model: "m", APIKey: "key", HTTP: &http.Client{Transport: transport}})
			req := req
			if c.stream {
				req.OnText = func(string) {}
			}
			b.ReportAllocs()
			for b.Loop() {
				if resp, err := client.Complete(b.Context(), req); err != nil || resp.Text != want {
					b.Fatal(resp, err)
				}
			}
		})
	}
}
