package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"parley/agent"
	"parley/agent/model"
	"parley/store"
)

const (
	stepTimeout = 300 * time.Second
	// maxVisits ends a run that stays in a loop.
	maxVisits = 200
	// maxFailures of one step end a run that keeps coming back to it.
	maxFailures = 3
)

// Run is one run of a workflow. Each step's effects are committed with the run's
// State, so that after a restart it goes on from the step that it was in. Flow steps
// have no effects, so a row of them commits once, before any other step begins.
type Run struct {
	*Library
	Workflow *Workflow
	Host     Host
	// Key is the same on every start of the run, and differs from every other's.
	Key     string
	TurnID  int64
	Trigger Trigger
	// Conversation is nil unless the run is about one, and Trial unless it is one.
	Conversation *Conversation
	Trial        *Trial
	Redact       func(string) string

	// Route has a Visit for each step that has ended. The first State.Visits are saved.
	Route []Visit
	// values are the trigger and the outputs so far, each decoded once.
	values scope

	mu sync.Mutex // guards State while tools run
	State
}

// outcome is how a step ends.
type outcome struct {
	exit   string
	output json.RawMessage
	// apply, if set, is the part of the step that commits with its end. It may change
	// the exit and the output. acts is true if that cannot be done over.
	apply func(e *ending) error
	acts  bool
}

// ending is the transaction that ends a step.
type ending struct {
	*store.Tx
	Outbox
	State
	outcome
}

// Execute takes the run to its end, where its State says how it went. After an
// error other than ErrHalted it can be executed again.
func (r *Run) Execute(ctx context.Context) error {
	err := r.restore(r.Host.Read(ctx))
	for err == nil && r.Next != "" {
		switch step := r.Workflow.step(r.Next); {
		case len(r.Route) > 0 && r.Host.Halted():
			return ErrHalted
		case step == nil:
			r.Next, r.Failure = "", "the config no longer has step "+r.Next
		case len(r.Route) == maxVisits:
			r.Next, r.Failure = "", fmt.Sprintf("the run was stopped after %d steps", maxVisits)
		default:
			err = r.take(ctx, step)
		}
	}
	return err
}

// restore gives a step that has not run an empty output, so that its fields read as nil.
func (r *Run) restore(db store.Reader) error {
	r.values = scope{Trigger: decodeObject(r.Trigger), Steps: object{}}
	for _, step := range r.Workflow.Steps {
		r.values.Steps[step.ID] = object{}
	}
	saved, err := db.Checkpoint(r.TurnID, r.Key)
	if saved == "" {
		r.Next = r.Workflow.Steps[0].ID
		return err
	}
	for err = json.Unmarshal([]byte(saved), &r.State); err == nil && len(r.Route) < r.Visits; {
		err = r.restoreVisits(db)
	}
	return err
}

// restoreVisits adds those of the next commit to the route.
func (r *Run) restoreVisits(db store.Reader) error {
	saved, err := db.Checkpoint(r.TurnID, r.visitsKey(len(r.Route)))
	visits := json.NewDecoder(strings.NewReader(saved))
	for more := err == nil; more; more = err == nil && visits.More() {
		var visit Visit
		err = visits.Decode(&visit)
		r.pass(visit)
	}
	return err
}

func (r *Run) pass(visit Visit) {
	r.Route = append(r.Route, visit)
	if output, ok := decode(visit.Output).(object); ok {
		r.values.Steps[visit.Step] = output
	}
}

func (r *Run) take(ctx context.Context, step *Step) error {
	stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	result, err := step.Action.do(stepCtx, r)
	if err == nil {
		// What has been paid for is kept even if Parley is stopping.
		err = r.end(context.WithoutCancel(ctx), step, result, nil)
	}
	_, failed := errors.AsType[failure](err)
	_, modelFailed := errors.AsType[*model.Error](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return err
	case r.Host.Halted():
		return ErrHalted
	case stepCtx.Err() != nil:
		err = fmt.Errorf("the step ran out of time after %v", stepTimeout)
	case !failed && !modelFailed:
		return err
	}
	return r.end(ctx, step, outcome{exit: exitFailed}, err)
}

// end commits a step's outcome, or else its failure.
func (r *Run) end(ctx context.Context, step *Step, result outcome, cause error) error {
	if next := r.Workflow.step(step.after(result.exit)); cause == nil && step.isFlow() && next != nil && next.isFlow() {
		r.pass(r.conclude(&r.State, step, result, nil))
		return nil
	}
	var (
		e     ending
		visit Visit
	)
	err := r.Host.Commit(ctx, result.acts, func(tx *store.Tx, out Outbox) error {
		e = ending{tx, out, r.State, result}
		if result.apply != nil {
			if err := result.apply(&e); err != nil {
				return err
			}
		}
		e.Log, e.Visits = slices.Clip(e.Log), len(r.Route)+1
		visit = r.conclude(&e.State, step, e.outcome, cause)
		var visits strings.Builder
		for _, unsaved := range slices.Concat(r.Route[r.Visits:], []Visit{visit}) {
			visits.Write(encode(unsaved))
		}
		return errors.Join(tx.SaveCheckpoint(r.TurnID, r.visitsKey(r.Visits), visits.String()), tx.SaveCheckpoint(r.TurnID, r.Key, string(encode(e.State))))
	})
	if err == nil {
		r.State = e.State
		r.pass(visit)
	}
	return err
}

// conclude leads s on from the step in hand.
func (r *Run) conclude(s *State, step *Step, result outcome, cause error) Visit {
	visit := Visit{Step: step.ID, Use: step.Use, Exit: result.exit, Output: result.output}
	if s.Next = step.after(result.exit); cause != nil {
		visit.Error = r.Redact(cause.Error())
		visit.Output = s.fail(step, visit.Error, r.failures(step) == maxFailures-1)
	} else if s.Next == "" && step.routes() && !s.Replied && s.Answer == Sent {
		s.Answer = "" // what was sent before the route ran out was only an acknowledgement
	}
	if len(r.Proposed) > 0 {
		s.Awaiting, s.Notes = true, append(slices.Clip(s.Notes), AwaitingNote)
	}
	s.Journal, s.Proposed = nil, nil
	s.Log = append(s.Log, agent.LogLine(fmt.Sprintf("Step %s (%s): %s", step.ID, step.Use, cmp.Or(visit.Error, result.exit, "done"))))
	return visit
}

func (r *Run) failures(step *Step) (n int) {
	for _, visit := range r.Route {
		if visit.Step == step.ID && visit.Error != "" {
			n++
		}
	}
	return n
}

// Output returns the result of a run that has ended.
func (r *Run) Output() (json.RawMessage, error) {
	switch {
	case r.Failure != "":
		return nil, errors.New(r.Failure)
	case r.Workflow.Result != nil:
		return r.Workflow.result.fill(r.scope())
	}
	return r.Route[len(r.Route)-1].Output, nil
}

func (r *Run) scope() scope {
	s := r.values
	s.Topic = r.topic()
	return s
}

func (r *Run) topic() string { return cmp.Or(r.Topic, generalTopic) }

// stepKey is the same on every start of the step in hand.
func (r *Run) stepKey() string { return r.keyAt(len(r.Route)) }

func (r *Run) keyAt(position int) string { return fmt.Sprint(r.Key, "-", position) }

// visitsKey names the checkpoint that has one commit's visits, from a position in the route on.
func (r *Run) visitsKey(position int) string { return "visit " + r.keyAt(position) }
