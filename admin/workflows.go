package admin

import (
	"cmp"
	"maps"
	"slices"

	"parley/agent"
	"parley/agent/model"
	"parley/agent/tools"
	"parley/config"
	"parley/gateway"
	"parley/store"
	"parley/workflow"
)

// addWorkflows fills the library with all but the agents, which need the database.
func (s *Setup) addWorkflows() {
	lib := &s.library
	lib.Workflows, lib.Cases = map[string]*workflow.Workflow{}, map[string]workflow.CaseTemplate{}
	for name, c := range s.Workflows {
		lib.Workflows[name] = s.readWorkflow(name, c)
	}
	names := workflow.Names{
		Agents: sortedKeys(s.Agents), Models: sortedKeys(s.Models), Cases: sortedKeys(s.Cases), Channels: sortedKeys(s.Channels),
		Tools: map[string]bool{}, HasStaff: s.Staff.Channel != "", HasDefaultAgent: s.defaultAgent() != "",
	}
	for name, tool := range s.Tools {
		names.Tools[name] = tool.Type == config.MCPTool
	}
	for name, w := range lib.Workflows {
		w.Check("workflows."+name, names, s.Config)
	}
	lib.DefaultAgent = s.defaultAgent() // now that it has its own spelling
	for name, c := range s.Cases {
		lib.Cases[name] = s.caseTemplate(name, c)
	}
	lib.Guardrails.MinConfidence = s.Guardrails.MinConfidence
	for _, name := range config.InOrder(s.Config, "guardrails.hold_if", s.Guardrails.HoldIf) {
		lib.Guardrails.HoldIf("guardrails.hold_if", name, s.Guardrails.HoldIf[name], s.Config)
	}
}

// defaultAgent returns the first that an agent.reply step names, or else the only one.
func (s *Setup) defaultAgent() string {
	var names []string
	for _, name := range config.InOrder(s.Config, "workflows", s.Workflows) {
		names = append(names, s.library.Workflows[name].Repliers()...)
	}
	if len(s.Agents) == 1 {
		names = append(names, sortedKeys(s.Agents)...)
	}
	return cmp.Or(names...)
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

func (s *Setup) readWorkflow(name string, c *config.Workflow) *workflow.Workflow {
	key := "workflows." + name
	w := &workflow.Workflow{Name: name, Answers: c.Trigger == config.MessageTrigger, Result: c.Result}
	var err error
	if _, w.CheckInput, err = tools.Parameters(c.Parameters); err != nil {
		s.Fault(key+".parameters", err.Error())
	}
	if c.Schedule != "" {
		if w.Schedule, err = workflow.ParseSchedule(c.Schedule); err != nil {
			s.Fault(key+".schedule", err.Error())
		}
	}
	for i, step := range c.Steps {
		key := config.Item(key+".steps", i)
		step = cmp.Or(step, &config.Step{})
		var action workflow.Action
		if s.Choose(key+".use", &step.Use, workflow.Uses()...) {
			action = workflow.NewAction(step.Use)
			s.DecodeStep(key, step, action)
		}
		w.Steps = append(w.Steps, workflow.Step{ID: step.ID, Use: step.Use, Action: action, Exits: step.Exits, Next: step.Next, OnError: step.OnError})
	}
	return w
}

func (s *Setup) caseTemplate(name string, c *config.Case) workflow.CaseTemplate {
	template := workflow.CaseTemplate{Name: name}
	for _, item := range config.InOrder(s.Config, "cases."+name+".details", c.Details) {
		template.Items = append(template.Items, store.CaseItem{Name: item, Description: c.Details[item]})
	}
	for _, item := range config.InOrder(s.Config, "cases."+name+".documents", c.Documents) {
		template.Items = append(template.Items, store.CaseItem{Name: item, Description: c.Documents[item], Document: true})
	}
	return template
}

func (s *Setup) workflowTool(name string, c *config.Tool) tools.Source {
	w := s.Workflows[c.Workflow]
	if w == nil {
		return nil // the config has a fault
	}
	parameters, _, _ := tools.Parameters(w.Parameters) // its fault is the workflow's
	spec := model.Tool{Name: tools.SafeName(name), Description: cmp.Or(c.Description, w.Description, "Run the workflow "+c.Workflow+"."), Parameters: parameters}
	return gateway.WorkflowTool(tools.Tool{Tool: spec, ReadOnly: c.ReadOnly, AsUser: c.AsUser}, s.library.Workflows[c.Workflow])
}

// stock returns the library with its agents, models and tools.
func (s *Setup) stock(db *store.Store) workflow.Library {
	lib := s.library
	lib.Agents, lib.Models, lib.Tools = s.agents(db), map[string]*agent.Agent{}, map[string]agent.Toolset{}
	for name, m := range s.models {
		lib.Models[name] = &agent.Agent{Name: name, Models: []agent.Model{m}, Redact: s.Redact, Log: s.Log}
	}
	for _, set := range s.toolsets(sortedKeys(s.tools)) {
		lib.Tools[set.Name] = set
	}
	return lib
}
