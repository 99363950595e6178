// Package proof drives the built binary from outside: under faults, in a soak,
// in overload, and for speed. It needs Linux.
//
//	go test ./proof                    a short run under faults, and overload
//	go test ./proof -v -run Faults -timeout 1h -messages 100000 -kills 200 -seed 7 -nodes 3
//	go test ./proof -v -run Soak -timeout 1h -soak 20m
//	go test ./proof -run - -bench . -timeout 1h -benchtime 3x
package proof

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"

	"parley/channels/channeltest"
	"parley/proof/node"
)

var (
	messageCount = flag.Int("messages", 1500, "messages under faults, on each database")
	killCount    = flag.Int("kills", 6, "kills under faults, on each database; the other faults keep in step")
	seed         = flag.Uint64("seed", 1, "chooses the messages, the faults and their order")
	nodeCount    = flag.Int("nodes", 2, "nodes on PostgreSQL, under faults and in the soak")
	soakTime     = flag.Duration("soak", 0, "how long to soak; 0 skips it")
	soakRate     = flag.Int("rate", 100, "messages a second in the soak, on each database")
	prebuilt     = flag.String("parley", "", "the absolute path of a binary to use in place of a fresh build")

	// extraEnv and binary are set by TestMain.
	extraEnv []string
	binary   func() (string, error)
)

func TestMain(m *testing.M) {
	flag.Func("env", "NAME=value for the binary's environment; may be repeated", func(pair string) error {
		extraEnv = append(extraEnv, pair)
		return nil
	})
	if runtime.GOOS != "linux" {
		fmt.Println("skipped: these tests need Linux")
		return
	}
	dir, err := os.MkdirTemp("", "parley-proof-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = sync.OnceValues(func() (string, error) {
		if *prebuilt != "" {
			return *prebuilt, nil
		}
		return filepath.Join(dir, "parley"), node.Build(dir, "parley/cmd/parley")
	})
	debug.SetGCPercent(400) // the fakes share their cores with Parley
	m.Run()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls for what gives no sign from outside, and reports whether it came.
func eventually(done func() bool) bool {
	deadline := time.Now().Add(channeltest.Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// happens reports whether the event comes in time.
func happens(event <-chan struct{}, within time.Duration) bool {
	select {
	case <-event:
		return true
	case <-time.After(within):
		return false
	}
}
