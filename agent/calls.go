package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/agent/tools"
	"parley/chat"
)

// maxCalls bounds the calls of one step, which all run side by side.
const maxCalls = 32

var errUnknownFate = errors.New("the call was interrupted, and may or may not have taken effect; " +
	"do not make it again without checking, and tell the person if it matters")

// record makes a step durable and adds it to the transcript.
func (r *run) record(ctx context.Context, step chat.Message) error {
	step, err := r.turn.Record(ctx, step)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.draft.Steps = append(r.draft.Steps, step)
	return nil
}

// resumeCalls settles the calls that an interrupted start left without a result.
func (r *run) resumeCalls(ctx context.Context) error {
	var calls []chat.ToolCall
	settled := map[string]bool{}
	for _, step := range r.draft.Steps {
		if len(step.Calls) > 0 {
			calls = step.Calls
			clear(settled)
		}
		settled[step.CallID] = step.Role == chat.Tool
	}
	for _, call := range calls {
		if tool, _ := r.tool(call.Name); !settled[call.ID] && !tool.Repeatable() {
			if err := r.recordResult(ctx, call, tools.Result{}, errUnknownFate); err != nil {
				return err
			}
			settled[call.ID] = true
		}
	}
	return r.callTools(ctx, calls, settled)
}

// callTools runs the latest step's calls, but for those that are settled, and
// records their results. A tool's failure is a result for the model to read; only
// a failure to record is an error.
func (r *run) callTools(ctx context.Context, calls []chat.ToolCall, settled map[string]bool) error {
	var group errgroup.Group
	step := r.exchanges()
	for i, call := range calls {
		if settled[call.ID] {
			continue
		}
		group.Go(func() error {
			if i >= maxCalls {
				return r.recordResult(ctx, call, tools.Result{}, fmt.Errorf("not made: at most %d calls run at once", maxCalls))
			}
			tool, ok := r.tool(call.Name)
			if !ok {
				return r.recordResult(ctx, call, tools.Result{}, errors.New("there is no such tool here"))
			}
			result, err := r.callTool(ctx, tool, call.Arguments, fmt.Sprintf("%d.%d", step, i))
			if err != nil && ctx.Err() != nil {
				if tool.Repeatable() {
					return ctx.Err()
				}
				err = errUnknownFate
			}
			// What a tool has done is kept even if the turn is being stopped.
			return r.recordResult(context.WithoutCancel(ctx), call, result, err)
		})
	}
	return group.Wait()
}

// callTool makes one call, whose position tells it from the turn's others.
func (r *run) callTool(ctx context.Context, tool tools.Tool, arguments, position string) (result tools.Result, err error) {
	began := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool broke down: %v", cause)
		}
		r.logf("Tool %s ran for %d ms", tool.Name, time.Since(began).Milliseconds())
	}()
	if arguments = strings.TrimSpace(arguments); arguments == "" {
		arguments = "{}"
	}
	if arguments[0] != '{' || !json.Valid([]byte(arguments)) {
		return result, errors.New("the arguments must be a JSON object")
	}
	call := tools.Call{Arguments: json.RawMessage(arguments), Key: r.turn.Key + "-" + position, User: r.turn.User, Attachment: r.turn.Attachment}
	result, err = probeOf(ctx).Call(context.WithValue(ctx, callerKey{}, r), tool, call)
	result.Text = r.redact(result.Text)
	return result, err
}

func (r *run) recordResult(ctx context.Context, call chat.ToolCall, result tools.Result, failure error) error {
	step := chat.Message{Role: chat.Tool, CallID: call.ID, Text: result.Text, Files: result.Files}
	if failure != nil {
		r.logf("Tool %s failed: %v", call.Name, failure)
		step.Text, step.Files, step.Failed = "Error: "+r.redact(failure.Error()), nil, true
	}
	return r.record(ctx, step)
}

func (r *run) tool(name string) (tools.Tool, bool) {
	i := slices.IndexFunc(r.tools, func(t tools.Tool) bool { return t.Name == name })
	if i < 0 {
		return tools.Tool{}, false
	}
	return r.tools[i], true
}
