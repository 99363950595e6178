package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"parley/agent"
	"parley/channels"
	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/store"
	"parley/threading"
)

// visitor is who writes through the API where a Scene names nobody.
const visitor chat.ID = "visitor"

// Stage is a config, as sandboxes use it.
type Stage struct {
	Options gateway.Options
	// Channels are the config's, and then the stand-ins, which have no agent.
	Channels []Channel
}

// Channel is a channel with its type.
type Channel struct {
	gateway.Channel
	Type channels.Type
}

// Medium returns the everyday name of what the channel carries.
func (c Channel) Medium() string {
	return c.Adapter.Traits(chat.Destination{To: c.Type.Example}).Medium
}

// Channel finds one by its name, or else by its type or medium.
func (s Stage) Channel(name string) (Channel, bool) {
	i := slices.IndexFunc(s.Channels, func(c Channel) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(s.Channels, func(c Channel) bool {
			return strings.EqualFold(c.Type.Name, name) || strings.EqualFold(c.Medium(), name)
		})
	}
	if i < 0 {
		return Channel{}, false
	}
	return s.Channels[i], true
}

// Scene says who talks to whom, and where. All of it can be left out.
type Scene struct {
	// Channel is the API if it is empty.
	Channel string
	// Agent or Workflow answers, in place of the channel's own.
	Agent, Workflow string
	Person          chat.ID
	// Screened holds Person to the channel's allow list.
	Screened bool
	// Prompt replaces that of the agent who answers. Typed is the same with its ${NAME}s.
	Prompt, Typed string
}

// Complete fills in what a Scene leaves out, or says what is wrong with it.
func (s Stage) Complete(scene Scene) (Scene, error) {
	c, found := s.Channel(scene.Channel)
	if scene.Channel == "" && scene.Workflow != "" {
		runsIt := func(c Channel) bool { return c.Workflow != nil && c.Workflow.Name == scene.Workflow }
		c, found = s.Channels[max(slices.IndexFunc(s.Channels, runsIt), 0)], true
	}
	if scene.Agent == "" && scene.Workflow == "" && c.Workflow != nil {
		scene.Workflow = c.Workflow.Name
	}
	w, agents := s.Options.Workflows[scene.Workflow], slices.Sorted(maps.Keys(s.Options.Agents))
	switch {
	case !found && scene.Channel != "" && scene.Channel != threading.APIChannel:
		return scene, fmt.Errorf("channel %q is neither in the config nor one of api, sms, email, slack and telegram", scene.Channel)
	case scene.Workflow != "" && (w == nil || !w.Answers):
		return scene, fmt.Errorf("the config has no workflow %q that messages trigger", scene.Workflow)
	case w != nil && !found:
		return scene, fmt.Errorf("workflow %s answers on channels, and not through the API", w.Name)
	case w != nil:
		scene.Agent = s.Options.LeadAgent(w)
	case scene.Agent == "" && len(agents) == 1:
		scene.Agent = agents[0]
	}
	if scene.Agent = cmp.Or(scene.Agent, c.Agent); s.Options.Agents[scene.Agent] == nil {
		return scene, fmt.Errorf("agent must be one of: %s", strings.Join(agents, ", "))
	}
	scene.Channel, scene.Screened = cmp.Or(c.Name, threading.APIChannel), scene.Screened && scene.Person != ""
	scene.Person = cmp.Or(chat.ParseID(string(scene.Person)), c.Type.Example, visitor)
	return scene, gateway.CheckID("person", string(scene.Person))
}

// options returns the stage's for a complete scene, with nothing left in them that
// could reach a person or the real database's memories.
func (s Stage) options(scene Scene, db *store.Store, r *recorder) (gateway.Options, error) {
	o := s.Options
	o.Observer, o.Probe, o.Channels, o.Limits, o.Budgets = r, r, nil, gateway.Limits{}, nil
	o.Defaults.QuietHours = ""
	o.Agents = map[string]*agent.Agent{}
	for name, a := range s.Options.Agents {
		double := *a
		double.Store, o.Agents[name] = db, &double
	}
	for _, c := range s.Channels {
		if c.Name == scene.Channel {
			if c.Agent, c.Workflow = scene.Agent, o.Workflows[scene.Workflow]; !scene.Screened {
				c.Allow = people.List{people.Anyone}
			}
		}
		if c.Agent != "" {
			c.Adapter, c.SendRate, c.Stream = sink{c.Adapter, r}, new(float64), false
			o.Channels = append(o.Channels, c.Channel)
		}
	}
	var err error
	if scene.Prompt != "" {
		o.Agents[scene.Agent].Prompt, err = agent.ParsePrompt(scene.Prompt, o.Transport)
	}
	return o, err
}
