package gateway

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"parley/agent"
	"parley/chat"
	"parley/chat/transcript"
	"parley/store"
	"parley/workflow"
)

// Result is the answer to a RunRequest. docs/api.md describes the fields.
type Result struct {
	Message             string          `json:"message"`
	Error               string          `json:"error,omitempty"`
	Output              json.RawMessage `json:"output,omitempty"`
	Text                string          `json:"text,omitempty"`
	ExecutionLog        []string        `json:"executionLog,omitempty"`
	FinalMessageHistory string          `json:"finalMessageHistory,omitempty"`
	ThreadID            string          `json:"threadId"`
	Ref                 string          `json:"ref,omitempty"`
	Inputs              RunRequest      `json:"inputs"`
	OverLimit           bool            `json:"overLimit,omitempty"`
	TimedOut            bool            `json:"timedOut,omitempty"`
	Files               []File          `json:"files,omitempty"`
	Usage               store.Spend     `json:"usage,omitzero"`
	// Steps are a workflow's route.
	Steps []workflow.Visit `json:"steps,omitempty"`
}

// File is a file that a tool returned. URL is a path if there is no public_url.
type File struct {
	chat.Attachment
	URL string `json:"url"`
}

func (t *turn) result(end *ending) Result {
	history := slices.Concat(t.earlier, t.input, end.reply.Steps)
	result := Result{
		Message: "The run failed.", Error: end.reason, TimedOut: end.timedOut, OverLimit: end.outcome == chat.OverLimit,
		ExecutionLog: end.reply.Log, ThreadID: t.claim.ThreadID, Ref: t.claim.Token, Inputs: t.run.echo(t.claim.ThreadID),
		Usage: end.reply.Spend,
	}
	if t.course != nil {
		result.Steps, result.Output = t.course.Route, end.output
		return result
	}
	if end.outcome == chat.Answered {
		result.Message, result.Text, result.Output = "The agent answered.", end.reply.Text, output(end.reply)
		history = append(history, t.replyMessage(end))
		for _, file := range end.reply.Files {
			result.Files = append(result.Files, File{file, cmp.Or(t.g.opts.FilesURL, "/files/") + file.ID})
		}
	}
	result.FinalMessageHistory = transcript.Dialogue(history)
	return result
}

// output returns the JSON object that an answer is, with or without a code fence
// around it, or else the answer as the "response" of one.
func output(answer agent.Draft) json.RawMessage {
	object := cmp.Or(answer.Whole, answer.Text)
	if fenced, ok := strings.CutPrefix(object, "```"); ok && strings.HasSuffix(fenced, "```") {
		object = strings.TrimSpace(strings.TrimPrefix(strings.TrimSuffix(fenced, "```"), "json"))
	}
	if strings.HasPrefix(object, "{") && json.Valid([]byte(object)) {
		return json.RawMessage(object)
	}
	quoted, _ := json.Marshal(answer.Text) // a string always has an encoding
	return slices.Concat([]byte(`{"response":`), quoted, []byte(`}`))
}
