package loop

import (
	"runtime"
	"runtime/metrics"

	"github.com/verge/verge"
)

// courtesy decides when the loop lets other goroutines run.
//
// A goroutine that a callback wakes queues on the loop's processor, which the
// loop keeps even while it blocks. If no other processor is free to take it, it
// can wait 10 ms or more. But yielding a locked thread costs two thread switches,
// so the loop first asks the scheduler whether anyone is waiting.
type courtesy struct {
	owed    bool       // a callback has run since the last look
	due     verge.Time // when a loop that never sleeps looks next
	samples []metrics.Sample
}

// yield yields if that is called for, and reports whether it did.
func (c *courtesy) yield(now verge.Time, sleeping bool) bool {
	if !c.owed || !sleeping && now < c.due {
		return false
	}
	c.owed, c.due = false, now.Add(shareTime)
	if !c.othersWait() {
		return false
	}
	runtime.Gosched()

	// A busy loop then takes as long as it gave, or it would starve in its turn.
	back := verge.Now()
	c.due = back.Add(max(back.Sub(now), shareTime))
	return true
}

func (c *courtesy) othersWait() bool {
	if runtime.GOARCH == "wasm" {
		return true // nothing preempts the loop there, so not even timers run unless it yields
	}
	if c.samples == nil {
		c.samples = []metrics.Sample{
			{Name: "/sched/goroutines/runnable:goroutines"},
			{Name: "/sched/goroutines/running:goroutines"},
			{Name: "/sched/goroutines/not-in-go:goroutines"},
			{Name: "/sched/gomaxprocs:threads"},
		}
	}
	metrics.Read(c.samples)
	read := func(i int) uint64 { return c.samples[i].Value.Uint64() }
	waiting, occupied, processors := read(0), read(1)+read(2), read(3)
	return waiting > 0 && occupied >= processors
}
