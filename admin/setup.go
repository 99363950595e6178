// Package admin is what operators do: turn a config into a running service, check
// it, change it, and write a new one.
package admin

import (
	"maps"
	"slices"

	"parley/agent"
	"parley/agent/tools"
	"parley/channels"
	"parley/channels/email"
	"parley/channels/slack"
	"parley/channels/sms"
	"parley/channels/telegram"
	"parley/chat"
	"parley/config"
	"parley/gateway"
	"parley/people"
	"parley/threading"
	"parley/workflow"
)

// ChannelTypes returns every kind of channel that a config can name.
func ChannelTypes() []channels.Type {
	return []channels.Type{telegram.Type(), slack.Type(), email.Type(), sms.Type()}
}

// Setup is a config with no faults, ready to be checked or run. Close it after use.
type Setup struct {
	*config.Config
	*Source

	channels  []channelSetup // in order of name
	tools     map[string]tools.Source
	prompts   map[string]agent.Prompt // by agent
	library   workflow.Library
	approvers people.List
	groups    people.Groups
	links     [][]chat.ID
	// loadedAt stamps its files.
	loadedAt string
	models   map[string]agent.Model
}

type channelSetup struct {
	gateway.Channel // without its Adapter, until all is valid
	kind            channels.Type
	settings        channels.Settings
}

// NewSetup finishes the validation of cfg. Its error is a config.Faults that holds
// all that is wrong.
func NewSetup(source *Source, cfg *config.Config) (*Setup, error) {
	s := &Setup{Config: cfg, Source: source, tools: map[string]tools.Source{}, prompts: map[string]agent.Prompt{}}
	s.addWorkflows()
	for name, tool := range cfg.Tools {
		s.addTool(name, tool)
	}
	for name, a := range cfg.Agents {
		s.addPrompt(name, a)
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Channels)) {
		s.addChannel(name, cfg.Channels[name])
	}
	s.addGroups()
	s.approvers = s.allowList("staff.approvers", cfg.Staff.Approvers)
	s.checkDefaults()
	if cfg.Err() == nil {
		for i, c := range s.channels {
			s.channels[i].Adapter = c.settings.Open(s.env(c.Name))
		}
		s.checkIDs()
	}
	if err := cfg.Err(); err != nil {
		return nil, err
	}
	s.secrets.add(cfg.Secrets())
	s.addModels()
	return s, nil
}

func (s *Setup) addChannel(name string, c *config.Channel) {
	key := "channels." + name
	if name == threading.APIChannel {
		s.Fault(key, "needs another name, since this one stands for the HTTP API")
	}
	allow := s.allowList(key+".allow", c.Allow)
	types := ChannelTypes()
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.Name
	}
	if !s.Choose(key+".type", &c.Type, names...) {
		return
	}
	kind := types[slices.Index(names, c.Type)]
	settings := kind.Settings()
	s.DecodeChannel(name, settings)
	settings.Validate(s.env(name), func(field, problem string) { s.Fault(key+"."+field, problem) })
	s.channels = append(s.channels, channelSetup{kind: kind, settings: settings, Channel: gateway.Channel{
		Name: name, Agent: c.Agent, Workflow: s.library.Workflows[c.Workflow], Allow: allow,
		OpenRefs: c.Ref == config.RefAnyone, SendRate: c.SendRate, Stream: c.Stream,
	}})
}

func (s *Setup) channel(name string) (channelSetup, bool) {
	if i := slices.IndexFunc(s.channels, func(c channelSetup) bool { return c.Name == name }); i >= 0 {
		return s.channels[i], true
	}
	return channelSetup{}, false
}

func (s *Setup) gatewayChannels() (all []gateway.Channel) {
	for _, c := range s.channels {
		all = append(all, c.Channel)
	}
	return all
}

func (s *Setup) env(channel string) channels.Env {
	return channels.Env{
		Name:    channel,
		HookURL: s.publicPath("/hooks/" + channel),
		HTTP:    channels.NewHTTPClient(s.transport),
		Log:     s.Log.With("channel", channel),
	}
}

// publicPath returns the public URL of a path, or "" if there is no public_url.
func (s *Setup) publicPath(path string) string {
	if s.PublicURL == "" {
		return ""
	}
	return s.PublicURL + path
}

// Guide is what to paste where for one channel.
type Guide struct {
	Channel, Text string
	// HookURL is what to give the provider. It is empty without a public_url.
	HookURL string
}

// Guides returns a Guide for each channel.
func (s *Setup) Guides() []Guide {
	guides := make([]Guide, len(s.channels))
	for i, c := range s.channels {
		env := s.env(c.Name)
		guides[i] = Guide{c.Name, c.settings.Guide(env), env.HookURL}
		if hooked, ok := c.settings.(channels.Hooked); ok && env.HookURL != "" {
			guides[i].HookURL = hooked.HookURL(env)
		}
	}
	return guides
}
