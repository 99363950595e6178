package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"parley/config"
)

const minimal = `models:
  main: {provider: offline}
agents:
  helper: {prompt: Hi}
`

// load writes files into a folder and loads its parley.yaml.
func load(t *testing.T, files map[string]string) (*config.Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(dir, "parley.yaml")
	text, textErr := config.ReadText(path)
	env, envErr := config.ReadEnvironment(dir)
	if err := errors.Join(textErr, envErr); err != nil {
		return nil, err
	}
	cfg, err := config.Parse(path, text, env)
	if err != nil {
		return nil, err
	}
	return cfg, cfg.Err()
}

func TestDefaultsAndPaths(t *testing.T) {
	cfg, err := load(t, map[string]string{"parley.yaml": strings.Replace(minimal, "prompt: Hi", "prompt_file: p.txt, knowledge: .", 1), "p.txt": "Be kind.\n"})
	if err != nil {
		t.Fatal(err)
	}
	agent := cfg.Agents["helper"]
	got := []any{cfg.Listen, filepath.Base(cfg.Database), cfg.Limits.TurnsPerPersonPerMinute, agent.Model, agent.Prompt, agent.History, agent.MaxIterations, agent.Memory, agent.Knowledge}
	want := []any{"127.0.0.1:8080", "parley.db", 20, "main", "Be kind.", 20, 5, true, []string{filepath.Dir(cfg.Database)}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	files := map[string]string{
		"parley.yaml": "api_token: ${TOKEN}\nmodels:\n  main: {provider: OFFLINE}\nagents:\n  helper:\n    memory: No\n    prompt: |\n      Grüße\n      zwei\n",
		".env":        "# secrets\nexport TOKEN = \"p$ss #1\\n\" # comment\n",
	}
	for name, save := range map[string]func(string) string{
		"plain":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"UTF-16": func(s string) string {
			encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return encoded
		},
	} {
		cfg, err := load(t, map[string]string{"parley.yaml": save(files["parley.yaml"]), ".env": save(files[".env"])})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if agent := cfg.Agents["helper"]; cfg.APIToken != `p$ss #1\n` || agent.Prompt != "Grüße\nzwei" || agent.Memory {
			t.Errorf("%s: got %q and %+v", name, cfg.APIToken, agent)
		}
	}
}

func TestChannelSettingsAreTextAsWrittenAndKeepTheirSecrets(t *testing.T) {
	t.Setenv("FROM_PROCESS", "a: [b] ${C}")
	cfg, err := load(t, map[string]string{".env": "FROM_PROCESS=hidden\nRATE=0\n", "parley.yaml": minimal + `channels:
  first: &common
    type: x
    allow: "*"
    from: +15005550006
    note: $${kept} 007
  second:
    <<: *common
    send_rate: ${RATE}
    login: {password: "key ${FROM_PROCESS}"}
`})
	if err != nil {
		t.Fatal(err)
	}
	var settings struct {
		From  string `yaml:"from"`
		Note  string `yaml:"note"`
		Login *struct {
			Password string `yaml:"password" secret:"true"`
		} `yaml:"login"`
	}
	cfg.DecodeChannel("second", &settings)
	got := []any{cfg.Err(), settings.From, settings.Note, settings.Login.Password, *cfg.Channels["second"].SendRate, cfg.Channels["second"].Allow}
	if want := []any{nil, "+15005550006", "${kept} 007", "key a: [b] ${C}", 0.0, []string{"*"}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Contains(cfg.Secrets(), "a: [b] ${C}") {
		t.Errorf("the secrets are %q", cfg.Secrets())
	}
}

func TestFaultsNameTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                      ":1: agents must have at least one agent",
		"just words":                                            ":1: the file must be a set of keys and values",
		minimal + "listen: 8080":                                ":5: listen must be a host and port",
		minimal + "Listen: a:1":                                 `:5: Listen is not a key here; did you mean "listen"?`,
		minimal + "zzzzzzzz: 1":                                 ":5: zzzzzzzz is not a key here; the nearest is",
		minimal + "database: mysql://x":                         ":5: database must be a file name or a postgres:// URL",
		minimal + "public_url: bot.test":                        ":5: public_url must be a URL",
		minimal + "api_token:":                                  ":5: api_token is empty",
		minimal + "api_token: ${A}${B}":                         ":5: api_token needs ${A} and ${B}",
		minimal + "agents: {}":                                  ":5: not valid YAML",
		minimal + "---\nlisten: a:1":                            ":6: a second YAML document",
		minimal + "groups: {g: {members: [*]}}":                 `write "*" in quotes`,
		minimal + "groups: {g: {members: [*@a.com]}}":           `in quotes`,
		minimal + "limits: {turns_per_person_per_minute: -1}":   ":5: limits.turns_per_person_per_minute must be a whole number",
		minimal + "  b: {prompt: [x]}":                          ":5: agents.b.prompt must be a single value",
		minimal + "  b: {prompt_file: absent}":                  ":5: agents.b.prompt_file cannot be read",
		minimal + "  b:\n    knowledge:\n    - .\n    - absent": ":8: agents.b.knowledge[1] cannot be read",
		minimal + "  a/b: {}":                                   ":5: agents.a/b needs a name",
		minimal + "  b: &b {<<: *b}":                            ":5: agents.b must be a set of keys",
		minimal + "  b: {prompt: caf\xe9}":                      "save it as UTF-8",
		"models:\n  m: {provider: openai, api_key: ${KEY}}":     `write "${NAME}" in quotes`,
		"models:\n  m: {provider: opnai}":                       `:2: models.m.provider cannot be "opnai"; did you mean "openai"?`,
		"models:\n  m:\n    provider: openai":                   ":2: models.m.api_key is required",
	} {
		if _, err := load(t, map[string]string{"parley.yaml": text}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
}

func TestSyntaxErrorShowsNoSecret(t *testing.T) {
	_, err := load(t, map[string]string{"parley.yaml": "api_token: very-secret\nmodels: {a: [}\n"})
	if err == nil || strings.Contains(err.Error(), "very-secret") {
		t.Errorf("got %v", err)
	}
}

func TestPasswordsInURLsAreSecrets(t *testing.T) {
	cfg, err := load(t, map[string]string{".env": "PASS=from.the.env", "parley.yaml": `
database: postgres://parley:parley@db/parley?sslmode=require&password=in%20query
models:
  main: {provider: openai, model: m, api_key: k, base_url: "https://me:p%40ss+word@models.test/v1"}
agents:
  helper: {prompt: "Links look like https://name:example@host."}
tools:
  orders: {type: http, description: d, url: "https://me:${PASS}@shop.test:8443/a@b"}
  crm: {type: mcp, command: [crm, "--db=mysql://me:in@argument@db"], env: {CACHE: "redis://:in-variable@cache"}}
channels:
  tg: {type: telegram, allow: "*", api_url: "https://me:of-channel@proxy.test"}
`})
	if err != nil {
		t.Fatal(err)
	}
	cfg.DecodeChannel("tg", &struct {
		APIURL string `yaml:"api_url"`
	}{})
	for text, want := range map[string]bool{
		"parley:parley": true, "in query": true, "in%20query": true, "p@ss+word": true, "p%40ss+word": true, "from.the.env": true,
		"in@argument": true, "in-variable": true, "of-channel": true, "parley": false, "require": false, "example": false,
	} {
		if slices.Contains(cfg.Secrets(), text) != want {
			t.Errorf("%q is a secret: want %v", text, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(minimal + "channels:\n  a: &a {type: x, allow: [b]}\n  c: {<<: [*a]}\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "prompt_file") {
			t.Skip("it would read any file")
		}
		cfg, err := config.Parse("parley.yaml", text, func(string) (string, bool) { return "v", true })
		if err == nil && cfg.Err() == nil && len(cfg.Agents) == 0 {
			t.Error("a config with no agent is valid")
		}
	})
}
