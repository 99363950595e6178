package agent

import (
	"errors"
	"fmt"
	"net/http"

	"parley/agent/template"
	"parley/agent/tools/httptool"
)

// Prompt is a system prompt, with the tools that it declares if it is a template.
type Prompt struct {
	// Text holds none of the tools' URLs and keys.
	Text       string
	IsTemplate bool

	tools   []Toolset
	secrets []string
}

// HasSecrets reports whether the text that it was read from holds keys.
func (p Prompt) HasSecrets() bool { return len(p.secrets) > 0 }

// ParsePrompt reads a prompt. The tools of a template make their calls on transport.
func ParsePrompt(text string, transport http.RoundTripper) (Prompt, error) {
	parsed, isTemplate, err := template.Parse(text)
	if err != nil || !isTemplate {
		return Prompt{Text: text}, err
	}
	p := Prompt{Text: parsed.Prompt, IsTemplate: true, secrets: parsed.Secrets}
	for _, t := range parsed.Tools {
		settings := httptool.Settings{Name: t.Name, Description: t.Description, URL: t.URL, Headers: t.Headers, Parameters: t.Parameters}
		p.tools = append(p.tools, Toolset{Name: t.Name, Source: httptool.New(settings, transport, func(key, problem string) {
			err = errors.Join(err, fmt.Errorf("tool %s: its %s %s", t.Name, key, problem))
		})})
	}
	return p, err
}
