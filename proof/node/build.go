// Package node builds the parley binary and runs it, for tests that see it only
// from outside.
package node

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
)

// Racing reports whether the test has the race detector, which Build then gives
// the programs too.
func Racing() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Build compiles main packages into dir. It is for tests in a top-level folder.
func Build(dir string, packages ...string) error {
	// Looking at the sources tells the test cache that the results depend on them.
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".git") {
			return fs.SkipDir
		}
		_, _ = os.Stat(path)
		return nil
	})
	if err != nil {
		return err
	}
	args := []string{"build", "-o", dir}
	if Racing() {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, packages...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}

// Command runs a program in dir with env, and with none of the test's own
// environment, so none of its keys.
func Command(dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append([]string{"GORACE=halt_on_error=1 atexit_sleep_ms=0"}, env...)
	return cmd
}
