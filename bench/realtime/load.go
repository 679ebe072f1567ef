package realtime

import (
	"maps"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/precise"
)

// Load is the suite that resets each of a million timers once a second, to a
// deadline 10 ms to 60 s away, and times the eight thousand a second that fire.
func Load() measure.Suite {
	const n = 1e6
	return measure.Suite{
		Name:    "Load",
		Title:   "Lateness, and CPU time per reset, under a million resets a second",
		Metrics: []measure.Metric{P50, P99, P999, measure.CPU},
		Rounds:  3,
		Cases: []measure.Case{{Work: "reset", N: n, Contenders: []measure.Contender{
			{Name: loopName, Alone: true, Start: func() measure.Trial {
				l := startLoop()
				trial := loadTrial(n, l.AfterFunc)
				trial.Close = func() { closeAndWait(l) }
				return trial
			}},
			{Name: preciseName, Alone: true, Start: func() measure.Trial { return loadTrial(n, precise.AfterFunc) }},
			{Name: stdName, Alone: true, Start: func() measure.Trial { return loadTrial(n, time.AfterFunc) }},
		}}},
	}
}

type resetter interface {
	Reset(time.Duration) bool
	Stop() bool
}

// A load is open-loop: the i-th reset of a lap is meant for a fixed moment, and
// its deadline counts from that moment, however far behind the caller is.
type load struct {
	timers []resetter     // a call through the interface is small beside the pace
	dues   []atomic.Int64 // each timer's intended deadline, or notDue
	random measure.Random
	late   samples
}

const notDue = 1<<63 - 1

func loadTrial[T resetter](n int, afterFunc func(time.Duration, func()) T) measure.Trial {
	ld := &load{dues: make([]atomic.Int64, n)}
	ld.timers = shuffled(n, func(key int) resetter {
		ld.dues[key].Store(notDue)
		return afterFunc(time.Hour, func() { ld.settle(key, verge.Now()) })
	})
	ld.lap()
	return measure.Trial{Probe: ld.lap, Close: func() {
		for _, t := range ld.timers {
			t.Stop()
		}
	}}
}

// settle takes a sample if the timer is overdue. It is called before a reset as
// well, so that a timer too late to fire before its next reset still counts.
func (ld *load) settle(key int, now verge.Time) {
	if due := ld.dues[key].Load(); due <= int64(now) && ld.dues[key].CompareAndSwap(due, notDue) {
		ld.late.add(now.Sub(verge.Time(due)))
	}
}

// lap resets every timer, over one second.
func (ld *load) lap() measure.Figures {
	ld.late.take()
	gap := time.Second / time.Duration(len(ld.timers))
	watch, meant := measure.StartWatch(), verge.Now()
	for key, t := range ld.timers {
		now := verge.Now()
		if now < meant {
			time.Sleep(time.Millisecond)
			now = verge.Now()
		}
		ld.settle(key, now)
		due := meant.Add(ld.random.Delay(measure.Usual))
		ld.dues[key].Store(int64(due))
		t.Reset(due.Sub(now))
		meant = meant.Add(gap)
	}
	figures := measure.Figures{measure.CPU: watch.Per(len(ld.timers))[measure.CPU]}
	maps.Copy(figures, quantiles(ld.late.take()))
	return figures
}
