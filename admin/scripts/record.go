package scripts

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"parley/admin/sandbox"
	"parley/agent"
	"parley/chat"
	"parley/store"
)

const (
	recordedMessages = 200
	recordedMemories = 100
	recordedHeader   = "# Made from a real thread. It holds what a person wrote and what was remembered of them:\n# edit that out before you share it.\n"
	sameAnswer       = "It agrees in substance with this reply, which was given at the time, and is no less helpful: "
)

// ErrNoTurns reports a thread in which nobody has written.
var ErrNoTurns = errors.New("nobody has written in this thread")

// Record returns a script that replays the newest messages of a thread. It cans the
// tools' results, and expects the same tools and much the same replies.
func Record(r store.Reader, stage sandbox.Stage, threadID string) ([]byte, error) {
	thread, err := r.Thread(threadID)
	if err != nil {
		return nil, err
	}
	messages, err := r.Messages(thread.ID, 0, recordedMessages)
	if err != nil {
		return nil, err
	}
	slices.Reverse(messages)
	start := slices.IndexFunc(messages, func(m store.Message) bool { return m.Role == chat.User })
	if start < 0 {
		return nil, ErrNoTurns
	}
	first := messages[start]
	s := Script{Name: cmp.Or(thread.Subject, "thread "+thread.ID), Person: string(first.Author), Agent: thread.Agent, Turns: turnsOf(messages[start:])}
	if c, ok := stage.Channel(thread.Channel); ok {
		if s.Channel = c.Name; c.Workflow != nil {
			s.Agent = ""
		}
	}
	if entry, err := r.Entry(first.TurnID); err == nil && entry.Message.Reply.Room {
		s.Person = string(entry.Message.Reply.To)
	}
	memories, err := sandbox.Memories(r, chat.ID(s.Person), stage.Options.Groups, recordedMemories)
	if err != nil {
		return nil, err
	}
	s.remember(slices.DeleteFunc(memories, func(m store.Memory) bool { return m.Created.After(first.At) }), stage)
	// What people write may look like any other value, so JSON's quotes go round all text.
	body, err := yaml.MarshalWithOptions(s, yaml.IndentSequence(true),
		yaml.CustomMarshaler(func(text string) ([]byte, error) { return quoted(text), nil }),
		yaml.CustomMarshaler(func(value json.RawMessage) ([]byte, error) { return value, nil }))
	return append([]byte(recordedHeader), body...), err
}

func quoted(text string) []byte {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always has an encoding
	return []byte(strings.TrimSpace(out.String()))
}

func (s *Script) remember(memories []store.Memory, stage sandbox.Stage) {
	s.GroupMemories = map[string][]string{}
	for _, g := range stage.Options.Groups {
		s.GroupMemories[string(g.ID)] = nil
	}
	for _, m := range memories {
		if texts, isGroup := s.GroupMemories[string(m.Owner)]; isGroup {
			s.GroupMemories[string(m.Owner)] = append(texts, m.Text)
		} else {
			s.Memories = append(s.Memories, m.Text)
		}
	}
	maps.DeleteFunc(s.GroupMemories, func(_ string, texts []string) bool { return texts == nil })
}

// turnsOf takes messages that start with a person's.
func turnsOf(messages []store.Message) (turns []Turn) {
	names, turnID := map[string]string{}, int64(0) // tools by the id of their call
	for _, m := range messages {
		if m.Role == chat.User && m.TurnID != turnID {
			turns, turnID = append(turns, Turn{}), m.TurnID
		}
		turn := &turns[len(turns)-1]
		switch {
		case m.Role == chat.User:
			turn.Say = strings.TrimPrefix(turn.Say+"\n"+m.Text, "\n")
		case m.Role == chat.Tool && m.TurnID == turnID:
			turn.can(names[m.CallID], m.Message)
		case len(m.Calls) > 0:
			for _, call := range m.Calls {
				names[call.ID] = call.Name
			}
		case turn.Expect.Judge == nil && m.Role != chat.Tool:
			turn.Expect.Judge = []string{sameAnswer + m.Text}
		}
	}
	return turns
}

// can expects a tool to be called, and has it give the result that it gave.
func (t *Turn) can(tool string, result chat.Message) {
	if tool == "" || agent.IsBuiltin(tool) {
		return
	}
	canned := ToolResult{Tool: tool, Result: quoted(result.Text)}
	if result.Failed {
		canned.Result, canned.Error = nil, strings.TrimPrefix(result.Text, "Error: ")
	}
	if t.ToolResults = append(t.ToolResults, canned); !slices.Contains(t.Expect.Tools, tool) {
		t.Expect.Tools = append(t.Expect.Tools, tool)
	}
}
