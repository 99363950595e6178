package admin

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"parley"
	"parley/agent"
	"parley/agent/knowledge"
	"parley/agent/model"
	"parley/agent/model/anthropic"
	"parley/agent/model/offline"
	"parley/agent/model/openai"
	"parley/config"
	"parley/store"
)

// client is a model whose credentials can be tried.
type client interface {
	model.Model
	Check(ctx context.Context) error
}

func (s *Setup) endpoint(name string) model.Endpoint {
	m := s.Models[name]
	return model.Endpoint{Model: m.Model, APIKey: m.APIKey, BaseURL: m.BaseURL, MaxTokens: m.MaxTokens, HTTP: &http.Client{Transport: s.transport}}
}

func (s *Setup) client(name string) client {
	switch s.Models[name].Provider {
	case config.OpenAI:
		return openai.New(s.endpoint(name))
	case config.Anthropic:
		return anthropic.New(s.endpoint(name))
	default:
		return offline.New()
	}
}

func (s *Setup) addPrompt(name string, c *config.Agent) {
	var err error
	if s.prompts[name], err = agent.ParsePrompt(c.Prompt, s.transport); err != nil {
		key := "agents." + name + ".prompt"
		if c.PromptFile != "" {
			key += "_file"
		}
		s.Fault(key, "is not a usable template: "+strings.ReplaceAll(err.Error(), "\n", "; "))
	}
}

func (s *Setup) addModels() {
	s.models = map[string]agent.Model{}
	for name, m := range s.Models {
		price := agent.Price{Input: m.Price.Input, Cached: *cmp.Or(m.Price.Cached, &m.Price.Input), Output: m.Price.Output}
		s.models[name] = agent.Model{
			Model: model.Limit(s.client(name), m.MaxConcurrent), Name: name, TextTools: !m.NativeTools, Price: price,
			Turns: make(chan struct{}, s.seats(m)),
		}
	}
}

// seats is how many turns are under way on a model at once. Some are busy with tools, and the
// rest wait for one call at most. Where other nodes could take them, fewer wait.
func (s *Setup) seats(m *config.Model) int {
	if store.IsURL(s.Database) {
		return m.MaxConcurrent + m.MaxConcurrent/4 + 1
	}
	return 2 * m.MaxConcurrent
}

// agents builds every agent. Those that share a model share its limit on calls.
func (s *Setup) agents(db *store.Store) map[string]*agent.Agent {
	agents := map[string]*agent.Agent{}
	for name, c := range s.Agents {
		a := &agent.Agent{
			Name: name, Prompt: s.prompts[name], Sources: s.sources(c.Sources), Tools: s.toolsets(c.Tools),
			History: c.History, MaxIterations: c.MaxIterations,
			Summarizes: c.Summarize && c.History > 0 && s.Models[c.Model].Provider != config.Offline,
			Knowledge:  knowledge.New(db, s.knowledge(name)), Documents: &s.extractor,
			Redact: s.Redact, Log: s.Log.With("agent", name),
		}
		for _, modelName := range append([]string{c.Model}, c.FallbackModels...) {
			a.Models = append(a.Models, s.models[modelName])
		}
		if c.Memory {
			a.MemoryBudget, a.Store = c.MemoryBudget, db
		}
		if c.TranscriptionModel != "" {
			a.Speech = openai.New(s.endpoint(c.TranscriptionModel))
		}
		agents[name] = a
	}
	for name, source := range s.tools {
		if delegate, ok := source.(*agent.Delegate); ok {
			delegate.Agent = agents[s.Tools[name].Agent]
		}
	}
	return agents
}

func (s *Setup) knowledge(agentName string) knowledge.Options {
	c := s.Agents[agentName]
	options := knowledge.Options{Agent: agentName, Paths: c.Knowledge, Extractor: &s.extractor, Log: s.Log}
	if c.Manual {
		options.Bundled = parley.Manual()
	}
	if c.EmbeddingModel != "" {
		options.Embedder, options.EmbeddingModel = openai.New(s.endpoint(c.EmbeddingModel)), s.Models[c.EmbeddingModel].Model
	}
	return options
}
