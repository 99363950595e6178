package console

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"parley/admin/sandbox"
	"parley/agent/model"
	"parley/chat"
	"parley/config"
	"parley/store"
	"parley/threading"
)

// option is a choice in a list.
type option struct {
	Value, Label string
	Chosen       bool
}

const workflowPrefix = "workflow:"

// answererOf names an agent or a workflow in one value.
func answererOf(agent, workflow string) string {
	if workflow != "" {
		return workflowPrefix + workflow
	}
	return agent
}

func parseAnswerer(value string) (agent, workflow string) {
	if name, ok := strings.CutPrefix(value, workflowPrefix); ok {
		return "", name
	}
	return value, ""
}

// answerers lists the agents, and the workflows that messages trigger.
func (v *visit) answerers(chosen string) (options []option) {
	for _, name := range slices.Sorted(maps.Keys(v.node.Agents)) {
		options = append(options, option{name, name, name == chosen})
	}
	for _, name := range slices.Sorted(maps.Keys(v.node.Workflows)) {
		if v.node.Workflows[name].Answers {
			options = append(options, option{workflowPrefix + name, name + " (workflow)", workflowPrefix+name == chosen})
		}
	}
	return options
}

type playground struct {
	Scene               sandbox.Scene
	Person              string
	Answerers, Channels []option
	Exchanges           []sandbox.Exchange
	// Shown is the index of the exchange that is taken apart.
	Shown              int
	Memories, Passages []model.Block
	Inputs             []store.TestInput
	Offline, IsStarter bool
}

func (v *visit) playgroundPage() error {
	stage, p := v.node.Stage(), playground{IsStarter: v.node.Setup.IsStarter()}
	p.Scene = sandbox.Scene{Channel: stage.Channels[0].Name}
	if c := v.node.Playground.Chat(v.Operator.Name); c != nil {
		p.Scene, p.Exchanges = c.Scene, c.Exchanges()
	}
	if complete, err := stage.Complete(p.Scene); err == nil {
		p.Scene = complete
		p.Offline = v.node.Setup.Models[v.node.Setup.Agents[complete.Agent].Model].Provider == config.Offline
	}
	p.Answerers, p.Person = v.answerers(v.Posted("answerer", answererOf(p.Scene.Agent, p.Scene.Workflow))), string(p.Scene.Person)
	channel := v.Posted("channel", p.Scene.Channel)
	for _, c := range stage.Channels {
		label := c.Name + " (" + c.Medium() + ")"
		if c.Agent == "" {
			label = sentenceCase(c.Medium())
		}
		if p.Channels = append(p.Channels, option{c.Name, label, c.Name == channel}); c.Type.Example == p.Scene.Person {
			p.Person = ""
		}
	}
	p.Channels = append(p.Channels, option{threading.APIChannel, "API", channel == threading.APIChannel})
	if p.Shown = len(p.Exchanges) - 1; v.Query("turn") != "" {
		p.Shown = min(p.Shown, max(int(number(v.Query("turn"))), 0))
	}
	if p.Shown >= 0 {
		p.Memories, p.Passages = blocksIn(p.Exchanges[p.Shown], model.MemoryBlock), blocksIn(p.Exchanges[p.Shown], model.PassageBlock)
	}
	var err error
	if p.Inputs, err = v.db.TestInputs(); err != nil {
		return err
	}
	return v.render("playground", "Playground", p)
}

func sentenceCase(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

// blocksIn returns the material of one kind that an exchange's models were given.
func blocksIn(e sandbox.Exchange, kind string) (blocks []model.Block) {
	texts := make([]string, 0, len(e.Asked))
	for _, call := range e.Asked {
		texts = append(texts, call.Request.Context)
	}
	for _, call := range e.Calls {
		texts = append(texts, call.Result)
	}
	for _, block := range model.Blocks(strings.Join(texts, "\n"), kind) {
		if !slices.Contains(blocks, block) {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (v *visit) postedScene() sandbox.Scene {
	scene := sandbox.Scene{Channel: v.field("channel"), Person: chat.ID(v.field("person"))}
	scene.Agent, scene.Workflow = parseAnswerer(v.field("answerer"))
	return scene
}

func (v *visit) beginChat(scene sandbox.Scene) (*sandbox.Chat, error) {
	v.next = "/playground"
	c, err := v.node.Playground.Begin(v.ctx, v.Operator.Name, v.node.Stage(), scene, v.db)
	return c, invalid(err)
}

func (v *visit) newChat() (string, error) {
	_, err := v.beginChat(v.postedScene())
	return "", err
}

// play goes on with the operator's chat if its scene is the one that was posted.
func (v *visit) play() (string, error) {
	stage := v.node.Stage()
	scene, err := stage.Complete(v.postedScene())
	if v.next = "/playground"; err != nil || v.field("text") == "" {
		return "", invalid(cmp.Or(err, errors.New("write a message first")))
	}
	c := v.node.Playground.Chat(v.Operator.Name)
	if c != nil && c.Scene.Agent == scene.Agent {
		scene.Prompt, scene.Typed = c.Scene.Prompt, c.Scene.Typed
	}
	if c == nil || c.Scene != scene {
		if c, err = v.beginChat(scene); err != nil {
			return "", err
		}
	}
	return "", invalid(c.Say(stage, sandbox.Message{Text: v.field("text"), ByAdmin: v.IsAdmin()}))
}

func (v *visit) saveInput() (string, error) {
	input := store.TestInput{Agent: v.field("answerer"), Channel: v.field("channel"), Person: chat.ParseID(v.field("person")), Text: v.field("text")}
	if input.Text == "" {
		return "", invalid(errors.New("write a message first"))
	}
	v.staying = true // the message and its scene stay in the form, ready to be sent
	return "", v.node.Store.Write(v.ctx, func(tx *store.Tx) error { return tx.AddTestInput(input) })
}

func (v *visit) forgetInput() (string, error) {
	return "", v.node.Store.Write(v.ctx, func(tx *store.Tx) error { return tx.DeleteTestInput(v.field("id")) })
}
