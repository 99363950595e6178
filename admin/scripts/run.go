package scripts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"parley/admin/sandbox"
	"parley/agent"
	"parley/agent/tools"
	"parley/chat"
	"parley/config"
	"parley/memory"
	"parley/people"
	"parley/store"
)

// Runner runs scripts, each time in a new sandbox.
type Runner struct {
	Stage sandbox.Stage
	// Prompt, if set, replaces that of the agent who answers.
	Prompt string
	// Judge names the model that judges. It is the agent's own if it is empty.
	Judge string
	// Offline reports whether a model is none, and so cannot judge.
	Offline func(model string) bool
	// Repeat and PassRate, if set, replace each script's own.
	Repeat, PassRate int
	Parallel         int
	// Progress is told of each run that has ended, one at a time. result is nil until it is a script's last.
	Progress func(done, all int, result *Result)
}

// Result is how a script's runs went.
type Result struct {
	Script
	Runs, Passed int
	// Failures has a text for each run that failed.
	Failures []string
	Took     time.Duration
	Spend    store.Spend
}

// OK reports whether enough runs have passed.
func (r Result) OK() bool { return 100*r.Passed >= r.PassRate*r.Repeat }

// Run returns a Result for each script. It runs none if any does not fit the config.
func (r *Runner) Run(ctx context.Context, all []Script) ([]Result, error) {
	results, runs := make([]Result, len(all)), 0
	known := sync.OnceValue(func() []string { return r.toolNames(ctx) })
	var faults error
	for i, s := range all {
		s.Repeat, s.PassRate = cmp.Or(r.Repeat, s.Repeat, 1), cmp.Or(r.PassRate, s.PassRate, 100)
		results[i].Script, runs = s, runs+s.Repeat
		if err := r.fit(s, known); err != nil {
			faults = errors.Join(faults, fmt.Errorf("%s: %s: %w", s.File, s.Name, err))
		}
	}
	if faults != nil {
		return nil, faults
	}
	var (
		group errgroup.Group
		mu    sync.Mutex
		done  int
	)
	group.SetLimit(r.Parallel)
	for i := range results {
		result, script := &results[i], results[i].Script
		for range script.Repeat {
			group.Go(func() error {
				began := time.Now()
				spend, failure := r.runOnce(ctx, script)
				if ctx.Err() != nil {
					return ctx.Err()
				}
				mu.Lock()
				defer mu.Unlock()
				done++
				r.Progress(done, runs, result.add(failure, spend, time.Since(began)))
				return nil
			})
		}
	}
	return results, group.Wait()
}

// add returns r if this run was its last.
func (r *Result) add(failure error, spend store.Spend, took time.Duration) *Result {
	if r.Runs, r.Took, r.Spend = r.Runs+1, r.Took+took, r.Spend.Plus(spend); failure == nil {
		r.Passed++
	} else {
		r.Failures = append(r.Failures, failure.Error())
	}
	if r.Runs < r.Repeat {
		return nil
	}
	return r
}

func (r *Runner) scene(s Script) sandbox.Scene {
	return sandbox.Scene{Channel: s.Channel, Agent: s.Agent, Workflow: s.Workflow, Person: chat.ID(s.Person), Screened: true, Prompt: r.Prompt}
}

func (r *Runner) judgeFor(scene sandbox.Scene) string {
	return cmp.Or(r.Judge, r.Stage.Options.Agents[scene.Agent].Models[0].Name)
}

// fit refuses names that the config lacks: a misspelt tool is never called, so its test would pass.
func (r *Runner) fit(s Script, knownTools func() []string) error {
	scene, err := r.Stage.Complete(r.scene(s))
	if err != nil {
		return err
	}
	named := s.ToolResults
	for _, turn := range s.Turns {
		if judge := r.judgeFor(scene); len(turn.Expect.Judge) > 0 && (r.Stage.Options.Models[judge] == nil || r.Offline(judge)) {
			return fmt.Errorf("judge needs a language model, and %q is none; name one with --judge", judge)
		}
		named = slices.Concat(named, turn.ToolResults)
		for _, name := range turn.Expect.NotTools {
			named = append(named, ToolResult{Tool: name})
		}
	}
	for _, n := range named {
		if !agent.IsBuiltin(n.Tool) && !slices.Contains(knownTools(), tools.SafeName(n.Tool)) {
			return fmt.Errorf("there is no tool %q; %s", n.Tool, config.Suggest(n.Tool, knownTools()))
		}
	}
	for name := range s.GroupMemories {
		if !slices.ContainsFunc(r.Stage.Options.Groups, func(g people.Group) bool { return string(g.ID) == name }) {
			return fmt.Errorf("the config has no group %q", name)
		}
	}
	for _, topic := range s.Grants {
		if topics := r.Stage.Options.Topics(); !slices.Contains(topics, topic) {
			return fmt.Errorf("there is no topic %q; %s", topic, config.Suggest(topic, topics))
		}
	}
	return nil
}

