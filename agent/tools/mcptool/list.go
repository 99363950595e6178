package mcptool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/agent/model"
	"parley/agent/tools"
	"parley/agent/tools/internal/schema"
	"parley/chat"
)

const (
	maxTools       = 2_000
	maxDescription = 8_000
	// manyTools is the most that OpenAI's API takes in a request.
	manyTools = 128
)

// offer is what a server's list of tools comes to.
type offer struct {
	tools    []tools.Tool
	warnings []string
	all      []Listed
}

// Listed is one of a server's tools, under the server's name for it.
type Listed struct {
	Name, Description string
	Enabled           bool
}

// List is Tools, with those that are not enabled too.
func (s *Server) List(ctx context.Context) ([]Listed, error) {
	o, err := s.offer(ctx)
	return o.all, err
}

func (s *Server) list(l *link) (offer, error) {
	if has := l.session.InitializeResult().Capabilities; has != nil && has.Tools == nil {
		return s.offerOf(nil), nil
	}
	ctx, cancel := context.WithTimeout(l.usable, s.settings.Timeout)
	defer cancel()
	var listed []*mcp.Tool
	for cursor, pages := "", 1; ; pages++ {
		page, err := l.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return offer{}, err
		}
		listed, cursor = append(listed, page.Tools...), page.NextCursor
		if max(len(listed), pages) > maxTools {
			return offer{}, fmt.Errorf("it has more than %d tools or pages", maxTools)
		}
		if cursor == "" {
			return s.offerOf(listed), nil
		}
	}
}

// offerOf returns the enabled tools in the order of their names, so that a prompt
// cache survives a restart of the server.
func (s *Server) offerOf(listed []*mcp.Tool) (o offer) {
	listed = slices.DeleteFunc(listed, func(t *mcp.Tool) bool { return t == nil })
	slices.SortStableFunc(listed, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	listed = slices.CompactFunc(listed, func(a, b *mcp.Tool) bool { return a.Name == b.Name })
	var all []string
	sharing := map[string]int{}
	for _, t := range listed {
		all = append(all, t.Name)
		sharing[tools.SafeName(t.Name)]++
	}
	for _, name := range s.settings.Enable {
		if !slices.Contains(all, name) {
			o.warnings = append(o.warnings, fmt.Sprintf("enable names %q, which the server lacks; it has %s", name, cmp.Or(chat.Clip(strings.Join(all, ", "), 500), "no tools")))
		}
	}
	for _, t := range listed {
		enabled := s.settings.Enable == nil || slices.Contains(s.settings.Enable, t.Name)
		if o.all = append(o.all, Listed{t.Name, chat.Clip(cmp.Or(t.Description, t.Title), 200), enabled}); !enabled {
			continue
		}
		tool, err := s.tool(t, modelName(t.Name, sharing))
		if err != nil {
			o.warnings = append(o.warnings, fmt.Sprintf("%q is left out, since its input schema %v", t.Name, err))
			continue
		}
		o.tools = append(o.tools, tool)
	}
	if len(o.tools) > manyTools {
		o.warnings = append(o.warnings, fmt.Sprintf("it offers %d tools, and some models take %d at most; choose with enable", len(o.tools), manyTools))
	} else if len(all) == 0 {
		o.warnings = append(o.warnings, "the server has no tools")
	}
	return o
}

// modelName keeps a name that models accept. sharing counts the server's tools by
// their SafeName.
func modelName(own string, sharing map[string]int) string {
	name := tools.SafeName(own)
	if name == own || sharing[name] == 1 {
		return name
	}
	name = tools.DistinctName(own)
	for sharing[name] > 0 {
		name = tools.DistinctName(name)
	}
	return name
}

// tool refuses a schema that is not valid, for which a model's API would refuse
// every request.
func (s *Server) tool(t *mcp.Tool, name string) (tools.Tool, error) {
	doc := schema.Object{}
	var err error
	if t.InputSchema != nil {
		if doc, err = schema.Decode(schema.Encode(t.InputSchema)); err != nil {
			return tools.Tool{}, err
		}
	}
	validator, err := schema.CompileForeign(doc)
	if err != nil {
		return tools.Tool{}, err
	}
	return tools.Tool{
		Tool:     model.Tool{Name: name, Description: chat.Clip(cmp.Or(t.Description, t.Title), maxDescription), Parameters: schema.ForModel(doc)},
		Remote:   true,
		ReadOnly: s.settings.ReadOnly,
		AsUser:   s.settings.AsUser,
		Check:    validator.CheckJSON,
		Run: func(ctx context.Context, call tools.Call) (tools.Result, error) {
			return s.run(ctx, t.Name, validator, call)
		},
	}, nil
}
