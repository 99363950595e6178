package gateway

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"parley/chat"
	"parley/chat/transcript"
	"parley/store"
)

const (
	maxTimeoutSeconds = 600
	maxIDBytes        = 256
)

// ErrInvalid reports a request that can never be run.
var ErrInvalid = errors.New("invalid request")

var errDots = errors.New(`cannot be "." or "..", which browsers take out of a URL`)

// RunRequest asks an agent for one turn. docs/api.md describes the fields.
type RunRequest struct {
	Agent                  string   `json:"agent,omitempty"`
	SystemPrompt           string   `json:"systemPrompt,omitempty"`
	AdditionalInstructions string   `json:"additionalInstructions,omitempty"`
	UserMessage            string   `json:"userMessage,omitempty"`
	Messages               []Line   `json:"messages,omitempty"`
	ThreadID               string   `json:"threadId,omitempty"`
	UserID                 chat.ID  `json:"userId,omitempty"`
	UseMemory              bool     `json:"useMemory"`
	MessageHistory         Lines    `json:"messageHistory,omitzero"`
	Tools                  []string `json:"tools,omitempty"`
	Timeout                float64  `json:"timeout,omitempty"`
	WebhookURL             string   `json:"webhookUrl,omitempty"`
	Stream                 bool     `json:"stream,omitempty"`
}

// Line is a message that a caller supplies. In JSON it may be just a user's text.
type Line struct {
	Role chat.Role `json:"role"`
	Text string    `json:"text"`
}

// UnmarshalJSON takes "content" for "text", as model APIs spell it.
func (l *Line) UnmarshalJSON(data []byte) error {
	l.Role = chat.User
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &l.Text)
	}
	var fields struct {
		Role          chat.Role
		Text, Content string
	}
	if json.Unmarshal(data, &fields) != nil {
		return errors.New(`a message must be a string, or an object with "role" and "text"`)
	}
	l.Role, l.Text = cmp.Or(fields.Role, chat.User), cmp.Or(fields.Text, fields.Content)
	if !slices.Contains([]chat.Role{chat.User, chat.Assistant, chat.Tool, chat.Staff}, l.Role) {
		return fmt.Errorf("a message's role must be user, assistant, tool or staff, not %q", l.Role)
	}
	return nil
}

// message returns the line for a model. A tool's result with no call before it
// would be refused, so it becomes a note by the assistant.
func (l Line) message() chat.Message {
	if l.Role == chat.Tool {
		return chat.Message{Role: chat.Assistant, Text: "[From a tool: " + l.Text + "]"}
	}
	return chat.Message{Role: l.Role, Text: l.Text}
}

// Lines is a history that a caller supplies. In JSON it may be compiled text. Nil
// means that none was given.
type Lines []Line

// UnmarshalJSON reads a list, or text in either compiled form.
func (ls *Lines) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]Line)(ls))
	}
	messages, err := transcript.Parse(text)
	if err != nil {
		return fmt.Errorf("messageHistory: %w", err)
	}
	for _, m := range messages {
		*ls = append(*ls, Line{m.Role, m.Text})
	}
	return nil
}

// lines returns the messages to answer.
func (r *RunRequest) lines() []Line {
	if r.UserMessage == "" {
		return r.Messages
	}
	return append(slices.Clip(r.Messages), Line{chat.User, r.UserMessage})
}

// complete fills in the request's defaults, or says what is wrong with it.
func (g *Gateway) complete(ctx context.Context, r *RunRequest) error {
	if r.Agent == "" && len(g.opts.Agents) == 1 {
		for name := range g.opts.Agents {
			r.Agent = name
		}
	}
	if g.opts.Agents[r.Agent] == nil {
		return fmt.Errorf("agent must be one of: %s", strings.Join(slices.Sorted(maps.Keys(g.opts.Agents)), ", "))
	}
	r.UserID = chat.ParseID(string(r.UserID))
	lines := r.lines()
	switch {
	case len(lines) == 0:
		return errors.New("userMessage or messages is required")
	case lines[len(lines)-1].Role != chat.User || strings.TrimSpace(lines[len(lines)-1].Text) == "":
		return errors.New("the last message must be a user's, and have text")
	case r.UseMemory && r.UserID == "":
		return errors.New("useMemory needs a userId")
	case r.Timeout < 0 || r.Timeout > maxTimeoutSeconds:
		return fmt.Errorf("timeout must be between 0 and %d seconds", maxTimeoutSeconds)
	case r.Stream && r.WebhookURL != "":
		return errors.New("stream cannot be used with webhookUrl")
	case r.WebhookURL != "" && !isWebURL(r.WebhookURL):
		return errors.New("webhookUrl must be an http or https URL")
	}
	return r.checkIDs(g.db.Read(ctx))
}

// checkIDs lets an id that CheckID refuses go on if it is stored already.
func (r *RunRequest) checkIDs(db store.Reader) error {
	threadErr, userErr := CheckID("threadId", r.ThreadID), CheckID("userId", string(r.UserID))
	if errors.Is(threadErr, errDots) {
		if _, err := db.Thread(r.ThreadID); err == nil {
			threadErr = nil
		}
	}
	if errors.Is(userErr, errDots) {
		threads, _ := db.Threads(r.UserID, 1) // after a failure the refusal stands
		if memories, _ := db.Memories(r.UserID, 1); len(threads)+len(memories) > 0 {
			userErr = nil
		}
	}
	return errors.Join(threadErr, userErr)
}

// CheckID says what is wrong with an id that a caller made up for a thread or a person.
func CheckID(field, id string) error {
	if id == "." || id == ".." {
		return fmt.Errorf("%s %w", field, errDots)
	}
	return CheckKey(field, id)
}

// CheckKey is CheckID for what no URL will have to name, or one has just named.
func CheckKey(field, id string) error {
	if len(id) > maxIDBytes || strings.ContainsFunc(id, unicode.IsControl) {
		return fmt.Errorf("%s must be at most %d bytes, with no control characters", field, maxIDBytes)
	}
	return nil
}

func isWebURL(s string) bool {
	u, err := url.Parse(s)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
