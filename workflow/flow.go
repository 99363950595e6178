package workflow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
)

// isFlow reports whether the step only chooses the way, from what the run has at hand.
func (s *Step) isFlow() bool {
	switch s.Action.(type) {
	case *condition, *branch:
		return true
	}
	return false
}

// condition is flow.condition.
type condition struct {
	If string `yaml:"if"`

	test expression
}

type flowOutput[T any] struct {
	Value T `json:"value"`
}

func (s *condition) check(c checker) []string {
	s.test = c.condition("if", s.If)
	return []string{"true", "false"}
}

func (s *condition) do(_ context.Context, r *Run) (outcome, error) {
	holds, err := s.test.holds(r.scope())
	return outcome{exit: strconv.FormatBool(holds), output: encode(flowOutput[bool]{holds})}, err
}

// branch is flow.switch. Its cases are the step's exits.
type branch struct {
	Value string `yaml:"value"`

	value template
	cases []string
}

func (s *branch) check(c checker) []string {
	if s.value = c.template("value", s.Value); len(s.value.expressions) == 0 {
		c.fault("value", `must read something, as in "{{trigger.message.channel}}"`)
	}
	s.cases = append([]string{exitOther}, slices.Sorted(maps.Keys(c.step.Exits))...)
	return s.cases
}

func (s *branch) do(_ context.Context, r *Run) (outcome, error) {
	value, err := s.value.text(r.scope())
	return outcome{exit: cmp.Or(spelling(s.cases, value), exitOther), output: encode(flowOutput[string]{value})}, err
}