// toolNames returns the names under which models may be offered tools. A set's name goes
// before a tool's only where that is taken.
func (r *Runner) toolNames(ctx context.Context) (names []string) {
	sets := slices.Collect(maps.Values(r.Stage.Options.Tools))
	for _, a := range r.Stage.Options.Agents {
		sets = append(sets, a.Toolsets()...)
	}
	owners := map[string][]string{}
	for _, set := range sets {
		offered, _ := set.Tools(ctx) // those of a server that is down are not known
		for _, tool := range offered {
			owners[tool.Name] = append(owners[tool.Name], tools.SafeName(set.Name+"_"+tool.Name))
		}
	}
	for name, prefixed := range owners {
		slices.Sort(prefixed)
		if names = append(names, name); agent.IsBuiltin(name) || len(slices.Compact(slices.Clone(prefixed))) > 1 {
			names = append(names, prefixed...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// runOnce stops at the first turn that fails.
func (r *Runner) runOnce(ctx context.Context, s Script) (spend store.Spend, failure error) {
	box, err := sandbox.Open(ctx, r.Stage, r.scene(s))
	if err != nil {
		return spend, err
	}
	defer box.Close()
	if err := box.Store.Write(ctx, func(tx *store.Tx) error { return r.prepare(tx, s, box.Scene.Person) }); err != nil {
		return spend, err
	}
	var conversation []sandbox.Exchange
	for i, turn := range s.Turns {
		x, err := box.Say(ctx, r.Stage, sandbox.Message{Text: turn.Say, Subject: turn.Subject, Results: canned(turn.ToolResults, s.ToolResults), ByAdmin: true})
		if spend, conversation = spend.Plus(x.Spend), append(conversation, x); err != nil {
			return spend, fmt.Errorf("turn %d: %w", i+1, err)
		}
		unmet := turn.Expect.unmet(x)
		for j := 0; j < len(turn.Expect.Judge) && len(unmet) == 0; j++ {
			if why := judge(ctx, r.Stage.Options.Models[r.judgeFor(box.Scene)], turn.Expect.Judge[j], conversation); why != "" {
				unmet = append(unmet, why)
			}
		}
		for _, why := range unmet {
			failure = errors.Join(failure, fmt.Errorf("turn %d: %s", i+1, why))
		}
		if failure != nil {
			return spend, fmt.Errorf("%w\nthey said: %q\nthe reply: %q", failure, chat.Clip(turn.Say, 200), chat.Clip(x.Reply, 2000))
		}
	}
	return spend, nil
}

func (r *Runner) prepare(tx *store.Tx, s Script, person chat.ID) error {
	memories := map[string][]string{string(person): s.Memories}
	maps.Copy(memories, s.GroupMemories)
	for owner, texts := range memories {
		for _, text := range texts {
			if _, err := memory.Save(tx, store.Memory{Owner: chat.ID(owner), Text: text}); err != nil {
				return err
			}
		}
	}
	for name := range r.Stage.Options.Agents {
		for _, topic := range s.Grants {
			if err := tx.Grant(name, topic, "test"); err != nil {
				return err
			}
		}
	}
	return nil
}

// canned returns a turn's own results, and the script's for the other tools.
func canned(own, shared []ToolResult) (results []sandbox.Result) {
	for i, r := range slices.Concat(own, shared) {
		if i < len(own) || !slices.ContainsFunc(own, func(o ToolResult) bool { return o.Tool == r.Tool }) {
			results = append(results, sandbox.Result{Tool: r.Tool, Text: textOf(r.Result), Failure: r.Error})
		}
	}
	return results
}
