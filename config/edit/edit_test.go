package edit_test

import (
	"cmp"
	"reflect"
	"strings"
	"testing"

	"parley/config/edit"
)

func parse(t *testing.T, text string) *edit.File {
	t.Helper()
	f, err := edit.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestSet(t *testing.T) {
	text, list := edit.Text, edit.List
	long := strings.Repeat("x", 40)
	for _, c := range []struct {
		name, before, path string
		value              edit.Value
		after              string
	}{
		{"empty file", "", "a.b.c", text("1"), "a:\n  b:\n    c: 1\n"},
		{"only comments", "# hi", "a", text("1"), "# hi\na: 1\n"},
		{"only a header", "---\n", "a", text("1"), "---\na: 1\n"},
		{"empty flow file", "{}", "a.b", text("1"), "{a: {b: 1}}"},
		{"comment and spacing", "---\n# top\na:   old   # why\n\nb: 2", "a", text("new"), "---\n# top\na:   new   # why\n\nb: 2"},
		{"no change", "a:  'x'\n", "a", text("x"), "a:  'x'\n"},
		{"double quotes stay", `"a": "x\" # y" # c`, "a", text("z"), `"a": "z" # c`},
		{"single quotes stay", "a: 'it''s'\n", "a", text("I'm"), "a: 'I''m'\n"},
		{"after non-ASCII", "é: {ü: \"日本\\u00e9\", b: 😀, c: x} # ß\n", "é.c", text("ñ"), "é: {ü: \"日本\\u00e9\", b: 😀, c: ñ} # ß\n"},
		{"tag", "a: !!str 1 # c\nb: 2\n", "a", text("x"), "a: x # c\nb: 2\n"},
		{"unused anchor", "a: &x 1\n", "a", text("2"), "a: &x 2\n"},
		{"variable", "a: 1\n", "a", text("${A}"), "a: ${A}\n"},
		{"variable in flow", "a: {b: 1}\n", "a.b", text("${A}"), "a: {b: \"${A}\"}\n"},
		{"null as text", "a:\n", "a", text("null"), "a: \"null\"\n"},
		{"syntax as text", "a: 1\n", "a", text("x: y # z"), "a: \"x: y # z\"\n"},
		{"odd key", "a: 1\n", "b: c", text(""), "a: 1\n\"b: c\": \"\"\n"},

		{"new key", "a:\n    b: 1 # c\n\n# next\nd: 2\n", "a.e.f", text("x"), "a:\n    b: 1 # c\n    e:\n        f: x\n\n# next\nd: 2\n"},
		{"new key below comments", "a:\n  b: 1\n  # c: 2\n", "d", text("x"), "a:\n  b: 1\n  # c: 2\nd: x\n"},
		{"no final newline", "a: 1", "b", text("2"), "a: 1\nb: 2\n"},
		{"new key after a block", "a: |\n  x\n\nb: >\n  y\n  # z\n", "c", text("1"), "a: |\n  x\n\nb: >\n  y\n  # z\nc: 1\n"},
		{"block that a newline would change", "a: |\n  x", "b", text("1"), "b: 1\na: |\n  x"},
		{"null section", "a: # none\nb: 1\n", "a.c.d", text("x"), "a: # none\n  c:\n    d: x\nb: 1\n"},
		{"written null section", "a: ~\n", "a.c", text("x"), "a:\n  c: x\n"},
		{"empty section", "a: {} # none\n", "a.c", text("x"), "a: # none\n  c: x\n"},

		{"flow", "a: { b: 1 } # c\n", "a.d.e", text("x\ny"), "a: { b: 1, d: {e: \"x\\ny\"} } # c\n"},
		{"flow null", "a: {b: , c: 1}\n", "a.b", text("x"), "a: {b: x , c: 1}\n"},
		{"flow key alone", "a: {b, c: 1}\n", "a.b", text("x"), "a: {b: x, c: 1}\n"},
		{"flow lines", "a: {\n  b: 1 # c\n}\n", "a.d", text("2"), "a: {\n  b: 1, # c\n  d: 2\n}\n"},
		{"flow lines with commas", "a: {\n  b: 1, # c\n}\n", "a.d", text("2"), "a: {\n  b: 1, # c\n  d: 2,\n}\n"},
		{"flow closed on the line", "a: {b: 1,\n    c: 2}\n", "a.d", text("3"), "a: {b: 1,\n    c: 2,\n    d: 3}\n"},

		{"to a block", "a: x # c\nb: 1\n", "a", text("one\n\n  two\n"), "a: | # c\n  one\n\n    two\nb: 1\n"},
		{"to a stripped block", "a: x", "a", text("one\ntwo"), "a: |-\n  one\n  two\n"},
		{"to a kept block", "a: x\nb: 1\n", "a", text("one\n\n"), "a: |+\n  one\n\nb: 1\n"},
		{"from a block", "a: >- # c\n  one\n  two\n\nb: 1\n", "a", text("x"), "a: x # c\n\nb: 1\n"},
		{"block would take a comment", "a: x\n  # c\n", "a", text("y\nz"), "a: \"y\\nz\"\n  # c\n"},
		{"control character", "a: x\n", "a", text("y\r\n\x00"), "a: \"y\\r\\n\\x00\"\n"},
		{"plain lines", "a: one\n  two # c\nb: 1\n", "a", text("x"), "a: x # c\nb: 1\n"},
		{"quoted lines", "a: \"one\n  two\"\nb: 1\n", "a", text("x"), "a: \"x\"\nb: 1\n"},
		{"value below its key", "a: # c\n  one\nb: 1\n", "a", text("x"), "a: x # c\nb: 1\n"},

		{"list", "a: x # c\n", "a", list("*", "b", "+1"), "a: [\"*\", b, \"+1\"] # c\n"},
		{"long list", "a: [] # c\n", "a", list(long, long), "a: # c\n  - " + long + "\n  - " + long + "\n"},
		{"block list", "a: # c\n- 'x' # X\n# more\n- y # Y\n- z\nb: 1\n", "a", list("x", "z", "*"), "a: # c\n- 'x' # X\n# more\n- z\n- \"*\"\nb: 1\n"},
		{"emptied block list", "a: # c\n  - x\nb: 1\n", "a", list(), "a: [] # c\nb: 1\n"},
		{"flow list in lines", "a: [\n  x, # X\n  y # Y\n]\n", "a", list("y", "z"), "a: [\n  y, # Y\n  z\n]\n"},

		{"inherited", "a: &a {b: 1}\nc:\n  <<: *a\n", "c.b", text("2"), "a: &a {b: 1}\nc:\n  <<: *a\n  b: 2\n"},
		{"inherited as it is", "c: {<<: {b: 1}}\n", "c.b", text("1"), "c: {<<: {b: 1}}\n"},
		{"inherited section", "c: {<<: {b: {d: '1', e: 2}}}\n", "c.b.e", text("3"), "c: {<<: {b: {d: '1', e: 2}}, b: {d: '1', e: 3}}\n"},
		{"alias", "a: &a 1\nb: *a\n", "b", text("2"), "a: &a 1\nb: 2\n"},
		{"alias of a section", "a: &a {b: 1, c: 2}\nd: *a\n", "d.b", text("3"), "a: &a {b: 1, c: 2}\nd:\n  <<: *a\n  b: 3\n"},
		{"anchored but overridden", "a: &a {b: 1}\nc: {<<: *a, b: 2}\n", "a.b", text("3"), "a: &a {b: 3}\nc: {<<: *a, b: 2}\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, path := parse(t, c.before), strings.Split(c.path, ".")
			if err := f.Set(c.value, path...); err != nil || f.String() != c.after {
				t.Fatalf("got %q, %v\nwant %q", f, err, c.after)
			}
			if got, ok := f.Get(path...); !ok || !reflect.DeepEqual(got, c.value) {
				t.Errorf("reads back as %+v, %v", got, ok)
			}
		})
	}
}

