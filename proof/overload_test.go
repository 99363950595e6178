package proof

import (
	"strings"
	"sync"
	"testing"

	"parley/proof/node"
)

func TestBacklogWaitsOnDisk(t *testing.T) {
	if node.Racing() {
		t.Skip("the race detector's own memory would hide the result")
	}
	const (
		inMemory = 2048 + 8 // turns, by docs/operations.md
		backlog  = 1200
		bytes    = 50_000
	)
	// Frequent collection keeps garbage from passing for backlog.
	s := newSite(t, plan{ways: []string{slackEvents}, channelKeys: "stream: false", modelKeys: "max_concurrent: 8", env: []string{"GOGC=25"}}).start()
	s.model.gate.Lock()
	release := sync.OnceFunc(s.model.gate.Unlock)
	defer release()
	flood := func(messages int, text string) (resident float64) {
		const atOnce = 20
		for range messages / atOnce {
			first := len(s.since(0))
			for range atOnce {
				s.say(s.open[0], s.stranger(), text)
			}
			s.awaitAcknowledgements(s.since(first))
		}
		resident, _ = s.memory()
		return resident
	}

	long := strings.Repeat("x", bytes)
	flood(inMemory, question)
	before := flood(backlog/4, long)
	after := flood(backlog, long)
	added := float64(backlog*bytes) / mebibyte
	t.Logf("%d more messages of %.0f MiB took resident memory from %.0f to %.0f MiB", backlog, added, before, after)
	if after-before > added/3 {
		t.Error("the backlog is held in memory")
	}
	release()
	s.awaitAnswers(s.since(0))
	s.audit()
	s.verify(t)
}
