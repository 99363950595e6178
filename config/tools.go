package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// The values of Tool.Type.
const (
	HTTPTool     = "http"
	MCPTool      = "mcp"
	AgentTool    = "agent"
	WorkflowTool = "workflow"
)

// Tool is an HTTP call, an MCP server, another agent or a workflow.
type Tool struct {
	Type     string  `yaml:"type"`
	Approval bool    `yaml:"approval"`
	ReadOnly bool    `yaml:"read_only"`
	AsUser   bool    `yaml:"as_user"`
	Timeout  float64 `yaml:"timeout"`

	Description      string            `yaml:"description"`
	URL              string            `yaml:"url"`
	Headers          map[string]string `yaml:"headers"`
	Method           string            `yaml:"method"`
	Parameters       json.RawMessage   `yaml:"parameters"`
	MaxResponseBytes int               `yaml:"max_response_bytes"`

	Command []string          `yaml:"command"`
	Env     map[string]string `yaml:"env"`
	Enable  []string          `yaml:"enable"`

	Agent    string `yaml:"agent"`
	Workflow string `yaml:"workflow"`
}

// Source is gathered for an agent's prompt: a file, or the result of a tool.
type Source struct {
	File string `yaml:"file"`
	Tool string `yaml:"tool"`
	// Call picks one of an MCP server's tools.
	Call      string          `yaml:"call"`
	Arguments json.RawMessage `yaml:"arguments"`
}

func (c *Config) validateTool(key string, t *Tool) {
	if !c.Choose(key+".type", &t.Type, HTTPTool, MCPTool, AgentTool, WorkflowTool) {
		return
	}
	for field, types := range map[string][]string{
		"description": {HTTPTool, AgentTool, WorkflowTool}, "url": {HTTPTool, MCPTool}, "headers": {HTTPTool, MCPTool}, "timeout": {HTTPTool, MCPTool},
		"method": {HTTPTool}, "parameters": {HTTPTool}, "max_response_bytes": {HTTPTool},
		"command": {MCPTool}, "env": {MCPTool}, "enable": {MCPTool}, "agent": {AgentTool}, "workflow": {WorkflowTool},
	} {
		if c.Mentions(key+"."+field) && !slices.Contains(types, t.Type) {
			c.Fault(key+"."+field, fmt.Sprintf("is only for a tool of type %s", strings.Join(types, " or ")))
		}
	}
	if t.Type == WorkflowTool {
		if w := refer(c, key+".workflow", &t.Workflow, "workflows", c.Workflows); w != nil && w.Trigger == MessageTrigger {
			c.Fault(key+".workflow", "names a workflow that answers messages; a tool needs one whose trigger is call, http or schedule")
		}
	}
	if t.Type == AgentTool {
		refer(c, key+".agent", &t.Agent, "agents", c.Agents)
	}
	c.collectToolSecrets(key, t)
}

// collectToolSecrets goes by names, since a header such as Accept or a variable
// such as HOME holds words that results must keep.
func (c *Config) collectToolSecrets(key string, t *Tool) {
	d := c.decoder
	for name, value := range t.Headers {
		if d.secrets = append(d.secrets, d.variables[key+".headers."+name]...); namesSecret(name) {
			d.secrets = append(d.secrets, value, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	for name, value := range t.Env {
		if namesSecret(name) {
			d.secrets = append(d.secrets, value)
		}
	}
	// A variable in a URL is a secret unless it is part of the address.
	address, _, _ := strings.Cut(t.URL, "?")
	for _, value := range d.variables[key+".url"] {
		if !strings.Contains(address, value) || !strings.ContainsAny(value, ".:/") {
			d.secrets = append(d.secrets, value)
		}
	}
}

func namesSecret(name string) bool {
	return slices.ContainsFunc([]string{"key", "token", "secret", "pass", "auth", "cookie", "credential", "signature"},
		func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

func (c *Config) validateSource(key string, s *Source) {
	switch {
	case s == nil || (s.File == "") == (s.Tool == ""):
		c.Fault(key, "must have either file or tool")
	case s.File != "":
		s.File = c.path(s.File)
		if _, err := ReadText(s.File); err != nil {
			c.Fault(key+".file", "cannot be read: "+err.Error())
		}
	default:
		tool := refer(c, key+".tool", &s.Tool, "tools", c.Tools)
		if tool != nil && (tool.Type == MCPTool) != (s.Call != "") {
			c.Fault(key+".call", "must name one of the server's tools if, and only if, the tool is an MCP server")
		}
		if tool != nil && (tool.Type == AgentTool || !tool.ReadOnly || tool.Approval) {
			c.Fault(key+".tool", "must be an HTTP or MCP tool with read_only: true and no approval, since it is called whenever a turn starts")
		}
		if s.Arguments != nil && s.Arguments[0] != '{' {
			c.Fault(key+".arguments", "must be a set of keys and values")
		}
	}
}
