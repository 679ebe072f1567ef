package realtime

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

// The quantiles of lateness.
const (
	P50  measure.Metric = "p50-µs"
	P90  measure.Metric = "p90-µs"
	P99  measure.Metric = "p99-µs"
	P999 measure.Metric = "p99.9-µs"
)

var underAMilli = measure.Spread{Min: 100 * time.Microsecond, Width: 800 * time.Microsecond}

// samples collects how late timers were, from any goroutine.
type samples struct {
	mu   sync.Mutex
	late []time.Duration
}

func (s *samples) add(late time.Duration) {
	if late < 0 {
		panic("a timer fired early by " + (-late).String())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.late = append(s.late, late)
}

// take removes the samples and returns them.
func (s *samples) take() []time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	late := s.late
	s.late = make([]time.Duration, 0, cap(late))
	return late
}

func quantiles(late []time.Duration) measure.Figures {
	slices.Sort(late)
	at := func(perMille int) float64 { return measure.Micros(late[(len(late)-1)*perMille/1000]) }
	return measure.Figures{P50: at(500), P90: at(900), P99: at(990), P999: at(999)}
}

// Lateness is the suite that times timers in an otherwise idle process. N is the
// number of samples.
func Lateness() measure.Suite {
	const n = 1000
	s := measure.Suite{
		Name:    "Lateness",
		Title:   "Lateness of n timers in an idle process; loop-spin has WithSpin(100µs)",
		Metrics: []measure.Metric{P50, P90, P99, measure.CPU},
		Rounds:  3,
	}
	add := func(work string, delays measure.Spread) {
		s.Cases = append(s.Cases, measure.Case{Work: work, N: n, Contenders: contenders(
			func(after afterFunc) measure.Figures { return chains(n, delays, after) },
			onLoop(loopName), onLoop("loop-spin", loop.WithSpin(100*time.Microsecond)), preciseSource, stdSource,
		)})
	}
	add("50us", measure.Spread{Min: 50 * time.Microsecond})
	add("200us", measure.Spread{Min: 200 * time.Microsecond})
	add("1ms", measure.Spread{Min: time.Millisecond})
	add("10ms", measure.Spread{Min: 10 * time.Millisecond})
	add("500ms", measure.Spread{Min: 500 * time.Millisecond})
	add("100-900us", underAMilli)
	return s
}

// chains takes n samples from timers whose callbacks each arm the next. Up to 1 ms
// there is one chain. Longer delays get one for each millisecond, begun at random
// moments, so that the samples take about a second.
func chains(n int, delays measure.Spread, after afterFunc) measure.Figures {
	var (
		s      = samples{late: make([]time.Duration, 0, n)}
		phases measure.Random
		done   sync.WaitGroup
		count  = max(1, int(delays.Min/time.Millisecond))
	)
	done.Add(count)
	watch := measure.StartWatch()
	for chain := range count {
		var (
			random, left = measure.Random(chain), n / count
			due          verge.Time
			fire         func()
		)
		arm := func() {
			delay := random.Delay(delays)
			due = verge.Now().Add(delay)
			after(delay, fire)
		}
		fire = func() {
			s.add(verge.Now().Sub(due))
			if left--; left > 0 {
				arm()
			} else {
				done.Done()
			}
		}
		after(phases.Delay(measure.Spread{Width: delays.Min}), arm)
	}
	done.Wait()
	cost := watch.Per(n)
	figures := quantiles(s.take())
	figures[measure.CPU] = cost[measure.CPU]
	return figures
}

// Repeats is the suite that counts the CPU time of n empty repeats with random
// phases. Package time runs each as a func that resets its own timer.
func Repeats() measure.Suite {
	const period, calls = 10 * time.Millisecond, 50
	s := measure.Suite{
		Name:    "Repeat",
		Title:   "CPU time for each call of n empty 10 ms repeats; loop has WithSlack(5ms)",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  3,
	}
	for _, n := range []int{10, 1e3} {
		count := func(start func(first time.Duration, f func())) measure.Figures {
			var phases measure.Random
			var called atomic.Int64
			for range n {
				start(phases.Delay(measure.Spread{Width: period}), func() { called.Add(1) })
			}
			watch := measure.StartWatch()
			time.Sleep(calls * period)
			return watch.Per(int(called.Load()))
		}
		own := func(opts ...loop.Option) func() measure.Trial {
			return measure.Probe(func() measure.Figures {
				l := startLoop(opts...)
				defer closeAndWait(l)
				return count(func(first time.Duration, f func()) { l.EveryFunc(period, f, loop.FirstAfter(first)) })
			})
		}
		std := measure.Probe(func() measure.Figures {
			var stopped atomic.Bool
			defer stopped.Store(true)
			return count(func(first time.Duration, f func()) {
				var t *time.Timer
				t = time.AfterFunc(time.Hour, func() {
					if f(); !stopped.Load() {
						t.Reset(period)
					}
				})
				t.Reset(first)
			})
		})
		s.Cases = append(s.Cases, measure.Case{Work: "10ms", N: n, Contenders: []measure.Contender{
			{Name: loopName, Start: own(loop.WithSlack(5 * time.Millisecond))},
			{Name: "loop-exact", Start: own()},
			{Name: stdName, Start: std},
		}})
	}
	return s
}
