package wait

import (
	"runtime/metrics"
	"sync/atomic"
)

// A load is a glimpse of Go's scheduler. Taking one costs some hundred nanoseconds.
type load struct {
	waiting bool // a goroutine is ready to run
	full    bool // every processor is running a goroutine
	procs   int64
}

// A gauge takes glimpses, for one goroutine at a time.
type gauge [3]metrics.Sample

func (g *gauge) read() load {
	g[0].Name = "/sched/goroutines/runnable:goroutines"
	g[1].Name = "/sched/goroutines/running:goroutines"
	g[2].Name = "/sched/gomaxprocs:threads"
	metrics.Read(g[:])
	procs := g[2].Value.Uint64()
	return load{waiting: g[0].Value.Uint64() > 0, full: g[1].Value.Uint64() >= procs, procs: int64(procs)}
}

// blockers counts the Waiters that keep a processor while they sleep.
var blockers atomic.Int64

// admitBlocker counts the caller among the blockers, if that leaves a processor idle.
func (l load) admitBlocker() bool {
	n := blockers.Load()
	return !l.waiting && !l.full && n+1 < l.procs && blockers.CompareAndSwap(n, n+1)
}