func TestDelete(t *testing.T) {
	for _, c := range []struct{ name, before, path, after string }{
		{"absent", "a: 1\n", "a.b", "a: 1\n"},
		{"line", "# top\na: 1 # c\n\nb: 2", "a", "# top\n\nb: 2"},
		{"last line", "a: 1\nb: 2", "b", "a: 1\n"},
		{"only key", "a: 1\n", "a", ""},
		{"null", "a:\nb: 1\n", "a", "b: 1\n"},
		{"section", "a:\n  b:\n    c: |\n      x\n    d:\n    - y\n  # next\n  e: 1\n", "a.b", "a:\n  # next\n  e: 1\n"},
		{"emptied sections", "a: # c\n  b:\n    c: {d: 1}\ne: 1\n", "a.b.c.d", "a: # c\ne: 1\n"},
		{"comment that a block would take", "a: |\n  x\nb:\n  c: 1\n  # d: 2\n# e\n", "b", "a: |\n  x\n# e\n"},
		{"flow first", "a: {b: 1, c: 2}\n", "a.b", "a: {c: 2}\n"},
		{"flow last", "a: { b: 1, c: [2] } # d\n", "a.c", "a: { b: 1 } # d\n"},
		{"flow only", "a: {b: {c: 1}}\n", "a.b.c", "a: {}\n"},
		{"flow line", "a: {\n  b: 1, # B\n  c: 2 # C\n}\n", "a.b", "a: {\n  c: 2 # C\n}\n"},
		{"flow end of line", "a: {b: 1, c: 2,\n  d: 3}\n", "a.c", "a: {b: 1,\n  d: 3}\n"},
		{"inherited", "a: {<<: {b: 1, c: 2}}\n", "a.b", "a: {<<: {b: 1, c: 2}, b: null}\n"},
		{"overridden", "a:\n  <<: {b: 1}\n  b: 2\n", "a.b", "a:\n  <<: {b: 1}\n  b: null\n"},
		{"beside a merge", "a: {<<: {b: 1}, c: 2}\n", "a.c", "a: {<<: {b: 1}}\n"},
		{"through an alias", "a: &a {b: 1, c: 2}\nd: *a\n", "d.b", "a: &a {b: 1, c: 2}\nd:\n  c: 2\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f, path := parse(t, c.before), strings.Split(c.path, ".")
			if err := f.Delete(path...); err != nil || f.String() != c.after || f.Has(path...) {
				t.Fatalf("got %q, %v\nwant %q", f, err, c.after)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	const text = "a: &a\n  b: &b 1\n  c: 2\nd: *a\ne: *b\nf: [{g: 1}]\nh: {i: &i 1}\nj: *i\n"
	f := parse(t, text)
	for _, c := range []struct {
		err  error
		want string
	}{
		{f.Set(edit.Text("3"), "a", "c"), "a.c is shared with another place through an anchor (&) and an alias (*); edit that key in the file"},
		{f.Set(edit.Text("3"), "a", "new"), "a.new is shared"},
		{f.Set(edit.Text("3"), "h", "i"), "h.i is shared"},
		{f.Delete("a", "b"), "a.b is shared"},
		{f.Delete("h"), "h is shared"},
		{f.Set(edit.Text("3"), "e", "x"), "e.x lies under a value that is not a section"},
		{f.Set(edit.Text("3"), "d"), "d holds more than"},
		{f.Set(edit.List("3"), "f"), "f holds more than"},
		{f.Set(edit.List("\xff"), "k"), "not UTF-8"},
		{f.Set(edit.Text("3")), "no key"},
		{f.Delete(), "no key"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("got %v, want %q", c.err, c.want)
		}
	}
	if f.String() != text {
		t.Errorf("the file became %q", f)
	}
}

func TestGet(t *testing.T) {
	f := parse(t, "a: &a {n: +1555, v: '$${X}', z: 1}\nb: {z: ~, <<: [{n: 007}, *a]}\nl: [x, 1.50]\nm: [[x]]\n")
	for _, c := range []struct {
		path     string
		value    edit.Value
		got, has bool
	}{
		{"a.n", edit.Text("+1555"), true, true},
		{"b.n", edit.Text("007"), true, true},
		{"b.v", edit.Text("$${X}"), true, true},
		{"l", edit.List("x", "1.50"), true, true},
		{path: "a", has: true},
		{path: "m", has: true},
		{path: "b.z"},
		{path: "a.n.x"},
	} {
		path := strings.Split(c.path, ".")
		if value, got := f.Get(path...); !reflect.DeepEqual(value, c.value) || got != c.got || f.Has(path...) != c.has {
			t.Errorf("%s: got %+v, %v, and Has is %v", c.path, value, got, f.Has(path...))
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"key: hunter2\nb: [\n": "line 2: not valid YAML",
		"a: 1\n---\nb: 2\n":    "a second YAML document",
		"a: &a [*a, *a]\n":     "nests or repeats too much",
	} {
		if _, err := edit.Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestSetAloneLeavesThoseThatFollow(t *testing.T) {
	for before, after := range map[string]string{
		"a: {k: &k old}\nb: {k: *k}\nc: 'old' # c\n":  "a: {k: &k new}\nb: {k: old}\nc: 'old' # c\n",
		"a: &a {k: old}\nb: &b {<<: *a}\nc: {<<: *b}": "a: &a {k: new}\nb: &b {<<: *a, k: old}\nc: {<<: *b, k: old}",
		"a: {k: &k old}\nb: [*k]\n":                   "",
	} {
		f := parse(t, before)
		if err := f.SetAlone("new", "a", "k"); (err != nil) != (after == "") || f.String() != cmp.Or(after, before) {
			t.Errorf("%q became %q, %v", before, f, err)
		}
	}
}
