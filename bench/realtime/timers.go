package realtime

import (
	"time"

	"github.com/verge/verge/bench/measure"
)

// An operation is done to the timers of a pool from lo up to hi, or as many times.
type operation struct {
	name      string
	batch     func(p pool, lo, hi int, r *measure.Random)
	allocates bool
}

var (
	postponed = measure.Spread{Min: 2 * time.Hour}

	reset     = operation{"reset", func(p pool, lo, hi int, r *measure.Random) { p.reset(lo, hi, r, distant) }, false}
	postpone  = operation{"postpone", func(p pool, lo, hi int, r *measure.Random) { p.reset(lo, hi, r, postponed) }, false}
	startStop = operation{"start-stop", func(p pool, lo, hi int, r *measure.Random) { p.startStop(hi-lo, r) }, true}
	replace   = operation{"replace", func(p pool, lo, hi int, r *measure.Random) { p.(funcPool).replace(lo, hi, r) }, true}
	scope     = operation{"scope-of-3", func(p pool, lo, hi int, r *measure.Random) { p.(callbackPool).connections(hi-lo, r) }, true}
)

// A caller is a way of using a pool.
type caller struct {
	suffix     string
	open       func(n int) pool // Verge's pool
	goroutines int
	inCallback bool
}

// Timers is the suite of operations on timers while N are pending. None fires.
func Timers() measure.Suite {
	oneLoop := func(n int) pool { return newTimerPool(1, n) }
	var (
		other    = caller{"", oneLoop, 1, false}
		callback = caller{"-in-callback", oneLoop, 1, true}
		attached = caller{"-attached", func(n int) pool { return newAttachedPool(n) }, 1, true}
		crowd    = caller{"-from-many", oneLoop, many(), false}
		group    = caller{"-on-group", func(n int) pool { return newTimerPool(0, n) }, many(), false}
	)
	s := measure.Suite{
		Name:    "Timer",
		Title:   "Timers on a loop, from one other goroutine unless named otherwise",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  5,
		Window:  15 * time.Millisecond,
	}
	add := func(op operation, n int, callers ...caller) {
		for _, c := range callers {
			s.Cases = append(s.Cases, c.compare(op, n, loopName, c.open))
		}
	}
	add(reset, 2e3, other, callback, attached, crowd, group)
	add(reset, 1e6, other, callback, attached, crowd, group)
	add(postpone, 2e3, other)
	add(postpone, 1e6, other)
	add(startStop, 2e3, other, callback, attached, crowd, group)
	add(startStop, 1e6, other)
	add(scope, 2e3, other, attached)
	return s
}

// compare returns the case of one of Verge's pools beside package time's.
func (c caller) compare(op operation, n int, name string, open func(n int) pool) measure.Case {
	// Rounds that cannot end in step with the collector would pay for each other.
	alone := op.allocates && n >= 1e6
	return measure.Case{Work: op.name + c.suffix, N: n, Contenders: []measure.Contender{
		{Name: name, Alone: alone, Start: func() measure.Trial { return c.trial(op, open(n), n) }},
		{Name: stdName, Alone: alone, Start: func() measure.Trial { return c.trial(op, newStdPool(n), n) }},
	}}
}

func (c caller) trial(op operation, p pool, n int) measure.Trial {
	type worker struct {
		sweep  sweep
		random measure.Random
		_      [64]byte // no two share a cache line
	}
	workers := make([]worker, c.goroutines)
	for i := range workers {
		workers[i].sweep = sweep{lo: i * n / len(workers), hi: (i + 1) * n / len(workers)}
		workers[i].random = measure.Random(i + 1)
	}
	step := func(ops int) int {
		each := ops / len(workers)
		work := func(i int) {
			w := &workers[i]
			w.sweep.take(each, func(lo, hi int) { op.batch(p, lo, hi, &w.random) })
		}
		switch {
		case c.inCallback:
			p.(callbackPool).inCallback(func() { work(0) })
		case len(workers) == 1:
			work(0)
		default:
			measure.Together(len(workers), work)
		}
		return each * len(workers)
	}

	stride := 1 << 16 // enough to hide the cost of reaching the caller
	if op.allocates {
		stride = max(stride, n/2)
	}
	step(max(stride, n))
	return measure.Trial{Step: func() int { return step(stride) }, Close: p.close}
}
