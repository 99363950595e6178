package e2e

import (
	"cmp"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"parley/admin"
	"parley/admin/scripts"
	"parley/channels/telegram/telegramtest"
)

// surroundings has what the manual's blocks refer to and do not show.
const surroundings = `
public_url: https://bot.example.com
models:
  main: {provider: openai, model: some-model, api_key: some-key}
agents:
  support: {model: main}
tools:
  customer_record: {type: http, url: "https://shop.example.com/", read_only: true}
  crm: {type: mcp, command: [some-server], read_only: true}
channels:
  team: {type: slack, agent: support, allow: ["*"], bot_token: xoxb-test, app_token: xapp-test}
`

// variablesFor returns a .env that sets each variable of a config to a value of the right shape.
func variablesFor(config string) (env string) {
	shaped := map[string]string{
		"TELEGRAM_TOKEN": telegramtest.Token, "SLACK_BOT_TOKEN": "xoxb-test", "SLACK_APP_TOKEN": "xapp-test",
		"MODEL_URL": "https://model.example.com/v1", "IMAP_URL": "imaps://mail.example.com", "SMTP_URL": "smtps://mail.example.com",
		"MAIL_ADDRESS": "agent@example.com", "STAFF_CHAT": "slack:T123:C789", "APPROVER": "slack:T123:U456",
		"DATABASE_URL": "postgres://parley@db.example.com/parley",
	}
	for _, m := range regexp.MustCompile(`\$\{(\w+)}`).FindAllStringSubmatch(config, -1) {
		env += m[1] + "=" + cmp.Or(shaped[m[1]], "made-up-for-the-manual") + "\n"
	}
	return env
}

// completed lays a block over the surroundings, each of whose entries it replaces whole.
func completed(t *testing.T, block string) string {
	t.Helper()
	type object = map[string]any
	var config, shown object
	equal(t, "the surroundings", yaml.Unmarshal([]byte(surroundings), &config), nil)
	if err := yaml.Unmarshal([]byte(block), &shown); err != nil {
		t.Fatal(err)
	}
	within := func(section string, entry object) object {
		maps.Copy(entry, shown)
		return object{section: object{"shown": entry}}
	}
	switch {
	case shown["imap"] != nil || shown["sendgrid"] != nil:
		shown = within("channels", object{"type": "email", "agent": "support", "allow": "*", "address": "agent@example.com"})
	case shown["parameters"] != nil:
		shown = within("tools", object{"type": "http", "url": "https://shop.example.com/"})
	case strings.Contains(block, "agent: billing"):
		config["agents"].(object)["billing"] = object{"model": "main"}
	}
	for key, value := range shown {
		section, known := config[key].(object)
		if entries, ok := value.(object); ok && known {
			maps.Copy(section, entries)
		} else {
			config[key] = value
		}
	}
	text, err := yaml.Marshal(config)
	equal(t, "encoding", err, nil)
	return string(text)
}

func TestManualYAMLIsValid(t *testing.T) {
	blocks := 0
	for _, p := range readManual(t) {
		for _, block := range p.blocks {
			if strings.HasPrefix(block.language, "yaml") || strings.HasPrefix(block.language, "yml") {
				blocks++
				t.Run(fmt.Sprint(p.name, ":", block.line), func(t *testing.T) { loadBlock(t, block) })
			}
		}
	}
	equal(t, "whether there are blocks", blocks > 0, true)
}

func loadBlock(t *testing.T, block fencedBlock) {
	s := &site{t: t, dir: t.TempDir()}
	if block.language == "yaml test" {
		s.write("test.yaml", block.text)
		read, err := scripts.Read(filepath.Join(s.dir, "test.yaml"))
		equal(t, "error", err, nil)
		equal(t, "tests", len(read), 1+strings.Count(block.text, "\n---\n"))
		return
	}
	for _, name := range []string{"opening-hours.md", "handbook/returns.md", "prices.xlsx"} {
		s.write(name, "Any text.")
	}
	s.write(".env", variablesFor(block.text))
	s.write("parley.yaml", completed(t, block.text))
	setup, err := admin.NewSource(filepath.Join(s.dir, "parley.yaml"), func(func(string) string) *slog.Logger { return slog.New(slog.DiscardHandler) }).Load()
	if err != nil {
		t.Fatal(err)
	}
	setup.Close()
}

func TestExamplesPassTheCheck(t *testing.T) {
	for _, folder := range []string{"examples", "deploy"} {
		configs := 0
		equal(t, "walking", fs.WalkDir(os.DirFS(repository), folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() != "parley.yaml" {
				return err
			}
			configs++
			t.Run(name, func(t *testing.T) {
				s := newSite(t, nil)
				equal(t, "copying", os.CopyFS(s.dir, os.DirFS(filepath.Join(repository, filepath.Dir(name)))), nil)
				s.write(".env", variablesFor(readSource(t, name)))
				contains(t, s.run("check", "--offline"), "ok       config", "ok       agent")
			})
			return nil
		}), nil)
		equal(t, "whether there are configs in "+folder, configs > 0, true)
	}
}
