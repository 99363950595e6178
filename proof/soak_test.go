package proof

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const mebibyte = 1 << 20

// gauge is a metric that may rise by a twentieth, and by slack, before it has grown.
type gauge struct {
	name  string
	slack float64
}

// growth compares a run's last quarter with its second, by low samples: the first
// quarter warms up, and high samples show garbage and bursts.
func (g gauge) growth(samples []float64) (early, late float64, grown bool) {
	quarter := len(samples) / 4
	early, late = quantile(samples[quarter:2*quarter], 0.1), quantile(samples[3*quarter:], 0.1)
	return early, late, late > 1.05*early+g.slack
}

func quantile[T cmp.Ordered](values []T, q float64) T {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

func TestSoakKeepsMemoryAndGoroutinesLevel(t *testing.T) {
	if *soakTime == 0 {
		t.Skip("runs on demand, such as with -soak 20m")
	}
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		soak(t, plan{})
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		soak(t, plan{database: newPostgres(t).url, nodes: *nodeCount})
	})
}

func soak(t *testing.T, p plan) {
	// The model is slow enough for typing signals.
	p.ways, p.toolBytes, p.think = everyChannel(), 100, 400*time.Millisecond
	s := newSite(t, p).start()
	gauges := []gauge{
		{"go_goroutines", 20}, {"go_memstats_heap_inuse_bytes", 2 * mebibyte}, {"process_resident_memory_bytes", 4 * mebibyte},
		{"parley_inbox_waiting", 20}, {"parley_outbox_waiting", 20},
	}
	s.scrape(gauges) // so that a missing metric shows at once

	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() {
		// Each seat has a turn every three seconds, and goes to a stranger after five.
		seats, random := make([]int, 3**soakRate), seeded(0)
		steadily(t, *soakRate, *soakTime, func(n int) {
			seat, round := n%len(seats), n/len(seats)
			if round == 0 || (round+seat)%5 == 0 {
				seats[seat] = s.stranger()
			}
			s.say(s.open[seat%len(s.open)], seats[seat], anyText(random))
		})
	})
	samples := make([][]float64, len(gauges))
	steadily(t, 2, *soakTime, func(int) {
		for i, value := range s.scrape(gauges) {
			samples[i] = append(samples[i], value)
		}
	})
	writing.Wait()

	t.Logf("%d messages from %d people in %v, on %d nodes", len(s.since(0)), s.people.Load(), *soakTime, len(s.running))
	for i, g := range gauges {
		early, late, grown := g.growth(samples[i])
		t.Logf("%s: %.0f in the second quarter, %.0f in the last, %.0f at most", g.name, early, late, slices.Max(samples[i]))
		if grown {
			t.Errorf("%s has grown", g.name)
		}
	}
	s.audit()
	s.verify(t)
}

// scrape returns each gauge's highest value among the nodes.
func (s *site) scrape(gauges []gauge) []float64 {
	values := make([]float64, len(gauges))
	for _, p := range s.running {
		page, err := s.request(http.MethodGet, p.URL+"/metrics", "")
		must(s.t, err)
		for i, g := range gauges {
			sum, found := 0.0, false
			for line := range strings.Lines(string(page)) {
				if fields := strings.Fields(line); strings.HasPrefix(line, g.name+" ") || strings.HasPrefix(line, g.name+"{") {
					sum, found = sum+number(s.t, fields[len(fields)-1]), true
				}
			}
			if !found {
				s.t.Fatalf("/metrics lacks %s", g.name)
			}
			values[i] = max(values[i], sum)
		}
	}
	return values
}
