package measure

import (
	"runtime"
	"runtime/debug"
	"sync"
	"testing"
	"time"
)

// Benchmark runs the suite under go test.
func (s Suite) Benchmark(b *testing.B) {
	for _, c := range s.Cases {
		for _, contender := range c.Contenders {
			b.Run(c.Name()+"/impl="+contender.Name, func(b *testing.B) { s.benchmark(b, contender) })
		}
	}
}

func (s Suite) benchmark(b *testing.B, contender Contender) {
	trial := start([]Contender{contender})[0]
	defer trial.close()

	var rounds []Figures
	if trial.Step != nil {
		rounds = append(rounds, trial.timeSteps(b.Loop))
	} else {
		for b.Loop() {
			rounds = append(rounds, s.round(trial))
		}
	}
	b.ReportMetric(0, string(Wall)) // hides the time per iteration, which is not an operation
	for metric, value := range s.summarize(rounds) {
		b.ReportMetric(value, string(metric))
	}
}

// Compare measures contenders and returns their figures by name. Those that can
// exist together take turns, round by round, so that a noisy spell falls on all.
func (s Suite) Compare(contenders []Contender) map[string]Figures {
	heats := make([][]Contender, 1)
	for _, c := range contenders {
		if c.Alone {
			heats = append(heats, []Contender{c})
		} else {
			heats[0] = append(heats[0], c)
		}
	}
	results := map[string]Figures{}
	for _, heat := range heats {
		trials, rounds := start(heat), make([][]Figures, len(heat))
		for round := range s.Rounds {
			for i, trial := range trials {
				if round == 0 || !heat[i].Once {
					rounds[i] = append(rounds[i], s.round(trial))
				}
			}
		}
		for i, trial := range trials {
			trial.close()
			results[heat[i].Name] = s.summarize(rounds[i])
		}
	}
	return results
}

func (s Suite) round(trial Trial) Figures {
	if trial.Step == nil {
		runtime.GC() // of the last probe's remains
		return trial.Probe()
	}
	var end time.Time
	return trial.timeSteps(func() bool {
		if end.IsZero() {
			end = time.Now().Add(s.Window)
			return true
		}
		return time.Now().Before(end)
	})
}

// start starts contenders side by side and with no collections, which saves time, and then leaves the
// collector and the scavenger with nothing to do while they are measured.
func start(contenders []Contender) []Trial {
	trials := make([]Trial, len(contenders))
	collecting := debug.SetGCPercent(-1)
	Together(len(trials), func(i int) { trials[i] = contenders[i].Start() })
	debug.SetGCPercent(collecting)
	debug.FreeOSMemory()
	return trials
}

// Together calls f on n new goroutines and waits for them.
func Together(n int, f func(i int)) {
	var done sync.WaitGroup
	for i := range n {
		done.Go(func() { f(i) })
	}
	done.Wait()
}
