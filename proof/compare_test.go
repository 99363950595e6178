package proof

import (
	"syscall"
	"testing"
	"time"

	"parley/store/storetest"
)

// figures are one run's results, by unit.
type figures map[string]float64

// subject sets something up, and returns how to measure it once.
type subject func(testing.TB) func() figures

// compare reports the median of each of the subject's figures. If there is a base, it is
// measured in turn with the subject, and each median ratio to it is reported as "x-" and the unit.
func compare(b *testing.B, name string, base, measured subject) {
	b.Run(name, func(b *testing.B) {
		measure, measureBase := measured(b), func() figures { return nil }
		if base != nil {
			measureBase = base(b)
		}
		runs := map[string][]float64{}
		for b.Loop() {
			theirs, ours := measureBase(), measure()
			for unit, value := range ours {
				runs[unit] = append(runs[unit], value)
				if theirs[unit] > 0 && unit != fakesCPU {
					runs["x-"+unit] = append(runs["x-"+unit], value/theirs[unit])
				}
			}
		}
		b.ReportMetric(0, "ns/op") // which hides it
		for unit, values := range runs {
			b.ReportMetric(quantile(values, 0.5), unit)
		}
	})
}

// onBoth runs a benchmark with a maker of empty databases of each kind. PostgreSQL
// runs under the command that the maker is given, as Parley must for SQLite.
func onBoth(b *testing.B, benchmark func(b *testing.B, database maker)) {
	b.Run("sqlite", func(b *testing.B) { benchmark(b, newSQLite) })
	b.Run("postgres", func(b *testing.B) { benchmark(b, newPostgresURL) })
}

type maker func(t testing.TB, under ...string) (location string)

func newSQLite(t testing.TB, _ ...string) string { return storetest.SQLite(t) }

func newPostgresURL(t testing.TB, under ...string) string { return newPostgres(t, under...).url }

// chatting is the subject that times conversations on a plan.
func chatting(p plan) subject {
	return func(t testing.TB) func() figures { return newSite(t, p).timeChats(busyChats, question) }
}

const (
	busyChats = 200
	// fakesCPU shows how much of the machine went to the test itself.
	fakesCPU = "fakes-cpu-ms/turn"
)

// timeChats measures a fresh process: with so many chats at once, and then with one.
func (s *site) timeChats(chats int, text string) func() figures {
	return func() figures {
		defer s.start().stop()
		warmUp := chats
		if s.regulars != nil {
			warmUp *= 10 // which fills the history, whatever was in it
		}
		s.converse(chats, warmUp, 2*time.Second, text)

		began, cpu, fakes := time.Now(), s.cpu(), ownCPU(s.t)
		turns := float64(len(s.converse(chats, max(20*chats, 1000), 2*time.Second, text)))
		f := figures{
			"turns/s":     turns / time.Since(began).Seconds(),
			"cpu-ms/turn": ms(s.cpu()-cpu) / turns,
			fakesCPU:      ms(ownCPU(s.t)-fakes) / turns,
		}
		lone := s.converse(1, 100, time.Second, text)
		f["lone-ms"] = quantile(delays(lone, func(m *message) time.Time { return m.answered.Time }), 0.5)
		return f
	}
}

// delays returns the milliseconds from writing each message until a moment of it.
func delays(messages []*message, until func(*message) time.Time) (all []float64) {
	for _, m := range messages {
		all = append(all, ms(until(m).Sub(m.written.Time)))
	}
	return all
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func ownCPU(t testing.TB) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
