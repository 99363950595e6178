package openai

import (
	"encoding/json"
	"strings"

	"parley/agent/model"
	"parley/agent/model/internal/wire"
	"parley/chat"
)

// completion is a whole answer, or one event of a stream.
type completion struct {
	Choices []struct {
		Message      *delta `json:"message"`
		Delta        *delta `json:"delta"`
		FinishReason string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input   int `json:"prompt_tokens"`
		Output  int `json:"completion_tokens"`
		Details struct {
			Cached int `json:"cached_tokens"`
		} `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error *json.RawMessage `json:"error"`
}

func (c *completion) failed() bool {
	return c.Error != nil || len(c.Choices) > 0 && c.Choices[0].FinishReason == "error"
}

func (c *completion) OK() bool {
	return !c.failed() && len(c.Choices) > 0 && (c.Choices[0].Message != nil || c.Choices[0].FinishReason != "")
}

// delta is a message, or the next part of one.
type delta struct {
	Content   prose       `json:"content"`
	Refusal   string      `json:"refusal"`
	Reasoning string      `json:"reasoning_content"`
	Calls     []callDelta `json:"tool_calls"`
}

type callDelta struct {
	Index    int    `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	Extra *json.RawMessage `json:"extra_content"`
}

// prose is a string, null, or a list of parts of which the texts count.
type prose string

func (p *prose) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(p))
	}
	var parts []part
	err := json.Unmarshal(data, &parts)
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	*p = prose(text.String())
	return err
}

// arguments is a string that holds JSON, or the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = arguments(data)
	return nil
}

// draft gathers the model's message.
type draft struct {
	onText    func(string)
	text      strings.Builder
	reasoning strings.Builder
	calls     []*draftCall
	// open is the newest call at each index of a stream.
	open   map[int]*draftCall
	finish string
	usage  model.Usage
}

type draftCall struct {
	id, name  string
	arguments []byte
	extra     json.RawMessage
}

func (c *Client) read(answer *wire.Answer, req model.Request) (model.Response, error) {
	d := draft{onText: req.OnText}
	if answer.IsStream(req.OnText != nil) {
		if err := d.readStream(answer); err != nil {
			return model.Response{}, err
		}
	} else {
		var whole completion
		if err := answer.Decode(&whole); err != nil {
			return model.Response{}, err
		}
		d.add(&whole)
	}

	filtered := d.finish == "content_filter"
	if filtered && wire.Blank(d.text.String()) {
		return model.Response{}, answer.Declined("the provider's content filter stopped it")
	}
	resp := model.Response{Text: d.text.String(), Truncated: d.finish == "length", Usage: d.usage}
	if last := len(d.calls) - 1; resp.Truncated && last >= 0 && !json.Valid(d.calls[last].arguments) {
		d.calls = d.calls[:last]
	}
	// Some servers ignore tool_choice.
	if len(d.calls) > 0 && !req.MustAnswer && !filtered {
		resp.Calls, resp.Reasoning = d.finishCalls(c.model)
	}
	return resp, nil
}

func (d *draft) readStream(answer *wire.Answer) error {
	events := answer.Events()
	for events.Next() {
		data := events.Data
		if string(data) == "[DONE]" {
			answer.Drain()
			return nil
		}
		var chunk completion
		if err := json.Unmarshal(data, &chunk); err != nil {
			return answer.BrokeOff(err)
		}
		if chunk.failed() || string(events.Name) == "error" {
			answer.Drain()
			return answer.Fault(data)
		}
		d.add(&chunk)
	}
	if d.finish == "" {
		return answer.BrokeOff(events.Err())
	}
	return nil
}

func (d *draft) add(c *completion) {
	if u := c.Usage; u != nil {
		d.usage = model.Usage{Input: u.Input, Cached: u.Details.Cached, Output: u.Output}
	}
	if len(c.Choices) == 0 {
		return
	}
	choice := c.Choices[0]
	if choice.FinishReason != "" {
		d.finish = choice.FinishReason
	}
	next, streamed := choice.Message, choice.Delta != nil
	if streamed {
		next = choice.Delta
	}
	if next == nil {
		return
	}
	if piece := string(next.Content) + next.Refusal; piece != "" {
		d.text.WriteString(piece)
		if d.onText != nil {
			d.onText(piece)
		}
	}
	d.reasoning.WriteString(next.Reasoning)
	for _, piece := range next.Calls {
		d.addCall(piece, streamed)
	}
}

func (d *draft) addCall(piece callDelta, streamed bool) {
	call := d.open[piece.Index]
	if !streamed || call == nil || call.endsBefore(piece) {
		if d.open == nil {
			d.open = map[int]*draftCall{}
		}
		call = &draftCall{}
		d.calls, d.open[piece.Index] = append(d.calls, call), call
	}
	if call.id == "" {
		call.id = piece.ID
	}
	if call.name == "" {
		call.name = piece.Function.Name
	}
	if piece.Extra != nil {
		call.extra = *piece.Extra
	}
	call.arguments = append(call.arguments, piece.Function.Arguments...)
}

// endsBefore reports whether piece starts another call though it has the same
// index. Some servers number no call, and some repeat the name on every piece.
func (c *draftCall) endsBefore(piece callDelta) bool {
	name := piece.Function.Name
	if name == "" || c.name == "" {
		return false
	}
	if name != c.name || piece.ID != "" && piece.ID != c.id {
		return true
	}
	return strings.HasPrefix(string(piece.Function.Arguments), "{") && json.Valid(c.arguments)
}

func (d *draft) finishCalls(name string) ([]chat.ToolCall, json.RawMessage) {
	calls := make([]chat.ToolCall, len(d.calls))
	for i, c := range d.calls {
		calls[i] = chat.ToolCall{ID: c.id, Name: c.name, Arguments: string(c.arguments)}
	}
	wire.MendCalls(calls)
	thought := reasoning{Model: name, Text: d.reasoning.String(), Extras: map[string]json.RawMessage{}}
	for i, c := range d.calls {
		if c.extra != nil {
			thought.Extras[calls[i].ID] = c.extra
		}
	}
	if thought.Text == "" && len(thought.Extras) == 0 {
		return calls, nil
	}
	encoded, _ := json.Marshal(thought) // Its raw parts were just decoded.
	return calls, encoded
}
