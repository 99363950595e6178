//go:build unix

package edit_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"parley/config/edit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectAlone checks a file, and that nothing was left beside it.
func expectAlone(t *testing.T, path, text string, mode fs.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Lstat(path)
	must(t, err)
	files, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(data) != text || info.Mode() != mode || len(files) != 1 {
		t.Errorf("got %q with mode %v among %v; want %q with mode %v", data, info.Mode(), files, text, mode)
	}
}

func TestReplaceKeepsHowAFileIsSaved(t *testing.T) {
	for before, after := range map[string]string{"": "a\nb\n", "x\n": "a\nb\n", "x\r\n": "a\r\nb\r\n", "\ufeffx\r\ny": "\ufeffa\r\nb\r\n"} {
		path := filepath.Join(t.TempDir(), "parley.yaml")
		must(t, os.WriteFile(path, []byte(before), 0o600))
		must(t, os.Chmod(path, 0o664))
		must(t, edit.Writable(path))
		must(t, edit.Replace(path, "a\nb\n", 0o600))
		expectAlone(t, path, after, 0o664)
	}
}

func TestReplaceCreatesAndFollowsLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("real", 0o700))
	must(t, os.Symlink("real/.env", ".env"))
	for _, text := range []string{"A=1\n", "A=2\n"} {
		must(t, edit.Writable(".env"))
		must(t, edit.Replace(".env", text, 0o640))
		expectAlone(t, "real/.env", text, 0o640)
	}
}

func TestReplaceKeepsTheOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), ".env")
	must(t, os.WriteFile(path, nil, 0o600))
	if os.Chown(path, 1234, 5678) != nil {
		t.Skip("needs root")
	}
	must(t, edit.Replace(path, "A=1\n", 0o600))
	info, err := os.Stat(path)
	must(t, err)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}

func TestNotWritable(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("fixed", nil, 0o444))
	must(t, os.Mkdir("folder", 0o555))
	must(t, os.Symlink("loop", "loop"))
	reasons := map[string]string{"fixed": "is read-only", "folder": "not a regular file", "missing/file": "no such file", "loop": "too many levels"}
	if os.Geteuid() != 0 {
		reasons["folder/file"] = "cannot be written to"
	}
	for path, want := range reasons {
		if err := edit.Writable(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}
