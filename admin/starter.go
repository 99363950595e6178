package admin

import (
	"fmt"

	"parley/config"
)

// Provider is a model service that needs only a key.
type Provider struct {
	// Name is the config's word for it.
	Name string
	// KeyVar and URLVar are the variables that its own tools read.
	KeyVar, URLVar string
	// Model is the one to start with.
	Model string
}

// Providers returns the services that the starter looks for, in order.
func Providers() []Provider {
	return []Provider{
		{config.Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "claude-sonnet-5-5"},
		{config.OpenAI, "OPENAI_API_KEY", "OPENAI_BASE_URL", "gpt-5.4-mini"},
	}
}

const starterConfig = `models:
  main: {%s}
agents:
  assistant:
    prompt: You are Parley's starter assistant. Answer briefly. For questions about Parley, rely on its manual.
    manual: true
`

// starterText returns the config that stands in for a missing file: SQLite,
// loopback only, and one agent that knows the manual. It uses the first provider
// whose key env has, and otherwise the offline model.
func starterText(env config.Environment) string {
	isSet := func(name string) bool {
		value, _ := env(name)
		return value != ""
	}
	model := "provider: " + config.Offline
	for _, p := range Providers() {
		if !isSet(p.KeyVar) {
			continue
		}
		if isSet("PARLEY_MODEL") {
			p.Model = "${PARLEY_MODEL}"
		}
		model = fmt.Sprintf(`provider: %s, model: %q, api_key: "${%s}"`, p.Name, p.Model, p.KeyVar)
		if isSet(p.URLVar) {
			model += fmt.Sprintf(`, base_url: "${%s}"`, p.URLVar)
		}
		break
	}
	return fmt.Sprintf(starterConfig, model)
}
