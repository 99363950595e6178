package console

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"

	"parley/admin"
	"parley/admin/access"
	"parley/admin/sandbox"
	"parley/agent/knowledge"
	"parley/agent/tools/mcptool"
	"parley/config"
	"parley/store"
	"parley/workflow"
)

func (v *visit) agentsPage() error { return v.render("agents", "Agents", v.node.Setup.Config) }

func (v *visit) addAgent() (string, error) {
	v.next = "/agents/" + url.PathEscape(v.field("name"))
	return "The agent is added.", v.node.AddAgent(v.ctx, v.field("name"), v.field("model"), v.field("prompt"))
}

type toolRow struct {
	Name string
	*config.Tool
	Given bool
}

type topicRow struct {
	store.Standing
	Suggested bool
}

type agentView struct {
	Name string
	*config.Agent
	// Saved is the prompt that was edited, and Text what it has become.
	Saved, Text string
	// Locked is why it cannot be edited.
	Locked    string
	Changes   []change
	Models    []option
	Tools     []toolRow
	Knowledge knowledge.Status
	// MoreFiles counts those that are not listed.
	MoreFiles int
	Topics    []topicRow
}

// agentName returns that of the path's agent.
func (v *visit) agentName() (string, error) {
	if name := v.r.PathValue("agent"); v.node.Agents[name] != nil {
		return name, nil
	}
	return "", admin.Missing("agent")
}

// onAgent makes an action of something that is done to the path's agent.
func onAgent(do func(v *visit, name string) (string, error)) action {
	return action{store.Admin, func(v *visit) (string, error) {
		name, err := v.agentName()
		if err != nil {
			return "", err
		}
		v.next = v.r.URL.EscapedPath()
		return do(v, name)
	}}
}

func (v *visit) agentPage() error {
	name, err := v.agentName()
	if err != nil {
		return err
	}
	setup := v.node.Setup
	a := agentView{Name: name, Agent: setup.Agents[name]}
	if a.Saved, err = v.node.Prompt(name); err != nil {
		a.Locked = setup.Redact(err.Error())
	}
	a.Saved, a.Text = v.Posted("was", a.Saved), v.Posted("prompt", a.Saved)
	draft := v.found.improved
	if c := v.node.Playground.Chat(v.Operator.Name); c != nil && c.Scene.Agent == name && v.Query("tried") != "" && v.r.Method == http.MethodGet {
		draft = c.Scene.Typed
	}
	if draft != "" {
		a.Text, a.Changes = draft, changesBetween(a.Saved, draft)
	}
	for _, model := range slices.Sorted(maps.Keys(setup.Models)) {
		a.Models = append(a.Models, option{model, model, model == a.Model})
	}
	for _, tool := range slices.Sorted(maps.Keys(setup.Tools)) {
		a.Tools = append(a.Tools, toolRow{tool, setup.Tools[tool], slices.Contains(a.Agent.Tools, tool)})
	}
	if a.Knowledge, err = v.node.Agents[name].Knowledge.Status(v.ctx); err != nil {
		return err
	}
	a.Knowledge.Files, a.MoreFiles = filesToList(a.Knowledge.Files)
	for i, topics := 0, v.node.Topics(); i < len(topics) && len(v.node.Workflows) > 0; i++ {
		standing, err := v.db.Standing(name, topics[i])
		if err != nil {
			return err
		}
		a.Topics = append(a.Topics, topicRow{standing, workflow.Earned(standing)})
	}
	return v.render("agent", name, a)
}

// filesToList puts first those that an operator may have to act on.
func filesToList(files []knowledge.FileStatus) (shown []knowledge.FileStatus, more int) {
	rank := func(f knowledge.FileStatus) int {
		return slices.Index([]bool{f.State == knowledge.Failed, f.Origin == knowledge.FromUpload, true}, true)
	}
	slices.SortStableFunc(files, func(a, b knowledge.FileStatus) int { return rank(a) - rank(b) })
	n := min(len(files), 4*listed)
	return files[:n], len(files) - n
}

func (v *visit) savePrompt(name string) (string, error) {
	return "The prompt is saved, and in use from the next message.", v.node.SetPrompt(v.ctx, name, v.field("was"), v.field("prompt"))
}

func (v *visit) improvePrompt(name string) (_ string, err error) {
	v.staying = true
	v.found.improved, err = v.node.Improve(v.ctx, name, v.field("prompt"), v.field("guidance"))
	return "", err
}

func (v *visit) tryPrompt(name string) (string, error) {
	prompt, err := v.node.PromptToTry(name, v.field("prompt"))
	if err == nil {
		_, err = v.beginChat(sandbox.Scene{Agent: name, Channel: v.node.Stage().Channels[0].Name, Prompt: prompt, Typed: v.field("prompt")})
	}
	return "", err
}

func (v *visit) equip(name string) (string, error) {
	return "Saved.", v.node.Equip(v.ctx, name, v.field("model"), v.r.PostForm["tool"])
}

func (v *visit) removeAgent(name string) (string, error) {
	v.next = "/agents"
	return "The agent is removed, with its uploads and grants.", v.node.RemoveAgent(v.ctx, name)
}

// upload goes on after a bad file.
func (v *visit) upload(name string) (string, error) {
	if v.r.MultipartForm == nil || len(v.r.MultipartForm.File["file"]) == 0 {
		return "", invalid(errors.New("choose a file first"))
	}
	var failures []error
	for _, header := range v.r.MultipartForm.File["file"] {
		file, err := header.Open()
		var data []byte
		if err == nil {
			data, err = io.ReadAll(file) // it is in memory, and needs no closing
		}
		if err == nil {
			_, err = v.node.Agents[name].Knowledge.Upload(v.ctx, header.Filename, data)
		}
		failures = append(failures, err)
	}
	return "Uploaded " + plural(len(failures), "file") + ".", errors.Join(failures...)
}

func (v *visit) removeUpload(name string) (string, error) {
	return "The file is removed.", v.node.Agents[name].Knowledge.Remove(v.ctx, v.field("file"))
}

func (v *visit) grant(name string) (string, error) {
	if v.field("do") == "revoke" {
		return "Its replies on this topic need approval again.", v.node.Grant(v.ctx, name, v.field("topic"), "")
	}
	return "It may now send by itself on this topic.", v.node.Grant(v.ctx, name, v.field("topic"), access.Author(v.Operator))
}

func (v *visit) serverPage() error {
	name := v.r.PathValue("tool")
	tools, err := v.node.Setup.ServerTools(v.ctx, name)
	if errors.Is(err, store.ErrNotFound) {
		return admin.Missing("MCP server")
	}
	page := struct {
		Tools []mcptool.Listed
		Down  string
	}{Tools: tools}
	if err != nil {
		page.Down = v.node.Setup.Redact(err.Error())
	}
	return v.render("server", name, page)
}

func (v *visit) enableTools() (string, error) {
	return "Saved.", v.node.EnableTools(v.ctx, v.r.PathValue("tool"), v.r.PostForm["enable"])
}
