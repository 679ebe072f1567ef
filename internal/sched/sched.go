// Package sched samples the state of Go's scheduler.
package sched

import "runtime/metrics"

// A Load is one sample. Taking it costs some hundred nanoseconds.
type Load struct {
	Runnable int64 // goroutines that are waiting for a processor
	Running  int64 // goroutines that have one, the caller included
	Procs    int64 // GOMAXPROCS
}

// A Gauge takes samples, for one goroutine at a time. The zero Gauge is ready.
type Gauge [3]metrics.Sample

// Read takes a sample.
func (g *Gauge) Read() Load {
	g[0].Name = "/sched/goroutines/runnable:goroutines"
	g[1].Name = "/sched/goroutines/running:goroutines"
	g[2].Name = "/sched/gomaxprocs:threads"
	metrics.Read(g[:])
	return Load{int64(g[0].Value.Uint64()), int64(g[1].Value.Uint64()), int64(g[2].Value.Uint64())}
}

// Waiting reports whether a goroutine is waiting for a processor.
func (l Load) Waiting() bool { return l.Runnable > 0 }

// Full reports whether every processor is running a goroutine.
func (l Load) Full() bool { return l.Running >= l.Procs }
