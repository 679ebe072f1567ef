package realtime

import (
	"context"
	"maps"
	"runtime"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/precise"
)

// A wait is one way for a goroutine to wait for d, in each of the two packages.
type wait struct {
	name         string
	precise, std func(d time.Duration)
}

var (
	sleepWait   = wait{"sleep", precise.Sleep, time.Sleep}
	afterWait   = wait{"after", func(d time.Duration) { <-precise.After(d) }, func(d time.Duration) { <-time.After(d) }}
	contextWait = wait{"context", untilDone(precise.WithTimeout), untilDone(context.WithTimeout)}
	tickerWait  = wait{"ticker", func(d time.Duration) {
		t := precise.NewTicker(d)
		defer t.Stop()
		<-t.C
	}, func(d time.Duration) {
		t := time.NewTicker(d)
		defer t.Stop()
		<-t.C
	}}
)

type withTimeout = func(context.Context, time.Duration) (context.Context, context.CancelFunc)

func untilDone(with withTimeout) func(time.Duration) {
	return func(d time.Duration) {
		ctx, cancel := with(context.Background(), d)
		defer cancel()
		<-ctx.Done()
	}
}

// contenders enters both packages, with an experiment that is one round.
func (w wait) contenders(experiment func(wait func(time.Duration)) measure.Figures) []measure.Contender {
	return []measure.Contender{
		{Name: preciseName, Start: measure.Probe(func() measure.Figures { return experiment(w.precise) })},
		{Name: stdName, Start: measure.Probe(func() measure.Figures { return experiment(w.std) })},
	}
}

// waitUntil returns the lateness of the waits that n goroutines make, one after another.
func waitUntil(end verge.Time, n int, delays measure.Spread, wait func(time.Duration)) []time.Duration {
	var s samples
	measure.Together(n, func(i int) {
		for random, now := measure.Random(i), verge.Now(); now < end; {
			delay := random.Delay(delays)
			due := verge.Now().Add(delay)
			wait(delay)
			now = verge.Now()
			s.add(now.Sub(due))
		}
	})
	return s.take()
}

// Waits is the suite that times waiting goroutines in an otherwise idle process.
func Waits() measure.Suite {
	s := measure.Suite{
		Name:    "Wait",
		Title:   "Lateness of waits of 100 to 900 µs in an idle process, as n waiting goroutines see it",
		Metrics: []measure.Metric{P50, P90, measure.CPU},
		Rounds:  3,
	}
	for _, w := range []wait{sleepWait, afterWait, tickerWait, contextWait} {
		for _, n := range processorCounts() {
			s.Cases = append(s.Cases, measure.Case{Work: w.name, N: n, Contenders: w.contenders(func(wait func(time.Duration)) measure.Figures {
				watch := measure.StartWatch()
				late := waitUntil(verge.Now().Add(time.Second/2), n, underAMilli, wait)
				figures := watch.Per(len(late))
				maps.Copy(figures, quantiles(late))
				return figures
			})})
		}
	}
	return s
}

// BusyWaits is the suite that times waiting goroutines while a load fills the processors.
func BusyWaits() measure.Suite {
	s := measure.Suite{
		Name:    "BusyWait",
		Title:   "Waits of about 1 ms by n goroutines beside a load, and the load's time per unit of work",
		Metrics: []measure.Metric{P50, P99, LoadWall},
		Rounds:  3,
	}
	for _, kind := range loadKinds {
		add := func(w wait, n int) {
			s.Cases = append(s.Cases, measure.Case{Work: kind.name + "-" + w.name, N: n, Contenders: w.contenders(func(wait func(time.Duration)) measure.Figures {
				return beside(kind, func(end verge.Time) []time.Duration { return waitUntil(end, n, aboutAMilli, wait) })
			})})
		}
		add(afterWait, 1)
		add(contextWait, runtime.GOMAXPROCS(0))
	}
	return s
}
