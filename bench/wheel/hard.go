package wheel

import (
	"math"
	"time"

	"github.com/verge/verge/bench/measure"
)

const year = 365 * 24 * time.Hour

// A pace is the way a caller moves the clock while it fires every timer. The
// zero pace follows Next.
type pace struct {
	leap   time.Duration // before the first pass
	stride time.Duration // at least this before each pass
	singly bool          // each pass is broken off after one timer
}

// A drainer is a driver that can be emptied.
type drainer interface {
	driver
	// drain fires every timer, and arms none again.
	drain(p pace)
	// watch is drain following Next, and notes each time it has control.
	watch(t *trace)
}

var drainers = []impl{vergeImpl, heapImpl}

// A hardCase is a pattern of deadlines and passes that suits a wheel badly.
type hardCase struct {
	name  string
	delay func(*measure.Random) time.Duration
	pace  pace
}

var (
	crowd = measure.Spread{Min: time.Second, Width: time.Millisecond}

	hardCases = []hardCase{
		{"equal", uniform(measure.Spread{Min: time.Second}), pace{}},
		{"within-1ms", uniform(crowd), pace{}},
		{"within-1ms-one-pass", uniform(crowd), pace{leap: 2 * time.Second}},
		{"within-1ms-singly", uniform(crowd), pace{leap: 2 * time.Second, singly: true}},
		{"1us-to-1y", anyMagnitude, pace{}},
		{"jump-60s", uniform(usual), pace{leap: time.Minute}},
		{"jump-years", uniform(measure.Spread{Width: 100 * year}), pace{stride: year}},
	}
)

func uniform(s measure.Spread) func(*measure.Random) time.Duration {
	return func(r *measure.Random) time.Duration { return r.Delay(s) }
}

// anyMagnitude draws from 1 µs to a year, evenly on a logarithmic scale.
func anyMagnitude(r *measure.Random) time.Duration {
	fraction := r.Delay(measure.Spread{Width: time.Hour}).Hours()
	return time.Duration(float64(time.Microsecond) * math.Pow(float64(year/time.Microsecond), fraction))
}

// draws returns n keys in order, and a delay for each.
func draws(n int, delay func(*measure.Random) time.Duration) ([]uint32, []time.Duration) {
	var random measure.Random
	keys, delays := make([]uint32, n), make([]time.Duration, n)
	for i := range n {
		keys[i], delays[i] = uint32(i), delay(&random)
	}
	return keys, delays
}

// Hard is the suite of hard cases. An operation is one timer's whole life.
func Hard() measure.Suite {
	s := measure.Suite{
		Name:    "Hard",
		Title:   "Hard cases: schedule every timer, then fire them all",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  2,
		Best:    true,
	}
	for _, hard := range hardCases {
		for _, n := range []int{1e5, 1e6} {
			c := measure.Case{Work: hard.name, N: n}
			for _, im := range drainers {
				c.Contenders = append(c.Contenders, hard.contender(im, n))
			}
			s.Cases = append(s.Cases, c)
		}
	}
	return s
}

func (h hardCase) contender(im impl, n int) measure.Contender {
	return measure.Contender{Name: im.name, Start: func() measure.Trial {
		keys, delays := draws(n, h.delay)
		return measure.Trial{Probe: func() measure.Figures {
			// A first filling, all due at once, takes the page faults.
			d := im.open(&world{}, n).(drainer)
			d.start(keys, make([]time.Duration, n))
			d.drain(pace{})

			watch := measure.StartWatch()
			d.start(keys, delays)
			d.drain(h.pace)
			return watch.Per(n)
		}}
	}}
}
