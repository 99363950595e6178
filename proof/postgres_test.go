package proof

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"parley/channels/channeltest"
	"parley/proof/node"
)

// postgres is a server of the test's own, reached only through a socket in its folder.
type postgres struct {
	t        testing.TB
	url      string
	bin, dir string
	owner    *syscall.Credential
	under    []string
	// settings are further options for the next start.
	settings string
	up       bool
}

// newPostgres starts the newest server that is installed, under a command if one is given.
func newPostgres(t testing.TB, under ...string) *postgres {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // the pattern is sound
	if len(found) == 0 {
		channeltest.Missing(t, "needs PostgreSQL's programs in /usr/lib/postgresql")
	}
	dir, err := os.MkdirTemp("", "parley-pg-") //nolint:usetesting // another user must reach it, and a socket's path must be short
	must(t, err)
	p := &postgres{t: t, url: "postgres://postgres@/postgres?host=" + dir, bin: filepath.Dir(slices.Max(found)), dir: dir, under: under}
	t.Cleanup(func() {
		if p.up {
			p.stop("immediate")
		}
		os.RemoveAll(dir)
	})
	if os.Getuid() == 0 {
		account, err := user.Lookup("postgres")
		must(t, err)
		uid, _ := strconv.Atoi(account.Uid) // numbers, on Linux
		gid, _ := strconv.Atoi(account.Gid)
		must(t, os.Chown(dir, uid, gid))
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	p.run(nil, "initdb", "-A", "trust", "-E", "UTF8", "-U", "postgres", "--no-sync")
	p.start()
	return p
}

func (p *postgres) start() {
	p.up = true
	p.run(p.under, "pg_ctl", "-w", "-o", "-k "+p.dir+" -c listen_addresses= -c max_connections=300 "+p.settings, "start")
}

// stop takes pg_ctl's modes: "fast" is orderly, and "immediate" is a crash.
func (p *postgres) stop(mode string) {
	p.up = false
	p.run(nil, "pg_ctl", "-w", "-m", mode, "stop")
}

func (p *postgres) run(under []string, program string, args ...string) {
	path := filepath.Join(p.dir, "log")
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(p.t, err)
	defer log.Close()
	args = slices.Concat(under, []string{filepath.Join(p.bin, program), "-D", "data"}, args)
	cmd := node.Command(p.dir, nil, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Credential: p.owner}
	if err := cmd.Run(); err != nil {
		output, _ := os.ReadFile(path)
		p.t.Fatalf("%s: %v\n%s", program, err, output[max(0, len(output)-4000):])
	}
}

// need skips a test unless a program is installed.
func need(t testing.TB, program string) {
	if _, err := exec.LookPath(program); err != nil {
		channeltest.Missing(t, "needs "+program)
	}
}
