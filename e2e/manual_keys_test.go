package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sendgrid/sendgrid-go"

	"parley/admin"
	"parley/admin/scripts"
	"parley/config"
	"parley/workflow"
)

// keySet has keys, as dotted paths, with their defaults. That of a type's zero is empty.
type keySet map[string]string

// keysOf returns the keys of structs, with those of the structs within them.
func keysOf(structs ...any) keySet {
	keys := keySet{}
	for _, s := range structs {
		keys.add("", reflect.ValueOf(s))
	}
	return keys
}

func (keys keySet) add(prefix string, v reflect.Value) {
	for v.Kind() == reflect.Pointer && !v.IsNil() {
		v = v.Elem()
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		keys.add(prefix, reflect.Zero(v.Type().Elem()))
	case reflect.Struct:
		for field, value := range v.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
				if keys[prefix+key] = ""; !value.IsZero() && !slices.Contains([]reflect.Kind{reflect.Struct, reflect.Map}, value.Kind()) {
					keys[prefix+key] = fmt.Sprint(value)
				}
				keys.add(prefix+key+".", value)
			}
		}
	}
}

// reference is the keys that a page's tables under a heading describe; with no heading, all of its tables.
type reference struct {
	page, heading string
	keys          keySet
}

const configurationPage, workflowsPage = "docs/configuration.md", "docs/workflows.md"

// bareConfig has an entry with no keys in each section, which leaves the defaults.
func bareConfig(t *testing.T) *config.Config {
	t.Helper()
	c, err := config.Parse("parley.yaml", "{models: {a: {}, b: {}}, agents: {a: {}, b: {}}, channels: {a: {}}, tools: {a: {}}}", nil)
	if err != nil {
		t.Fatal(err)
	}
	c.Database = filepath.Base(c.Database)
	return c
}

func channelPage(kind string) string {
	return "docs/channels/" + cmp.Or(map[string]string{"twilio": "sms"}[kind], kind) + ".md"
}

func references(t *testing.T) []reference {
	c := bareConfig(t)
	all := []reference{
		{configurationPage, "Top level", keysOf(c)},
		{configurationPage, "models", keysOf(c.Models["a"])},
		{configurationPage, "agents", keysOf(c.Agents["a"])},
		{configurationPage, "channels", keysOf(c.Channels["a"])},
		{configurationPage, "groups", keysOf(c.Groups)},
		{configurationPage, "limits", keysOf(c.Limits)},
		{configurationPage, "retention", keysOf(c.Retention)},
		{"docs/tools.md", "", keysOf(c.Tools["a"])},
		{"docs/testing.md", "", keysOf(scripts.Script{})},
		{workflowsPage, "Triggers", keysOf(c.Workflows)},
	}
	for _, kind := range admin.ChannelTypes() {
		all = append(all, reference{channelPage(kind.Name), "", keysOf(c.Channels["a"], kind.Settings())})
	}
	for _, use := range workflow.Uses() {
		all = append(all, reference{workflowsPage, use, keysOf(workflow.NewAction(use))})
	}
	return all
}

// codeWords returns the words in the code spans and YAML blocks of pages.
func codeWords(t *testing.T, pages ...string) (words []string) {
	for _, name := range pages {
		p := readPage(t, name)
		code := codeSpans(strings.Join(p.prose, "\n"))
		for _, block := range p.blocks {
			if strings.HasPrefix(block.language, "yaml") {
				code = append(code, regexp.MustCompile(`\w+:`).FindAllString(block.text, -1)...)
			}
		}
		words = append(words, regexp.MustCompile(`\w+`).FindAllString(strings.Join(code, " "), -1)...)
	}
	return words
}

func TestManualNamesEveryKey(t *testing.T) {
	mustName := func(what string, keys keySet, pages ...string) {
		words := codeWords(t, pages...)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if !slices.Contains(words, key[strings.LastIndex(key, ".")+1:]) {
				t.Errorf("the key %s of %s is not in %s", key, what, strings.Join(pages, " or "))
			}
		}
	}
	elsewhere := map[string][]string{
		"tools": {"docs/tools.md", "docs/agents.md", workflowsPage}, "agents.sources": {"docs/agents.md"},
		"workflows": {workflowsPage}, "cases": {workflowsPage}, "staff": {"docs/staff.md"}, "guardrails": {"docs/staff.md"},
	}
	keys := keysOf(config.Config{})
	for section, pages := range elsewhere {
		within := maps.Clone(keys)
		maps.DeleteFunc(within, func(key, _ string) bool { return !strings.HasPrefix(key, section+".") })
		maps.DeleteFunc(keys, func(key, _ string) bool { return strings.HasPrefix(key, section+".") })
		equal(t, "whether "+section+" has keys", len(within) > 0, true)
		mustName("the config", within, pages...)
	}
	mustName("the config", keys, configurationPage)
	mustName("a conversation test", keysOf(scripts.Script{}), "docs/testing.md")
	for _, kind := range admin.ChannelTypes() {
		mustName(kind.Name, keysOf(kind.Settings()), channelPage(kind.Name))
	}
	for _, use := range workflow.Uses() {
		contains(t, readSource(t, workflowsPage), use)
		mustName(use, keysOf(workflow.NewAction(use)), workflowsPage)
	}
}

