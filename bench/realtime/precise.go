package realtime

import (
	"context"
	"runtime"
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/precise"
)

// precisePool holds precise.Timers.
type precisePool []*precise.Timer

func newPrecisePool(n int) precisePool {
	var r measure.Random
	return shuffled(n, func(int) *precise.Timer { return precise.AfterFunc(r.Delay(distant), nothing) })
}

func (p precisePool) reset(lo, hi int, r *measure.Random, s measure.Spread) {
	for _, t := range p[lo:hi] {
		t.Reset(r.Delay(s))
	}
}

func (precisePool) startStop(n int, r *measure.Random) {
	for range n {
		precise.AfterFunc(r.Delay(distant), nothing).Stop()
	}
}

// A funcPool can also stop each of its timers from lo up to hi, and keep a new one in its place.
type funcPool interface {
	replace(lo, hi int, r *measure.Random)
}

func (p precisePool) replace(lo, hi int, r *measure.Random) {
	for i := lo; i < hi; i++ {
		p[i].Stop()
		p[i] = precise.AfterFunc(r.Delay(distant), nothing)
	}
}

func (p stdPool) replace(lo, hi int, r *measure.Random) {
	for i := lo; i < hi; i++ {
		p[i].Stop()
		p[i] = time.AfterFunc(r.Delay(distant), nothing)
	}
}

func (p precisePool) close() {
	for _, t := range p {
		t.Stop()
	}
}

// Funcs is the suite of operations on timers from precise.AfterFunc while N are pending.
func Funcs() measure.Suite {
	s := measure.Suite{
		Name:    "Func",
		Title:   "Timers from AfterFunc while n are pending, from one goroutine or one for each processor",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  5,
		Window:  15 * time.Millisecond,
	}
	for _, op := range []operation{startStop, replace, postpone, reset} {
		for _, n := range []int{2e3, 1e6} {
			for _, c := range []caller{{goroutines: 1}, {suffix: "-from-many", goroutines: runtime.GOMAXPROCS(0)}} {
				s.Cases = append(s.Cases, c.compare(op, n, preciseName, func(n int) pool { return newPrecisePool(n) }))
			}
		}
	}
	return s
}

// A shortLife makes something with a timer in it and ends it at once, n times, in each
// of the two packages.
type shortLife struct {
	name         string
	precise, std func(n int, d time.Duration)
}

var shortLives = []shortLife{
	{"context", cancelAtOnce(precise.WithTimeout), cancelAtOnce(context.WithTimeout)},
	{"timer", func(n int, d time.Duration) {
		for range n {
			precise.NewTimer(d).Stop()
		}
	}, func(n int, d time.Duration) {
		for range n {
			time.NewTimer(d).Stop()
		}
	}},
	{"ticker", func(n int, d time.Duration) {
		for range n {
			precise.NewTicker(d).Stop()
		}
	}, func(n int, d time.Duration) {
		for range n {
			time.NewTicker(d).Stop()
		}
	}},
	{"timer-reset", func(n int, d time.Duration) {
		t := precise.NewTimer(d)
		for range n {
			t.Reset(d)
		}
		t.Stop()
	}, func(n int, d time.Duration) {
		t := time.NewTimer(d)
		for range n {
			t.Reset(d)
		}
		t.Stop()
	}},
}

func cancelAtOnce(with withTimeout) func(int, time.Duration) {
	return func(n int, d time.Duration) {
		for range n {
			_, cancel := with(context.Background(), d)
			cancel()
		}
	}
}

// Cancels is the suite of contexts and channel timers that end before their deadlines.
func Cancels() measure.Suite {
	s := measure.Suite{
		Name:    "Cancel",
		Title:   "Contexts and channel timers that are made and then cancelled or stopped, by n goroutines",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  7,
		Window:  20 * time.Millisecond,
	}
	for _, life := range shortLives {
		for _, d := range []time.Duration{100 * time.Millisecond, 10 * time.Second} {
			for _, n := range processorCounts() {
				contender := func(name string, live func(int, time.Duration)) measure.Contender {
					const stride = 1 << 14
					return measure.Contender{Name: name, Start: func() measure.Trial {
						return measure.Trial{Step: func() int {
							measure.Together(n, func(int) { live(stride, d) })
							return n * stride
						}}
					}}
				}
				s.Cases = append(s.Cases, measure.Case{Work: life.name + "-" + d.String(), N: n, Contenders: []measure.Contender{
					contender(preciseName, life.precise), contender(stdName, life.std),
				}})
			}
		}
	}
	return s
}
