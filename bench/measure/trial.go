package measure

import "time"

// A Metric is a quantity of which less is better, named by its unit as go test
// prints it.
type Metric string

// The metrics that several suites share.
const (
	Wall  Metric = "ns/op"
	CPU   Metric = "cpu-ns/op" // of the whole process: the collector and every helper thread count
	Bytes Metric = "B/timer"
	Pause Metric = "pause-µs"
)

// Figures are the results of one round.
type Figures map[Metric]float64

// A Trial is a contender that is ready to be measured. It has either a Step or
// a Probe.
type Trial struct {
	// Step does some tens of microseconds of work or more, and returns how many
	// operations that was. A round times as many steps as fit in its window.
	Step func() (ops int)
	// Probe runs an experiment that takes its own readings. That is one round.
	Probe func() Figures
	// Close, if set, releases what the collector would not.
	Close func()
}

// Probe is the Start function of a contender that keeps nothing between rounds.
func Probe(probe func() Figures) func() Trial {
	return func() Trial { return Trial{Probe: probe} }
}

// timeSteps takes steps for as long as more says.
func (t Trial) timeSteps(more func() bool) Figures {
	ops, watch := 0, StartWatch()
	for more() {
		ops += t.Step()
	}
	return watch.Per(ops)
}

func (t Trial) close() {
	if t.Close != nil {
		t.Close()
	}
}

// A Watch measures elapsed time and the process's CPU time.
type Watch struct {
	wall time.Time
	cpu  time.Duration
}

// StartWatch starts a watch.
func StartWatch() Watch { return Watch{cpu: cpuTime(), wall: time.Now()} }

// Per returns the times since the start, divided among ops operations.
func (w Watch) Per(ops int) Figures {
	wall, cpu := time.Since(w.wall), cpuTime()-w.cpu
	return Figures{Wall: float64(wall) / float64(ops), CPU: float64(cpu) / float64(ops)}
}

// Micros returns d in microseconds.
func Micros(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Check panics on an error: a benchmark has no figure to give after one.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Must returns v, after Check.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}
