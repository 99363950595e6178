package sandbox

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"parley/agent"
	"parley/agent/tools"
	"parley/channels"
	"parley/chat"
	"parley/gateway"
	"parley/store"
)

const withheldText = "This is a rehearsal, so the call was not made. Go on as if it had succeeded, and make up no details of its result."

// Exchange is a message and all that came of it. No secret of the config is in its errors or results.
type Exchange struct {
	Said Message
	gateway.Report
	// Reply is the Markdown that was sent to the person, or drafted for them.
	Reply string
	// Parts are what providers would have been handed, for anyone.
	Parts     []Part
	Proposals []store.Proposal
	Asked     []agent.ModelCall
	Calls     []Call
	// Memories are the person's afterwards, with those of their groups.
	Memories []store.Memory
}

// Part is a channels.Part, and where it would have gone.
type Part struct {
	channels.Part
	Traits channels.Traits
	To     chat.ID
	// IsReply is true if it goes back to where the message came from.
	IsReply bool
}

// Call is one call of a tool.
type Call struct {
	Tool, Arguments string
	Result, Failure string
	// Canned and Withheld calls were not made.
	Canned, Withheld bool
	// NeedsAdmin is true if it was Withheld only because it acts as the person.
	NeedsAdmin bool
	Took       time.Duration
}

// Result stands in for what an HTTP or MCP tool returns.
type Result struct{ Tool, Text, Failure string }

// recorder is the gateway.Observer and the agent.Probe of one Exchange.
type recorder struct {
	redact  func(string) string
	byAdmin bool

	mu       sync.Mutex
	exchange Exchange
	// results are used in order, and a tool's last one again and again.
	results []Result
}

func (r *recorder) note(write func(*Exchange)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	write(&r.exchange)
}

func (r *recorder) Ended(report gateway.Report) {
	if !report.Kind.IsEvent() {
		r.note(func(e *Exchange) { e.Report = report })
	}
}

func (*recorder) Sent(store.Send) {}

func (r *recorder) Asked(call agent.ModelCall) {
	if call.Err != nil {
		call.Err = errors.New(r.redact(call.Err.Error()))
	}
	r.note(func(e *Exchange) { e.Asked = append(e.Asked, call) })
}

// Call lets only tools that change nothing reach beyond Parley, and act as the person only for an admin.
func (r *recorder) Call(ctx context.Context, tool tools.Tool, call tools.Call) (result tools.Result, err error) {
	made, began := Call{Tool: tool.Name, Arguments: string(call.Arguments)}, time.Now()
	var canned Result
	if tool.Remote {
		canned, made.Canned = r.nextResult(tool.Name)
		made.Withheld = !made.Canned && !tool.ReadOnly
	}
	if tool.AsUser && !r.byAdmin && !made.Canned && !made.Withheld {
		made.Withheld, made.NeedsAdmin = true, true
	}
	if (made.Canned || made.Withheld) && tool.Check != nil {
		err = tool.Check(call.Arguments)
	}
	switch {
	case err != nil:
	case made.Withheld:
		result.Text = withheldText
	case canned.Failure != "":
		err = errors.New(canned.Failure)
	case made.Canned:
		result.Text = canned.Text
	default:
		result, err = tool.Run(ctx, call)
	}
	if made.Result, made.Took = r.redact(result.Text), time.Since(began); err != nil {
		made.Failure = r.redact(err.Error())
	}
	r.note(func(e *Exchange) { e.Calls = append(e.Calls, made) })
	return result, err
}

func (r *recorder) nextResult(tool string) (Result, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	isFor := func(result Result) bool { return tools.SafeName(result.Tool) == tool }
	i := slices.IndexFunc(r.results, isFor)
	if i < 0 {
		return Result{}, false
	}
	result := r.results[i]
	if slices.ContainsFunc(r.results[i+1:], isFor) {
		r.results = slices.Delete(r.results, i, i+1)
	}
	return result, true
}

// sink renders as an adapter does, and never calls the provider. The adapter's
// optional abilities are hidden behind it.
type sink struct {
	channels.Adapter
	recorder *recorder
}

func (sink) Listen(context.Context, channels.Inbox) error { return nil }
func (sink) Webhook(channels.Inbox) http.Handler          { return nil }

func (s sink) Send(_ context.Context, out channels.Outgoing) (string, error) {
	s.recorder.note(func(e *Exchange) {
		e.Parts = append(e.Parts, Part{out.Part, s.Traits(out.To), out.To.To, out.To.Parent == conversation})
	})
	return out.ID, nil
}
