package admin

import (
	"cmp"
	"context"
	"path/filepath"
	"sync"
	"time"

	"parley/agent"
	"parley/agent/tools"
	"parley/agent/tools/httptool"
	"parley/agent/tools/mcptool"
	"parley/config"
	"parley/store"
)

// addTool validates a tool and makes it ready. It starts nothing.
func (s *Setup) addTool(name string, c *config.Tool) {
	key := "tools." + name
	if agent.IsBuiltin(name) {
		s.Fault(key, "needs another name, since this one is a built-in tool's")
	}
	fault := func(field, problem string) { s.Fault(key+"."+field, problem) }
	timeout := time.Duration(c.Timeout * float64(time.Second))
	switch c.Type {
	case config.HTTPTool:
		s.tools[name] = httptool.New(httptool.Settings{
			Name: tools.SafeName(name), Description: c.Description, URL: c.URL, Method: c.Method, Headers: c.Headers,
			Parameters: c.Parameters, ReadOnly: c.ReadOnly, AsUser: c.AsUser,
			Timeout: timeout, MaxResponseBytes: int64(c.MaxResponseBytes),
		}, s.transport, fault)
	case config.MCPTool:
		s.tools[name] = mcptool.New(mcptool.Settings{
			Name: name, Command: c.Command, Dir: s.Dir, Env: c.Env, URL: c.URL, Headers: c.Headers, Enable: c.Enable,
			ReadOnly: c.ReadOnly, AsUser: c.AsUser, Timeout: timeout,
		}, s.transport, s.Log, fault)
	case config.WorkflowTool:
		s.tools[name] = s.workflowTool(name, c)
	case config.AgentTool:
		s.tools[name] = &agent.Delegate{
			Name: tools.SafeName(name), Description: cmp.Or(c.Description, "Ask the agent "+c.Agent+"."), ReadOnly: c.ReadOnly, AsUser: c.AsUser,
		}
	}
}

func (s *Setup) toolsets(names []string) (sets []agent.Toolset) {
	for _, name := range names {
		sets = append(sets, agent.Toolset{Name: name, Source: s.tools[name], Approval: s.Tools[name].Approval})
	}
	return sets
}

func (s *Setup) sources(configured []*config.Source) (sources []agent.Source) {
	for _, c := range configured {
		source := agent.Source{Name: cmp.Or(c.Call, c.Tool), Set: s.tools[c.Tool], Call: c.Call, Arguments: c.Arguments}
		if c.File != "" {
			source = agent.Source{Name: filepath.Base(c.File), Read: func() (string, error) { return config.ReadText(c.File) }}
		}
		sources = append(sources, source)
	}
	return sources
}

// Close stops the MCP servers that were started, and releases connections.
func (s *Setup) Close() {
	s.closeTools(nil)
	s.extractor.Close()
	s.transport.CloseIdleConnections()
}

// closeTools stops the MCP servers that are not among those kept.
func (s *Setup) closeTools(kept map[string]tools.Source) {
	var closing sync.WaitGroup
	for name, source := range s.tools {
		still, _ := kept[name].(*mcptool.Server)
		if server, ok := source.(*mcptool.Server); ok && server != still {
			closing.Go(server.Close)
		}
	}
	closing.Wait()
}

// ServerTools lists the tools of the MCP server with that name, enabled or not.
func (s *Setup) ServerTools(ctx context.Context, name string) ([]mcptool.Listed, error) {
	server, ok := s.tools[name].(*mcptool.Server)
	if !ok {
		return nil, store.ErrNotFound
	}
	return server.List(ctx)
}
