//go:build unix

package knowledge

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"parley/store"
	"parley/store/storetest"
)

// writer makes up text whose words are spread as in a natural language: the
// commonest are in most passages, and most are rare.
type writer struct {
	random *rand.Rand
	zipf   *rand.Zipf
}

func newWriter(seed uint64) writer {
	random := rand.New(rand.NewPCG(seed, 0))
	return writer{random, rand.NewZipf(random, 1.1, 10, 100_000)}
}

func (w writer) words(n int) string {
	const consonants, vowels = "bcdfghklmprtvz", "aeiou"
	var text []byte
	for range n {
		if w.random.IntN(3) == 0 {
			text = append(text, "the "...)
		}
		for rank := w.zipf.Uint64() + 70; rank > 0; rank /= 70 {
			text = append(text, consonants[rank%14], vowels[rank%70/14])
		}
		text = append(text, "k "...)
	}
	return string(text[:len(text)-1])
}

func (w writer) document(size int) string {
	var text strings.Builder
	for text.Len() < size {
		fmt.Fprintf(&text, "## %s\n\n", w.words(3))
		for range 1 + w.random.IntN(5) {
			fmt.Fprintf(&text, "%s. A %s.\n\n", w.words(10+w.random.IntN(30)), w.words(20))
		}
	}
	return text.String()
}

func library(b *testing.B, count, size int) Options {
	w, contents := newWriter(1), files{}
	for i := range count {
		contents[fmt.Sprint(w.words(2), " ", i, ".md")] = w.document(size)
	}
	return Options{Agent: "support", Paths: []string{folder(b, contents)}}
}

func benchBoth(b *testing.B, bench func(b *testing.B, open func() *store.Store)) {
	b.Run("sqlite", func(b *testing.B) { bench(b, func() *store.Store { return storetest.Open(b, storetest.SQLite(b)) }) })
	b.Run("postgres", func(b *testing.B) { bench(b, func() *store.Store { return storetest.Open(b, storetest.Postgres(b)) }) })
}

// cpuTime is this process's, so it leaves out a PostgreSQL server's.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func reportSpread(b *testing.B, prefix string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, prefix+"median-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, prefix+"p99-ms")
}

// noise is an instant embedder with vectors of a usual size.
type noise struct{}

func (noise) Embed(_ context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = make([]float32, 768)
		for j := range vectors[i] {
			vectors[i][j] = rand.Float32()
		}
	}
	return vectors, nil
}

// BenchmarkSearch searches 1,000 files of 20 KB.
func BenchmarkSearch(b *testing.B) {
	o := library(b, 1000, 20_000)
	benchBoth(b, func(b *testing.B, open func() *store.Store) {
		base := synced(b, open(), o)
		w := newWriter(2) // no question comes twice
		run := func(b *testing.B, base *Base, words int) {
			var times []time.Duration
			cpu := cpuTime(b)
			for b.Loop() {
				query := "What is " + w.words(words) + "?"
				began := time.Now()
				found, err := base.Search(b.Context(), query, 5)
				if times = append(times, time.Since(began)); err != nil || len(found) == 0 {
					b.Fatal(found, err)
				}
			}
			b.ReportMetric((cpuTime(b)-cpu).Seconds()*1000/float64(b.N), "cpu-ms/op")
			reportSpread(b, "", times)
		}
		b.Run("question", func(b *testing.B) { run(b, base, 5) })
		b.Run("100KB", func(b *testing.B) { run(b, base, 14_000) })
		b.Run("embedded", func(b *testing.B) {
			embedded := o
			embedded.Embedder, embedded.EmbeddingModel = noise{}, "noise"
			run(b, synced(b, base.db, embedded), 5)
		})
		b.Run("unchanged-sync", func(b *testing.B) {
			for b.Loop() {
				must(b, base.Sync(b.Context()))
			}
		})
	})
}

// BenchmarkIndex is linear if the time for each MB holds as the input grows. It
// also times small writes, such as a conversation's, made during the indexing.
func BenchmarkIndex(b *testing.B) {
	for _, shape := range []struct{ files, size int }{{100, 20_000}, {1000, 20_000}, {1, 2_000_000}, {1, 20_000_000}} {
		b.Run(fmt.Sprintf("%dx%dKB", shape.files, shape.size/1000), func(b *testing.B) {
			o := library(b, shape.files, shape.size)
			benchBoth(b, func(b *testing.B, open func() *store.Store) {
				var (
					cpu    time.Duration
					writes []time.Duration
				)
				for b.Loop() {
					b.StopTimer()
					db := open()
					ctx, stop := context.WithCancel(b.Context())
					var conversing sync.WaitGroup
					conversing.Go(func() { writes = append(writes, converse(ctx, b, db)...) })
					began := cpuTime(b)
					b.StartTimer()
					synced(b, db, o)
					cpu += cpuTime(b) - began
					stop()
					conversing.Wait()
				}
				megabytes := float64(b.N*shape.files*shape.size) / 1e6
				b.ReportMetric(b.Elapsed().Seconds()*1000/megabytes, "ms/MB")
				b.ReportMetric(cpu.Seconds()*1000/megabytes, "cpu-ms/MB")
				reportSpread(b, "write-", writes)
				b.ReportMetric(slices.Max(writes).Seconds()*1000, "write-max-ms")
			})
		})
	}
}

func converse(ctx context.Context, b *testing.B, db *store.Store) (times []time.Duration) {
	for {
		began := time.Now()
		if err := db.Write(b.Context(), func(tx *store.Tx) error { return tx.SaveSetting("probe", began.String()) }); err != nil {
			b.Error(err)
		}
		times = append(times, time.Since(began))
		select {
		case <-ctx.Done():
			return times
		case <-time.After(10 * time.Millisecond):
		}
	}
}
