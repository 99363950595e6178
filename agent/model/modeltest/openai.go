package modeltest

import (
	"encoding/json"
	"net/http"
	"strings"

	"parley/chat"
)

type openAI struct{}

type openAIRequest struct {
	Model    string
	Messages []openAIMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        json.RawMessage
		}
	}
	ToolChoice          string `json:"tool_choice"`
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Stream              bool
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type openAIMessage struct {
	Role    string
	Content json.RawMessage
	Calls   []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
	CallID string `json:"tool_call_id"`
}

func (a openAI) admit(h http.Header) *refusal {
	if h.Get("Authorization") != "Bearer "+Key {
		return a.failure(BadKey)
	}
	return nil
}

func (openAI) failure(f Failure) *refusal {
	switch f {
	case OutOfCredit:
		return &refusal{http.StatusTooManyRequests, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."}
	case Overloaded:
		return &refusal{http.StatusServiceUnavailable, "server_error", "", "The engine is overloaded."}
	case Throttled:
		return &refusal{http.StatusTooManyRequests, "requests", "rate_limit_exceeded", "Rate limit reached."}
	case TooLong:
		return &refusal{http.StatusBadRequest, "invalid_request_error", "context_length_exceeded", "This model's maximum context length is 128000 tokens."}
	default:
		return &refusal{http.StatusUnauthorized, "invalid_request_error", "invalid_api_key", "Incorrect API key provided."}
	}
}

func (openAI) errorBody(r *refusal) object {
	return object{"error": object{"message": r.message, "type": r.kind, "code": orNull(r.code), "param": nil}}
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func (openAI) parse(body []byte) (Request, *refusal) {
	var in openAIRequest
	if refused := decode(body, &in); refused != nil {
		return Request{}, refused
	}
	req := Request{Stream: in.Stream, MustAnswer: in.ToolChoice == "none"}
	switch {
	case in.ToolChoice != "" && len(in.Tools) == 0:
		return req, invalid("tool_choice is only allowed with tools")
	case in.Tools != nil && len(in.Tools) == 0, len(in.Tools) > 128:
		return req, invalid("tools must have 1 to 128 items")
	case in.StreamOptions != nil && !in.Stream:
		return req, invalid("options for a stream are only allowed with stream")
	case in.MaxTokens != 0 && in.MaxCompletionTokens != 0:
		return req, invalid("only one limit on tokens may be set")
	}
	for _, tool := range in.Tools {
		if tool.Type != "function" {
			return req, invalid("a tool's type must be function")
		}
		if refused := req.addTool(tool.Function.Name, tool.Function.Parameters); refused != nil {
			return req, refused
		}
	}
	for _, raw := range in.Messages {
		m, refused := raw.parse()
		switch {
		case refused != nil:
			return req, refused
		case m.Role == "system" || m.Role == "developer":
			req.addSystem(m.Text)
		case m.Role == chat.User || m.Role == chat.Assistant || m.Role == chat.Tool:
			req.Messages = append(req.Messages, m)
		default:
			return req, invalid("%q is not a role", m.Role)
		}
	}
	if refused := checkExchanges(req.Messages); refused != nil {
		return req, refused
	}
	return req, checkModel(in.Model)
}

func (raw openAIMessage) parse() (chat.Message, *refusal) {
	m := chat.Message{Role: chat.Role(raw.Role), CallID: raw.CallID}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if refused := decodeList(raw.Content, &parts); refused != nil {
		return m, refused
	}
	if len(raw.Calls) == 0 && (len(parts) == 0 || raw.Calls != nil) {
		return m, invalid("a message needs content or tool_calls, and neither may be an empty list")
	}
	for _, call := range raw.Calls {
		if call.Type != "function" || m.Role != chat.Assistant {
			return m, invalid("calls are of type function, on the assistant's messages")
		}
		m.Calls = append(m.Calls, chat.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	for _, part := range parts {
		if part.Type == "text" {
			m.Text += part.Text
			continue
		}
		if part.Type != "image_url" || m.Role != chat.User {
			return m, invalid("a part of type %q is not allowed for the role %s", part.Type, m.Role)
		}
		mediaType, encoded, _ := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
		image, refused := decodeImage(mediaType, encoded)
		if refused != nil {
			return m, refused
		}
		m.Files = append(m.Files, image)
	}
	return m, nil
}

func (a openAI) whole(req Request, text string, calls []chat.ToolCall) object {
	message := object{"role": "assistant", "content": orNull(text), "refusal": nil}
	var listed []object
	for _, c := range calls {
		listed = append(listed, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Arguments}})
		message["tool_calls"] = listed
	}
	choice := object{"index": 0, "message": message, "finish_reason": a.finishReason(calls)}
	return object{"id": "chatcmpl-1", "object": "chat.completion", "choices": []object{choice}, "usage": a.usage(req, text)}
}

func (a openAI) stream(out events, req Request, calls []chat.ToolCall) (piece, finish func(string)) {
	chunk := func(choices []object, usage object) {
		out.send(object{"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": choices, "usage": usage})
	}
	delta := func(delta object, reason string) {
		chunk([]object{{"index": 0, "delta": delta, "finish_reason": orNull(reason)}}, nil)
	}
	delta(object{"role": "assistant", "content": ""}, "")
	piece = func(text string) { delta(object{"content": text}, "") }
	return piece, func(text string) {
		for i, c := range calls {
			delta(object{"tool_calls": []object{{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}}}, "")
			for _, half := range halves(c) {
				delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}}, "")
			}
		}
		delta(object{}, a.finishReason(calls))
		var in openAIRequest
		if decode([]byte(req.Body), &in) == nil && in.StreamOptions != nil && in.StreamOptions.IncludeUsage {
			chunk([]object{}, a.usage(req, text))
		}
		out.write("data: [DONE]\n\n")
	}
}

func (openAI) finishReason(calls []chat.ToolCall) string {
	if len(calls) > 0 {
		return "tool_calls"
	}
	return "stop"
}

func (openAI) usage(req Request, text string) object {
	return object{"prompt_tokens": tokens(req.Body), "completion_tokens": tokens(text), "total_tokens": tokens(req.Body) + tokens(text)}
}
