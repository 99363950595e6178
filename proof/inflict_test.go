package proof

import (
	"fmt"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// replacedAfter is a little over the time in which a frozen node's work must move.
const replacedAfter = 16 * time.Second

// victim picks a node, which gets no more requests.
func (r *trial) victim() int {
	i := r.random.IntN(len(r.running))
	r.front.route(i, "")
	return i
}

func (r *trial) kill() {
	i := r.victim()
	r.running[i].Kill()
	r.startNode(i)
}

// lose leaves a node dead until the others have taken over.
func (r *trial) lose() {
	i := r.victim()
	r.running[i].Kill()
	r.awaitTakeover()
	r.startNode(i)
}

func (r *trial) freezeBriefly() {
	r.freeze(func() { time.Sleep(time.Duration(100+r.random.IntN(700)) * time.Millisecond) })
}

// freezeLong has a node wake up holding work that others have done since.
func (r *trial) freezeLong() {
	r.freeze(func() {
		r.timed(&r.longFreezes, func() {
			replaced := time.After(replacedAfter)
			r.awaitTakeover()
			<-replaced
		})
	})
}

func (r *trial) freeze(meanwhile func()) {
	i := r.victim()
	r.running[i].Freeze()
	meanwhile()
	r.running[i].Signal(syscall.SIGCONT)
	r.front.route(i, r.running[i].URL)
}

// probe has a stranger write on every channel, whatever the load is waiting for.
func (r *trial) probe() (probes []*message) {
	for _, w := range r.open {
		probes = append(probes, r.say(w, r.stranger(), question))
	}
	return probes
}

func (r *trial) awaitTakeover() {
	began := time.Now()
	for _, m := range r.probe() {
		r.await(m, &m.prompted, "taken up by another node")
	}
	r.takeovers = append(r.takeovers, time.Since(began))
}

// outage is called while nothing can be stored. It gives every channel the chance to
// acknowledge something.
func (r *trial) outage() {
	r.timed(&r.outages, func() {
		r.probe()
		time.Sleep(500 * time.Millisecond)
	})
}

func (r *trial) restart(server *postgres, mode string) {
	server.stop(mode)
	r.outage()
	server.start()
}

// refuseWrites has the kernel fail every write of the node to a file. A full disk
// does not go that far, since SQLite can write over the old part of its log.
func (r *trial) refuseWrites() {
	limit := func(bytes string) {
		must(r.t, run("prlimit", "--pid", strconv.Itoa(r.running[0].PID), "--fsize="+bytes+":"))
	}
	limit("0")
	r.outage()
	limit("unlimited")
}

// mountDisk puts a file system of its own at dir, if that is permitted.
func mountDisk(t *testing.T, dir string) bool {
	if err := run("mount", "-t", "tmpfs", "-o", "size=50%", "tmpfs", dir); err != nil {
		t.Logf("the disk will refuse writes, but will not be filled: %v", err)
		return false
	}
	t.Cleanup(func() { must(t, run("umount", "--lazy", dir)) })
	return true
}

// fillDisk shrinks the disk to what it holds, until Parley has run out of room. Every
// other time the node is then killed, which loses whatever it only meant to store.
func (r *trial) fillDisk(dir string) {
	var err error
	r.running[0].Freeze() // or it outgrows the new size first
	shrunk := eventually(func() bool {
		var disk syscall.Statfs_t
		must(r.t, syscall.Statfs(dir, &disk))
		err = run("mount", "-o", fmt.Sprint("remount,nr_blocks=", disk.Blocks-disk.Bfree), dir)
		return err == nil
	})
	r.running[0].Signal(syscall.SIGCONT)
	if !shrunk {
		r.t.Fatal(err)
	}
	refusals := r.front.refusals.Load()
	if !eventually(func() bool { r.probe(); return r.front.refusals.Load() > refusals+10 }) {
		r.t.Error("webhooks were never refused on a full disk")
	}
	crash := r.suffered["disk: full"]%2 == 0
	if crash {
		r.running[r.victim()].Kill()
	}
	must(r.t, run("mount", "-o", "remount,size=50%", dir))
	if crash {
		r.startNode(0)
	}
}

func run(program string, args ...string) error {
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return nil
}
