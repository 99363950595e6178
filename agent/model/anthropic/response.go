package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"parley/agent/model"
	"parley/agent/model/internal/wire"
	"parley/chat"
)

type message struct {
	Content []block `json:"content"`
	stop
	Usage usage `json:"usage"`
}

func (m *message) OK() bool { return m.Content != nil || m.Reason != "" }

type stop struct {
	Reason  string `json:"stop_reason"`
	Details struct {
		Explanation string `json:"explanation"`
	} `json:"stop_details"`
}

type usage struct {
	Uncached   int `json:"input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	Output     int `json:"output_tokens"`
}

type event struct {
	Type    string   `json:"type"`
	Message *message `json:"message"`
	Block   block    `json:"content_block"`
	Index   int      `json:"index"`
	Delta   struct {
		Text      string `json:"text"`
		JSON      string `json:"partial_json"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
		stop
	} `json:"delta"`
	Usage *usage `json:"usage"`
}

func (c *Client) read(answer *wire.Answer, req model.Request) (model.Response, error) {
	var m message
	streamed := answer.IsStream(req.OnText != nil)
	var err error
	if streamed {
		err = m.readStream(answer, req.OnText)
	} else {
		err = answer.Decode(&m)
	}
	if err != nil {
		return model.Response{}, err
	}

	resp := m.response(c.model)
	refused := m.Reason == "refusal"
	if refused && wire.Blank(resp.Text) {
		return model.Response{}, answer.Declined(cmp.Or(m.Details.Explanation, "it gave no reason"))
	}
	if refused || req.MustAnswer {
		resp.Calls, resp.Reasoning = nil, nil
	}
	if !streamed && req.OnText != nil && resp.Text != "" {
		req.OnText(resp.Text)
	}
	return resp, nil
}

func (m *message) readStream(answer *wire.Answer, onText func(string)) error {
	// pieces holds the text, thinking or input that has come for each block.
	var pieces [][]byte
	events := answer.Events()
	for events.Next() {
		data := events.Data
		// Counts are totals, and an event has only those that changed.
		e := event{Message: &message{Usage: m.Usage}, Usage: &m.Usage}
		if err := json.Unmarshal(data, &e); err != nil {
			return answer.BrokeOff(err)
		}
		switch cmp.Or(e.Type, string(events.Name)) {
		case "error":
			answer.Drain()
			return answer.Fault(data)
		case "message_start":
			m.Usage = cmp.Or(e.Message, m).Usage
		case "content_block_start":
			m.Content, pieces = append(m.Content, e.Block), append(pieces, nil)
		case "content_block_delta":
			if e.Index < 0 || e.Index >= len(pieces) {
				return answer.BrokeOff(fmt.Errorf("block %d never started", e.Index))
			}
			pieces[e.Index] = append(pieces[e.Index], e.Delta.Text+e.Delta.Thinking+e.Delta.JSON...)
			m.Content[e.Index].Signature += e.Delta.Signature
		case "message_delta":
			m.stop = e.Delta.stop
		case "message_stop":
			answer.Drain()
			m.fill(pieces)
			return nil
		}
		if piece := e.Block.Text + e.Delta.Text; piece != "" && onText != nil {
			onText(piece)
		}
	}
	if m.Reason == "" {
		return answer.BrokeOff(events.Err())
	}
	m.fill(pieces)
	return nil
}

func (m *message) fill(pieces [][]byte) {
	for i, piece := range pieces {
		switch b := &m.Content[i]; {
		case b.Type == textBlock:
			b.Text += string(piece)
		case b.Type == toolUseBlock && len(piece) > 0:
			b.Input = piece
		case b.Type == "thinking":
			b.Thinking = new(*cmp.Or(b.Thinking, new("")) + string(piece))
		}
	}
}

func (m *message) response(name string) model.Response {
	u := m.Usage
	resp := model.Response{
		Truncated: m.Reason == "max_tokens" || m.Reason == "model_context_window_exceeded",
		Usage:     model.Usage{Input: u.Uncached + u.CacheWrite + u.CacheRead, Cached: u.CacheRead, Output: u.Output},
	}
	blocks := m.Content
	// A call that was cut off can look whole, with arguments missing.
	if last := len(blocks) - 1; resp.Truncated && last >= 0 && blocks[last].Type == toolUseBlock {
		blocks = blocks[:last]
	}
	var text strings.Builder
	thought, thinks := reasoning{Model: name}, false
	for _, b := range blocks {
		switch b.Type {
		case textBlock:
			text.WriteString(b.Text)
			if !wire.Blank(b.Text) {
				thought.Blocks = append(thought.Blocks, b)
			}
		case toolUseBlock:
			resp.Calls = append(resp.Calls, chat.ToolCall{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
			thought.Blocks = append(thought.Blocks, block{Type: toolUseBlock})
		case "thinking", "redacted_thinking":
			thought.Blocks, thinks = append(thought.Blocks, b), true
		}
	}
	resp.Text = text.String()
	wire.MendCalls(resp.Calls)
	if thinks && len(resp.Calls) > 0 {
		resp.Reasoning, _ = json.Marshal(thought) // It holds only what was just decoded.
	}
	return resp
}
