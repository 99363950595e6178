package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"parley/admin"
	"parley/chat"
	"parley/config"
	"parley/gateway"
	"parley/workflow"
)

type trial struct {
	gateway.Result
	Outcome chat.Outcome
}

func (v *visit) workflowPage() error {
	name := v.r.PathValue("workflow")
	w := v.node.Workflows[name]
	if w == nil {
		return admin.Missing("workflow")
	}
	settings := v.node.Setup.Workflows[name]
	return v.render("workflow", name, struct {
		*config.Workflow
		Answers bool
		Acting  []workflow.Acting
		Diagram diagram
		Trial   *trial
	}{settings, w.Answers, w.ActingSteps(), draw(w, settings.Trigger, cmp.Or(v.found.trial, &trial{}).Steps), v.found.trial})
}

func (v *visit) tryWorkflow() (string, error) {
	request := gateway.TrialRequest{Text: v.field("text"), Input: json.RawMessage(cmp.Or(v.field("input"), "{}")), Exits: map[string]string{}}
	if !json.Valid(request.Input) {
		return "", invalid(errors.New("the input must be a JSON object"))
	}
	for name := range v.r.PostForm {
		if step, ok := strings.CutPrefix(name, "exit-"); ok && v.field(name) != "" {
			request.Exits[step] = v.field(name)
		}
	}
	result, outcome, err := v.node.Gateway.Trial(v.ctx, v.r.PathValue("workflow"), request)
	if v.staying = true; err == nil {
		v.found.trial = &trial{result, outcome}
	}
	return "", err
}
