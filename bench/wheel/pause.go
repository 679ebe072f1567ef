package wheel

import (
	"runtime"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

// Late is the most that the implementation's own work delayed any timer.
const Late measure.Metric = "late-µs"

// Pauses is the suite that times every stretch in which a caller following Next
// is without control.
//
// On a shared machine the longest stretch of any one run is the hypervisor's.
// But the same calls give the same work, so the run is repeated and each stretch
// counts at its shortest: a stall would have to strike the same one of millions
// every time. Lateness comes from replaying those stretches against the deadlines.
func Pauses() measure.Suite {
	s := measure.Suite{
		Name:    "Pause",
		Title:   "A caller following Next until every timer has fired",
		Metrics: []measure.Metric{measure.Pause, Late},
		Rounds:  1,
	}
	add := func(work string, n int, spread measure.Spread) {
		c := measure.Case{Work: work, N: n}
		for _, im := range drainers {
			probe := func() measure.Figures { return pauses(im, n, spread) }
			slow := n > 1e6 && im.name != vergeImpl.name
			c.Contenders = append(c.Contenders, measure.Contender{Name: im.name, Start: measure.Probe(probe), Slow: slow})
		}
		s.Cases = append(s.Cases, c)
	}
	add("spread", 1e6, usual)
	add("spread", 3e6, usual)
	add("spread", 1e7, usual)
	add("packed-in-1s", 2e6, measure.Spread{Min: time.Second, Width: time.Second})
	add("packed-in-50s", 2e6, measure.Spread{Min: 50 * time.Second, Width: time.Second})
	return s
}

func pauses(im impl, n int, spread measure.Spread) measure.Figures {
	keys, delays := draws(n, uniform(spread))
	t := trace{stretches: make([]stretch, 0, 3*n)}
	for range 2 {
		d := im.open(&world{}, n).(drainer)
		d.start(keys, delays)
		runtime.GC()
		t.rewind()
		d.watch(&t)
	}
	pause, late := t.worst(tracingCost())
	return measure.Figures{measure.Pause: measure.Micros(pause), Late: measure.Micros(late)}
}

// tracingCost returns the least that a stretch with no work in it measures.
func tracingCost() time.Duration {
	const samples = 1000
	least := time.Hour
	t := trace{stretches: make([]stretch, samples)}
	for range 20 {
		t.rewind()
		start := t.last
		for range samples {
			t.regain(0, false)
		}
		least = min(least, t.last.Sub(start)/samples)
	}
	return least
}

// A trace holds the stretches of a run, each at the shortest it has been seen.
type trace struct {
	stretches []stretch
	seen      int        // in this run
	last      verge.Time // on the real clock: when the caller last had control
}

type stretch struct {
	pass  verge.Time // the time given to the pass that it belongs to
	nanos uint32
	fired bool // it ended with a timer, which was due at pass
}

func (t *trace) rewind() { t.seen, t.last = 0, verge.Now() }

// regain ends a stretch.
func (t *trace) regain(pass verge.Time, fired bool) {
	now := verge.Now()
	nanos := uint32(min(now.Sub(t.last), 4*time.Second))
	if t.seen == len(t.stretches) {
		t.stretches = append(t.stretches, stretch{pass, nanos, fired})
	}
	s := &t.stretches[t.seen]
	s.nanos = min(s.nanos, nanos)
	t.seen, t.last = t.seen+1, now
}

// worst returns the longest stretch, and the greatest lateness of a timer for a
// caller who starts each pass when it is due, or else as soon as it can. It
// takes overhead off every stretch.
func (t *trace) worst(overhead time.Duration) (pause, late time.Duration) {
	var clock verge.Time
	for _, s := range t.stretches {
		work := max(time.Duration(s.nanos)-overhead, 0)
		pause, clock = max(pause, work), max(clock, s.pass).Add(work)
		if s.fired {
			late = max(late, clock.Sub(s.pass))
		}
	}
	return pause, late
}