func TestManualTablesHaveRealKeysAndDefaults(t *testing.T) {
	all, rows := references(t), 0
	for _, p := range readManual(t) {
		var heading string
		var header []string
		for i, line := range p.prose {
			if h, ok := headingOf(line); ok {
				heading = h
			}
			cells := tableCells(line)
			switch {
			case cells == nil || header == nil:
				header = cells
			case cells[0] == "---":
			case header[0] == "Key":
				rows++
				keyRow{t, p.name, i + 1, header, cells}.check(all, heading)
			case header[0] == "`use`":
				keyRow{t, p.name, i + 1, header, cells}.checkStep()
			}
		}
	}
	equal(t, "whether there are rows", rows > 0, true)
}

// keyRow is a row of a table of keys.
type keyRow struct {
	t             *testing.T
	page          string
	line          int
	header, cells []string
}

func (r keyRow) fault(format string, args ...any) {
	r.t.Errorf("%s:%d: %s", r.page, r.line, fmt.Sprintf(format, args...))
}

func (r keyRow) checkStep() {
	action := workflow.NewAction(strings.Trim(r.cells[0], "`"))
	if action == nil {
		r.fault("there is no step %s", r.cells[0])
		return
	}
	for _, key := range codeSpans(r.cells[1]) {
		if _, ok := keysOf(action)[key]; !ok && commandWord.MatchString(key) {
			r.fault("%s has no key %s", r.cells[0], key)
		}
	}
}

func (r keyRow) check(all []reference, heading string) {
	i := slices.IndexFunc(all, func(ref reference) bool { return ref.page == r.page && cmp.Or(ref.heading, heading) == heading })
	if i < 0 {
		r.fault("references does not say whose keys these are")
		return
	}
	keys, names := all[i].keys, codeSpans(r.cells[0])
	for i, name := range names {
		if _, ok := keys[name]; !ok {
			r.fault("there is no key %s", name)
		} else if r.header[1] == "Default" {
			stated := r.cells[1]
			if each := strings.Split(stated, ", "); len(each) == len(names) {
				stated = each[i]
			}
			r.checkDefault(keys, name, stated)
		}
	}
}

var statedValue = regexp.MustCompile("^(?:`([^`]+)`|([0-9][0-9,]*))$")

// checkDefault takes words, such as "none" or "the provider's", to mean that the config fills nothing in.
func (r keyRow) checkDefault(keys keySet, name, stated string) {
	value := ""
	if m := statedValue.FindStringSubmatch(stated); m != nil {
		value = m[1] + strings.ReplaceAll(m[2], ",", "")
	}
	if _, otherKey := keys[value]; otherKey || value == "false" || value == "0" {
		value = ""
	}
	if keys[name] == "" {
		// The libraries that take these two give an empty value its meaning.
		keys[name] = map[string]string{"time_zone": succeeded[*time.Location](r.t)(time.LoadLocation("")).String(), "sendgrid.api_url": sendgrid.GetRequest("", "", "").BaseURL}[name]
	}
	if late, ok := lateDefault(path.Base(r.page) + " " + name); ok && keys[name] == "" {
		if n, _ := strconv.Atoi(value); n > 0 && n%(1<<20) == 0 {
			value = fmt.Sprint(n>>20, " << 20")
		}
		if code := fmt.Sprintf(late.code, value); !strings.Contains(strings.ToLower(readSource(r.t, late.file)), strings.ToLower(code)) {
			r.fault("the default of %s is given as %s, but %s does not have: %s", name, stated, late.file, code)
		}
	} else if value != keys[name] {
		r.fault("the default of %s is %q, not %s", name, keys[name], stated)
	}
}

type sourceText struct{ file, code string }

// lateDefault says where a default stands that is applied when its key is used, and so is in no decoded config.
func lateDefault(key string) (sourceText, bool) {
	source, ok := map[string]sourceText{
		"email.md imap.mailbox":       {"channels/email/adapter.go", `cmp.Or(s.IMAP.Mailbox, %q)`},
		"email.md imap.poll_seconds":  {"channels/email/adapter.go", "defaultPollSeconds = %s\n"},
		"email.md oauth.tenant":       {"channels/email/account/oauth.go", `cmp.Or(o.Tenant, %q)`},
		"slack.md api_url":            {"channels/slack/settings.go", `cmp.Or(s.APIURL, %q)`},
		"telegram.md api_url":         {"channels/telegram/api.go", `officialURL = %q`},
		"telegram.md send_rate":       {"channels/telegram/adapter.go", `Rate: %s,`},
		"testing.md channel":          {"threading/place.go", `APIChannel = %q`},
		"testing.md repeat":           {"admin/scripts/run.go", `cmp.Or(r.Repeat, s.Repeat, %s)`},
		"testing.md pass_rate":        {"admin/scripts/run.go", `cmp.Or(r.PassRate, s.PassRate, %s)`},
		"tools.md timeout":            {"agent/tools/internal/remote/settings.go", `cmp.Or(max(configured, 0), %s*time.Second)`},
		"tools.md method":             {"agent/tools/httptool/httptool.go", `cmp.Or(s.Method, http.Method%s)`},
		"tools.md max_response_bytes": {"agent/tools/internal/result/result.go", "MaxRead = %s\n"},
	}[key]
	return source, ok
}
