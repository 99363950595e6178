package node

import (
	"bufio"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"parley/channels/channeltest"
)

const (
	// A process's newest keptLines are remembered, and shownLines follow a failed test.
	keptLines  = 10_000
	shownLines = 50
)

// Process is a run of "parley serve".
type Process struct {
	// URL is where it listens.
	URL string
	PID int

	t    testing.TB
	cmd  *exec.Cmd
	exit error // set once gone is closed
	gone chan struct{}

	mu     sync.Mutex
	log    []string
	logged chan struct{} // closed and replaced at each line

	// killed and awaited say that the test has ended it, or has seen it end.
	killed, awaited bool
}

// Start returns once cmd is serving. It is killed when the test ends, and must not end unnoticed before.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := Spawn(t, cmd)
	p.AwaitServing()
	return p
}

// Spawn is Start without the wait, and leaves URL empty.
func Spawn(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	output, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p := &Process{PID: cmd.Process.Pid, t: t, cmd: cmd, gone: make(chan struct{}), logged: make(chan struct{})}
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			p.add(lines.Text())
		}
		p.exit = cmd.Wait()
		close(p.gone)
	}()
	t.Cleanup(func() {
		if p.Exited() && !p.killed && !p.awaited {
			t.Errorf("process %d ended by itself: %v", p.PID, p.exit)
		}
		_ = cmd.Process.Kill() // it may have ended
		<-p.gone
		if log := p.Log(); t.Failed() && !p.killed {
			t.Logf("the log of process %d:\n%s", p.PID, strings.Join(log[max(0, len(log)-shownLines):], "\n"))
		}
	})
	return p
}

// AwaitServing sets URL once it serves.
func (p *Process) AwaitServing() {
	p.t.Helper()
	_, rest, _ := strings.Cut(p.AwaitLog("msg=serving"), "url=")
	p.URL, _, _ = strings.Cut(rest, " ")
}

func (p *Process) add(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log[max(0, len(p.log)-keptLines):], line)
	close(p.logged)
	p.logged = make(chan struct{})
}

// Log returns the lines that it has printed.
func (p *Process) Log() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.log)
}

// Logged returns the lines of its log that contain text.
func (p *Process) Logged(text string) []string {
	return slices.DeleteFunc(p.Log(), func(line string) bool { return !strings.Contains(line, text) })
}

// AwaitLog returns the first line of its log that contains text.
func (p *Process) AwaitLog(text string) string {
	p.t.Helper()
	return p.AwaitLogged(text, 1)[0]
}

// AwaitLogged is Logged, once there are at least n.
func (p *Process) AwaitLogged(text string, n int) []string {
	p.t.Helper()
	for deadline := time.After(channeltest.Patience); ; {
		p.mu.Lock()
		logged := p.logged
		p.mu.Unlock()
		exited := p.Exited()
		if lines := p.Logged(text); len(lines) >= n {
			return lines
		}
		if exited {
			p.t.Fatalf("process %d exited without logging %q", p.PID, text)
		}
		select {
		case <-logged:
		case <-p.gone:
		case <-deadline:
			p.t.Fatalf("process %d did not log %q", p.PID, text)
		}
	}
}

// Exited reports whether it has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.gone:
		return true
	default:
		return false
	}
}

// Signal fails the test if the process has ended.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("process %d is not running: %v", p.PID, err)
	}
}

// Freeze returns once all its threads have stopped, which may be well after the signal. SIGCONT wakes it.
func (p *Process) Freeze() {
	p.t.Helper()
	p.Signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(p.PID, &status, syscall.WUNTRACED, nil); err != nil || !status.Stopped() {
		p.t.Fatalf("process %d did not stop: %v", p.PID, err)
	}
}

// Kill ends it as a crash does.
func (p *Process) Kill() {
	p.t.Helper()
	p.Signal(syscall.SIGKILL)
	<-p.gone
	p.killed = true
}

// Stop drains it, so that afterwards everything it had to send has been sent.
func (p *Process) Stop() {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	p.AwaitExit()
}

// AwaitExit waits for it to end, which it must do without an error.
func (p *Process) AwaitExit() {
	p.t.Helper()
	p.awaited = true
	if <-p.gone; p.exit != nil {
		p.t.Errorf("process %d ended with: %v", p.PID, p.exit)
	}
}
