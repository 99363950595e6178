package edit_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"parley/config"
	"parley/config/edit"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "200")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

func anyText(t *rapid.T) string {
	piece := rapid.OneOf(rapid.StringN(1, 2, -1), rapid.SampledFrom([]string{"word", "é日😀", "\n", " "}), rapid.SampledFrom(strings.Split(
		"null ~ * & ! # : - --- ... ? | > % @ ` ' \" \\ { } [ ] , << ${A} $ 1 0x1F .inf / \t \r \n \u00a0 \u2028 \ufeff", " ")))
	return strings.Join(rapid.SliceOfN(piece, 0, 6).Draw(t, "text"), "")
}

func keys() []string { return []string{"a", "b", "é", "c d"} }

// flowValue returns a value in flow style whose further lines have indent.
func flowValue(t *rapid.T, indent string, depth int) string {
	kind := pick(t, "scalar", "list", "section")
	if kind == "scalar" || depth == 0 {
		return pick(t, "x", "日本 語", `"q\"\u00e9 # }"`, "'it''s'", "null", "*text", `"two`+"\n"+indent+` lines"`)
	}
	line := "\n" + indent
	gap := pick(t, " ", line, " # note"+line)
	var parts []string
	for _, key := range keys()[:rapid.IntRange(0, 3).Draw(t, "size")] {
		if kind == "list" {
			parts = append(parts, flowValue(t, indent, 0))
		} else {
			parts = append(parts, fmt.Sprintf(pick(t, "%s: %s", "%q: %s"), key, flowValue(t, indent+" ", depth-1)))
		}
	}
	inside := pick(t, "", gap) + strings.Join(parts, ","+gap)
	if parts != nil {
		inside += pick(t, "", gap, ","+gap)
	}
	if kind == "list" {
		return "[" + inside + "]"
	}
	return "{" + inside + "}"
}

// blockSection returns the lines of a mapping, each after a line break.
func blockSection(t *rapid.T, indent string, depth int) string {
	line, step := "\n"+indent, pick(t, "  ", "    ")
	inner := line + step
	out := []string{pick(t, "", "", line+"<<: *section")}
	for _, key := range keys()[:rapid.IntRange(1, 4).Draw(t, "size")] {
		out = append(out, pick(t, "", "", "\n", line+"# über")+line+fmt.Sprintf(pick(t, "%s:", "%q:", "'%s':"), key))
		comment := pick(t, "", "  # note: [é]")
		switch kind := pick(t, "other", "flow", "section"); {
		case kind == "section" && depth > 0:
			out = append(out, comment+blockSection(t, indent+step, depth-1))
		case kind == "flow":
			out = append(out, " "+flowValue(t, indent+step, 2)+comment)
		default:
			dash := pick(t, line, inner) + "- "
			out = append(out, pick(t, comment, " ${A}"+comment, " *section"+comment, " one"+inner+"two"+comment, comment+inner+"below",
				" "+pick(t, "|", ">", "|-", ">-", "|+")+comment+inner+"ü: 1\n"+inner+"# text",
				comment+dash+"x"+comment+dash+"'y'", comment+dash+"|"+inner+"  x"))
		}
	}
	return strings.Join(out, "")
}

// loaded returns a tool's parameters, which may have any shape, as Parley reads
// them: each value but null in JSON, by its path.
func loaded(t *rapid.T, text string) map[string]string {
	c, err := config.Parse("parley.yaml", text, func(string) (string, bool) { return "set", true })
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	values := map[string]string{}
	var flatten func(path string, raw json.RawMessage)
	flatten = func(path string, raw json.RawMessage) {
		var section map[string]json.RawMessage
		if raw != nil && json.Unmarshal(raw, &section) != nil {
			values[path] = string(raw)
		}
		for name, value := range section {
			flatten(path+name+"\x00", value)
		}
	}
	flatten("", c.Tools["t"].Parameters)
	return values
}

// reads reports whether raw, in which numbers have no quotes, is value.
func reads(raw string, value edit.Value) bool {
	want := []string{value.Text}
	got := []json.RawMessage{json.RawMessage(raw)}
	if value.IsList {
		if want = value.List; json.Unmarshal([]byte(raw), &got) != nil {
			return false
		}
	}
	return slices.EqualFunc(got, want, func(item json.RawMessage, want string) bool {
		var text string
		if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		return text == strings.ReplaceAll(want, "$${", "${")
	})
}

func TestEditsChangeOneKeyAsParleyReadsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := pick(t, "", "---\n") + "tools:\n base:\n  url: &text shared\n  parameters: &section {a: x, b: {a: y, b: z}}\n t:\n  type: http\n  parameters:" +
			blockSection(t, "    ", 2) + pick(t, "", "\n", "\n\n# end\nlisten: x\n")
		f, err := edit.Parse(text)
		if err != nil {
			t.Fatalf("%v in\n%s", err, text)
		}
		for range 6 {
			key := rapid.SliceOfN(rapid.SampledFrom(keys()), 1, 3).Draw(t, "key")
			if pick(t, "usual", "usual", "usual", "odd") == "odd" {
				// The parser takes a key "<<" beside a merge for a duplicate.
				key[len(key)-1] = strings.NewReplacer("\x00", "", "<<", "<<<").Replace(anyText(t))
			}
			checkEdit(t, f, key)
		}
	})
}

func checkEdit(t *rapid.T, f *edit.File, key []string) {
	path, prefix := append([]string{"tools", "t", "parameters"}, key...), strings.Join(key, "\x00")+"\x00"
	escaped := rapid.Custom(func(t *rapid.T) string { return strings.ReplaceAll(anyText(t), "${", "$${") })
	before, value, action := f.String(), edit.Text(escaped.Draw(t, "value")), pick(t, "text", "list", "delete")
	if action == "list" {
		value = edit.List(rapid.SliceOfN(escaped, 0, 4).Draw(t, "items")...)
	}
	var err error
	if action == "delete" {
		err = f.Delete(path...)
	} else if err = f.Set(value, path...); err != nil && f.String() == before &&
		(strings.Contains(err.Error(), "not a section") || strings.Contains(err.Error(), "holds more")) {
		return
	}
	want, got := loaded(t, before), loaded(t, f.String())
	maps.DeleteFunc(want, func(path, _ string) bool { return strings.HasPrefix(path, prefix) })
	ok := err == nil
	if action != "delete" {
		ok = ok && reads(got[prefix], value) && strings.Count(f.String(), "# über") == strings.Count(before, "# über")
		delete(got, prefix)
	}
	if !ok || !maps.Equal(got, want) {
		t.Fatalf("%s at %q, with %#v: %v\n%s\nbecame\n%s", action, key, value, err, before, f)
	}
}

func TestEveryKeyOfTheExamples(t *testing.T) {
	files, _ := filepath.Glob("../../examples/*/parley.yaml")
	if len(files) == 0 {
		t.Fatal("no examples")
	}
	for _, file := range files {
		text, err := config.ReadText(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range parse(t, text).Paths() {
			f := parse(t, text)
			if _, simple := f.Get(path...); simple {
				if err := f.Set(edit.Text("one\ntwo\n"), path...); err != nil {
					t.Errorf("%s: %v", file, err)
				}
			}
			if err := parse(t, text).Delete(path...); err != nil {
				t.Errorf("%s: %v", file, err)
			}
			if err := parse(t, text).Set(edit.List("x"), append(path[:len(path)-1], "new")...); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}
