package config

import (
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const (
	maxHistory    = 1000
	maxIterations = 100
)

// validate checks the values, resolves paths, and fills in defaults that depend
// on other values.
func (c *Config) validate() {
	c.validateServer()
	for name, m := range c.Models {
		c.validateModel(c.named("models", name), m)
	}
	c.validateWorkflows()
	for name, t := range c.Tools {
		c.validateTool(c.named("tools", name), t)
	}
	if len(c.Agents) == 0 {
		c.Fault("agents", "must have at least one agent")
	}
	for name, a := range c.Agents {
		c.validateAgent(c.named("agents", name), a)
	}
	for name, ch := range c.Channels {
		c.validateChannel(c.named("channels", name), ch)
	}
	if c.Mentions("staff") {
		refer(c, "staff.channel", &c.Staff.Channel, "channels", c.Channels)
	}
}

// named checks a name that also appears in URLs, and returns its key.
func (c *Config) named(section, name string) string {
	key := section + "." + name
	odd := func(r rune) bool { return !isLetterOrDigit(r) && !strings.ContainsRune("_-.", r) }
	if name == "" || len(name) > 64 || !isLetterOrDigit(rune(name[0])) || strings.ContainsFunc(name, odd) {
		c.Fault(key, "needs a name of at most 64 letters, digits, _, - and . that starts with a letter or digit")
	}
	return key
}

func (c *Config) validateServer() {
	_, port, err := net.SplitHostPort(c.Listen)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		c.Fault("listen", "must be a host and port, such as 127.0.0.1:8080")
	}
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	if c.checkURL("public_url", c.PublicURL); strings.ContainsAny(c.PublicURL, "?#") {
		c.Fault("public_url", "must have no query and no fragment")
	}
	if c.Mentions("api_token") && c.APIToken == "" {
		c.Fault("api_token", "is empty; leave it out to have one generated")
	}
	switch scheme, _, isURL := strings.Cut(c.Database, "://"); {
	case c.Database == "", c.Database == ":memory:", isURL && scheme != "postgres" && scheme != "postgresql":
		c.Fault("database", "must be a file name or a postgres:// URL")
	case !isURL:
		c.Database = c.path(c.Database)
		if _, err := os.Stat(filepath.Dir(c.Database)); err != nil && c.Mentions("database") {
			c.Fault("database", "is in a folder that does not exist: "+filepath.Dir(c.Database))
		}
	}
}

func (c *Config) checkURL(key, value string) {
	if u, err := url.Parse(value); value != "" && (err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https")) {
		c.Fault(key, "must be a URL that starts with http:// or https://")
	}
}

func (c *Config) validateModel(key string, m *Model) {
	if !c.Choose(key+".provider", &m.Provider, OpenAI, Anthropic, Offline) || m.Provider == Offline {
		return
	}
	if m.Model == "" {
		c.Fault(key+".model", "is required: the provider's name for the model")
	}
	if m.APIKey == "" && m.BaseURL == "" {
		c.Fault(key+".api_key", "is required, unless base_url names a server that needs none")
	}
	c.checkURL(key+".base_url", m.BaseURL)
	if m.MaxConcurrent == 0 {
		c.Fault(key+".max_concurrent", "must be at least 1")
	}
}

// refer returns the entry of a section that name refers to, or nil. Where the
// section has one entry, an empty name becomes that entry's.
func refer[T any](c *Config, key string, name *string, section string, entries map[string]*T) *T {
	names := slices.Sorted(maps.Keys(entries))
	if *name == "" && len(names) == 1 {
		*name = names[0]
	}
	if *name == "" {
		c.Fault(key, "is required: a name under "+section)
	} else if entries[*name] == nil {
		c.Fault(key, fmt.Sprintf("names %q, which is not under %s; %s", *name, section, Suggest(*name, names)))
	}
	return entries[*name]
}

func (c *Config) validateAgentModels(key string, a *Agent) {
	refer(c, key+".model", &a.Model, "models", c.Models)
	for i := range a.FallbackModels {
		item := Item(key+".fallback_models", i)
		if m := refer(c, item, &a.FallbackModels[i], "models", c.Models); m != nil && m.Provider == Offline {
			c.Fault(item, "cannot be an offline model: a failure must not pass for an answer")
		}
	}
	for _, name := range append([]string{a.Model}, a.FallbackModels...) {
		if m := c.Models[name]; m != nil && m.Price.Input+m.Price.Output == 0 && a.DailyBudget.Cost > 0 {
			c.Fault(key+".daily_budget.cost", "cannot be kept to until model "+name+" has a price")
		}
	}
	for field, name := range map[string]string{".embedding_model": a.EmbeddingModel, ".transcription_model": a.TranscriptionModel} {
		if name == "" {
			continue
		}
		if m := refer(c, key+field, &name, "models", c.Models); m != nil && m.Provider != OpenAI {
			c.Fault(key+field, "must name a model whose provider is openai")
		}
	}
}

func (c *Config) validateAgent(key string, a *Agent) {
	c.validateAgentModels(key, a)
	for i := range a.Tools {
		refer(c, Item(key+".tools", i), &a.Tools[i], "tools", c.Tools)
	}
	for i, source := range a.Sources {
		c.validateSource(Item(key+".sources", i), source)
	}
	if a.MemoryBudget < 100 || a.MemoryBudget > 1_000_000 {
		c.Fault(key+".memory_budget", "must be between 100 and 1000000")
	}
	if a.History > maxHistory {
		c.Fault(key+".history", fmt.Sprintf("must be at most %d", maxHistory))
	}
	if a.MaxIterations < 1 || a.MaxIterations > maxIterations {
		c.Fault(key+".max_iterations", fmt.Sprintf("must be between 1 and %d", maxIterations))
	}
	if a.PromptFile != "" {
		if a.Prompt != "" {
			c.Fault(key+".prompt_file", "cannot be given together with prompt")
		}
		var err error
		a.PromptFile = c.path(a.PromptFile)
		if a.Prompt, err = ReadText(a.PromptFile); err != nil {
			c.Fault(key+".prompt_file", "cannot be read: "+err.Error())
		} else if strings.TrimSpace(a.Prompt) == "" {
			c.Fault(key+".prompt_file", "names an empty file")
		}
	}
	a.Prompt = strings.TrimSpace(a.Prompt)
	for i, path := range a.Knowledge {
		a.Knowledge[i] = c.path(path)
		if path == "" {
			c.Fault(Item(key+".knowledge", i), "is empty")
		} else if _, err := os.Stat(a.Knowledge[i]); err != nil {
			c.Fault(Item(key+".knowledge", i), "cannot be read: "+err.Error())
		}
	}
}

func (c *Config) validateChannel(key string, ch *Channel) {
	if ch.Workflow == "" {
		refer(c, key+".agent", &ch.Agent, "agents", c.Agents)
	} else if ch.Agent != "" {
		c.Fault(key+".workflow", "cannot be given together with agent")
	} else if w := refer(c, key+".workflow", &ch.Workflow, "workflows", c.Workflows); w != nil && w.Trigger != MessageTrigger {
		c.Fault(key+".workflow", "must name a workflow whose trigger is message")
	}
	if len(ch.Allow) == 0 {
		c.Fault(key+".allow", `is required: who may write, such as ["*"] for anyone or ["*@acme.com"]`)
	}
	c.Choose(key+".ref", &ch.Ref, RefParticipants, RefAnyone)
}
