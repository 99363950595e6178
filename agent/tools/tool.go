// Package tools holds what an agent can do besides writing.
package tools

import (
	"context"
	"encoding/json"

	"parley/agent/model"
	"parley/chat"
)

// Tool is something that a model can call.
type Tool struct {
	model.Tool
	// ReadOnly tools change nothing, so a call whose fate is unknown is made again.
	ReadOnly bool
	// Resumable tools go on from where a call with the same Key broke off.
	Resumable bool
	// Remote tools reach beyond Parley.
	Remote bool
	// AsUser tools act for Call.User, and are offered only where there is one.
	AsUser bool
	// Check, if set, says what Run would refuse in a call's arguments.
	Check func(arguments json.RawMessage) error
	// Run performs a call. The model reads its error, which must name no URL or host.
	Run func(ctx context.Context, call Call) (Result, error)
}

// Repeatable reports whether a call that was interrupted may be made again.
func (t Tool) Repeatable() bool { return t.ReadOnly || t.Resumable }

// Source is one entry under "tools" in the config: a tool, or a server with several.
type Source interface {
	// Tools returns what is on offer now. It is called on every turn, concurrently,
	// so it is quick once it has succeeded. Callers must not change the slice.
	Tools(ctx context.Context) ([]Tool, error)
}

// Tools makes a Tool the Source of itself.
func (t Tool) Tools(context.Context) ([]Tool, error) { return []Tool{t}, nil }

// Call is one use of a tool. All but Arguments comes from the gateway.
type Call struct {
	// Arguments is a JSON object, as the model wrote it.
	Arguments json.RawMessage
	// Key is the same whenever this call is made again, and differs from every other call's.
	Key string
	// User is the verified person who asked, if they alone will read the answer.
	User chat.ID
	// Attachment returns, with its Data, the newest file of that name that this
	// turn may see. Its error is fit for the model.
	Attachment func(ctx context.Context, name string) (chat.Attachment, error)
}

// Result is what a call returns.
type Result struct {
	// Text goes to the model, and Files, which have Data, to the person.
	Text  string
	Files []chat.Attachment
}
