package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go collects garbage each time the heap has doubled: all the time for a small heap, and
// late for a large one. Parley lets it reach heapFloor, and past that grow by leastGrowth.
const (
	heapFloor   = 36 << 20
	leastGrowth = 25 // per cent
	// At 100 per cent Go's own floor is this, and it rises in proportion.
	defaultFloor = 4 << 20
)

// paceCollector sets the growth that is allowed, now and after each collection, unless GOGC does.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(sizes)
	live := int(sizes[0].Value.Uint64())
	base := 1 + live + int(sizes[1].Value.Uint64()+sizes[2].Value.Uint64())
	debug.SetGCPercent(min(max(100*(heapFloor-live)/base, leastGrowth), 100*heapFloor/defaultFloor))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}
