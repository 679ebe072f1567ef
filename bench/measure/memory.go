package measure

import (
	"runtime"
	"time"
)

// Collect is how long a forced collection takes.
const Collect Metric = "collect-ms"

// LiveBytes returns the size of all that is reachable on the heap.
func LiveBytes() float64 {
	runtime.GC()
	runtime.GC() // for what pools and finalizers held through the first
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// CollectMillis returns the time of the quickest of three forced collections.
func CollectMillis() float64 {
	best := time.Hour
	for range 3 {
		start := time.Now()
		runtime.GC()
		best = min(best, time.Since(start))
	}
	return Micros(best) / 1000
}
