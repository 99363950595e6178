// Package config loads, expands and validates parley.yaml. It knows no channel's
// own keys: those are decoded into settings that the adapter supplies.
package config

import (
	"path/filepath"

	"github.com/goccy/go-yaml/ast"
)

// Config is the content of a config file. docs/configuration.md describes the keys.
type Config struct {
	Listen    string `yaml:"listen"`
	PublicURL string `yaml:"public_url"`
	Database  string `yaml:"database"`
	APIToken  string `yaml:"api_token" secret:"true"`
	// PreviousAPIToken counts too, while callers change over.
	PreviousAPIToken string `yaml:"previous_api_token" secret:"true"`
	// WebhookSecret signs the results that are posted to a run's webhookUrl.
	WebhookSecret string               `yaml:"webhook_secret" secret:"true"`
	Models        map[string]*Model    `yaml:"models"`
	Agents        map[string]*Agent    `yaml:"agents"`
	Tools         map[string]*Tool     `yaml:"tools"`
	Channels      map[string]*Channel  `yaml:"channels"`
	Workflows     map[string]*Workflow `yaml:"workflows"`
	Cases         map[string]*Case     `yaml:"cases"`
	Guardrails    Guardrails           `yaml:"guardrails"`
	Groups        map[string]*Group    `yaml:"groups"`
	// Links lists, for each person, the ids that are theirs.
	Links         [][]string `yaml:"links"`
	Staff         Staff      `yaml:"staff"`
	ProposalHours float64    `yaml:"proposal_hours"`
	TimeZone      string     `yaml:"time_zone"`
	QuietHours    string     `yaml:"quiet_hours"`
	Retention     Retention  `yaml:"retention"`
	Limits        Limits     `yaml:"limits"`

	// Dir is the folder that paths are relative to.
	Dir string
	Document
}

func (c *Config) setDefaults() {
	c.Listen, c.Database = "127.0.0.1:8080", "parley.db"
	c.Guardrails.MinConfidence, c.ProposalHours = 80, 72
	c.Limits = Limits{TurnsPerPersonPerMinute: 20, TurnsPerPersonPerDay: 1000, TokensPerPersonPerDay: 5_000_000, SMSSegmentsPerPersonPerDay: 1000}
}

// The values of Model.Provider.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
	Offline   = "offline"
)

// Model is a language model at a provider.
type Model struct {
	Provider      string `yaml:"provider"`
	Model         string `yaml:"model"`
	APIKey        string `yaml:"api_key" secret:"true"`
	BaseURL       string `yaml:"base_url"`
	MaxTokens     int    `yaml:"max_tokens"`
	MaxConcurrent int    `yaml:"max_concurrent"`
	NativeTools   bool   `yaml:"native_tools"`
	Price         Price  `yaml:"price"`
}

// Price is what a million tokens cost. Cached input costs as much as any unless it is given.
type Price struct {
	Input  float64  `yaml:"input"`
	Cached *float64 `yaml:"cached"`
	Output float64  `yaml:"output"`
}

func (m *Model) setDefaults() { m.MaxConcurrent, m.NativeTools = 256, true }

// Agent is a prompt, a model, and what they may use.
type Agent struct {
	Model          string   `yaml:"model"`
	FallbackModels []string `yaml:"fallback_models"`
	// Prompt holds the text of PromptFile, if that is given.
	Prompt             string    `yaml:"prompt"`
	PromptFile         string    `yaml:"prompt_file"`
	Sources            []*Source `yaml:"sources"`
	Tools              []string  `yaml:"tools"`
	Summarize          bool      `yaml:"summarize"`
	History            int       `yaml:"history"`
	MaxIterations      int       `yaml:"max_iterations"`
	Memory             bool      `yaml:"memory"`
	MemoryBudget       int       `yaml:"memory_budget"`
	DailyBudget        Budget    `yaml:"daily_budget"`
	Knowledge          []string  `yaml:"knowledge"`
	Manual             bool      `yaml:"manual"`
	EmbeddingModel     string    `yaml:"embedding_model"`
	TranscriptionModel string    `yaml:"transcription_model"`
}

func (a *Agent) setDefaults() {
	a.History, a.MaxIterations, a.Summarize = 20, 5, true
	a.Memory, a.MemoryBudget = true, 12_000
}

// The values of Channel.Ref.
const (
	RefParticipants = "participants"
	RefAnyone       = "anyone"
)

// Channel holds the keys that every channel has.
type Channel struct {
	Type     string   `yaml:"type"`
	Agent    string   `yaml:"agent"`
	Workflow string   `yaml:"workflow"`
	Allow    []string `yaml:"allow"`
	Ref      string   `yaml:"ref"`
	SendRate *float64 `yaml:"send_rate"`
	Stream   bool     `yaml:"stream"`

	node ast.Node
}

func (c *Channel) setDefaults() { c.Ref, c.Stream = RefParticipants, true }

func (c *Channel) keepNode(node ast.Node) { c.node = node }

// Group is a set of people and rooms.
type Group struct {
	Members []string `yaml:"members"`
	Writers []string `yaml:"writers"`
}

// Limits cap what people can ask. Zero switches a limit off.
type Limits struct {
	TurnsPerPersonPerMinute    int `yaml:"turns_per_person_per_minute"`
	TurnsPerPersonPerDay       int `yaml:"turns_per_person_per_day"`
	TokensPerPersonPerDay      int `yaml:"tokens_per_person_per_day"`
	SMSSegmentsPerPersonPerDay int `yaml:"sms_segments_per_person_per_day"`
}

// Budget limits an agent's use in a day. Zero is no limit.
type Budget struct {
	Turns       int     `yaml:"turns"`
	Tokens      int     `yaml:"tokens"`
	Cost        float64 `yaml:"cost"`
	SMSSegments int     `yaml:"sms_segments"`
}

// Staff is the chat that gets proposals and alerts, and who may act from it.
type Staff struct {
	Channel   string   `yaml:"channel"`
	Chat      string   `yaml:"chat"`
	Approvers []string `yaml:"approvers"`
}

// Retention says how many days things are kept. Zero is for ever.
type Retention struct {
	MessagesDays float64 `yaml:"messages_days"`
	TracesDays   float64 `yaml:"traces_days"`
	FilesDays    float64 `yaml:"files_days"`
	MemoriesDays float64 `yaml:"memories_days"`
}

// DecodeChannel fills settings, a pointer to a struct, from the keys of a channel
// that Channel does not have. A key that neither has is a fault.
func (c *Config) DecodeChannel(name string, settings any) {
	c.decoder.rest(c.Channels[name].node, "channels."+name, &Channel{}, settings)
}

// Secrets returns the values that must stay out of logs and errors.
func (c *Config) Secrets() []string { return c.decoder.secrets }

// path resolves a path in the config against the config's folder.
func (c *Config) path(p string) string {
	if filepath.IsAbs(p) {
		return p
	}
	return filepath.Join(c.Dir, p)
}
