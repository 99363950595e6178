package edit_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"parley/config"
	"parley/config/edit"
)

func TestSetVariable(t *testing.T) {
	for _, c := range []struct{ before, value, after string }{
		{"", "x", "A=x\n"},
		{"# A=1\nAB=2", "", "# A=1\nAB=2\nA=''\n"},
		{"B=1\n\n export A = old\nC=2", "p$ #\\", "B=1\n\n export A ='p$ #\\'\nC=2"},
		{"A=1\nA=2\n", "it's", "A=1\nA=\"it's\"\n"},
		{"A=1  # why\n", "x", "A=x  # why\n"},
		{"A='a # b'  # why\n", "x y", "A='x y'  # why\n"},
		{"A=1 # the 'key'\n", "x y", "# the 'key'\nA='x y'\n"},
		{"A=1 # why\n", "", "A='' # why\n"},
	} {
		if got, err := edit.SetVariable(c.before, "A", c.value); got != c.after || err != nil {
			t.Errorf("%q: got %q, %v; want %q", c.before, got, err, c.after)
		}
	}
	for _, c := range [][2]string{{"", "x"}, {"A=B", "x"}, {"A", "x\nB=1"}, {"A", "x\r"}, {"A", "\x00"}, {"A", "\xff"}} {
		if got, err := edit.SetVariable("", c[0], c[1]); err == nil {
			t.Errorf("%q was written as %q", c, got)
		}
	}
}

func TestVariablesReadBack(t *testing.T) {
	dir := t.TempDir()
	line := strings.NewReplacer("\n", " #", "\r", "'", "\x00", `"`)
	rapid.Check(t, func(t *rapid.T) {
		value := line.Replace(anyText(t))
		before := pick(t, "EDIT_A=", "export EDIT_A = '", `EDIT_A="x"`, "# ") + line.Replace(anyText(t)) + "\nEDIT_B=kept"
		after, err := edit.SetVariable(before, "EDIT_A", value)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(after), 0o600); err != nil {
			t.Fatal(err)
		}
		env, err := config.ReadEnvironment(dir)
		if err != nil {
			t.Fatal(err)
		}
		a, set := env("EDIT_A")
		if b, _ := env("EDIT_B"); a != value || !set || b != "kept" {
			t.Fatalf("%q reads as %q and %q, want %q", after, a, b, value)
		}
	})
}
