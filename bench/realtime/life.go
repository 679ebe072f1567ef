package realtime

import (
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/precise"
)

// Lives is the suite that counts all the CPU time of a million timers, so that work
// which an implementation puts off until later is paid for.
func Lives() measure.Suite {
	const n = 1e6
	s := measure.Suite{
		Name:    "Life",
		Title:   "CPU time for each of n timers: a random Reset and a final Stop; arming and firing over 700 ms",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  3,
	}
	type source = func(time.Duration, func()) resetter
	add := func(work string, experiment func(source) measure.Figures) {
		contender := func(name string, probe func() measure.Figures) measure.Contender {
			return measure.Contender{Name: name, Start: measure.Probe(probe)}
		}
		s.Cases = append(s.Cases, measure.Case{Work: work, N: n, Contenders: []measure.Contender{
			contender(loopName, func() measure.Figures {
				l := startLoop()
				defer closeAndWait(l)
				return experiment(func(d time.Duration, f func()) resetter { return l.AfterFunc(d, f) })
			}),
			contender(preciseName, func() measure.Figures {
				return experiment(func(d time.Duration, f func()) resetter { return precise.AfterFunc(d, f) })
			}),
			contender(stdName, func() measure.Figures {
				return experiment(func(d time.Duration, f func()) resetter { return time.AfterFunc(d, f) })
			}),
		}})
	}
	add("reset-stop", func(afterFunc source) measure.Figures {
		var r measure.Random
		timers := shuffled(n, func(int) resetter { return afterFunc(r.Delay(distant), nothing) })
		watch := measure.StartWatch()
		for _, t := range timers {
			t.Reset(r.Delay(distant))
		}
		for _, t := range timers {
			t.Stop()
		}
		time.Sleep(20 * time.Millisecond) // the runtime clears stopped timers out of its heaps now
		return watch.Per(n)
	})
	add("arm-fire", func(afterFunc source) measure.Figures {
		watch, c := measure.StartWatch(), newCrowd(n, 700*time.Millisecond)
		for fire, i := c.fire, 0; i < n; i++ {
			afterFunc(c.delay(), fire)
		}
		<-c.done
		return watch.Per(n)
	})
	return s
}
