package wheel

import (
	"runtime"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

// The metrics of a wheel with nothing in it.
const (
	Empty measure.Metric = "empty-KiB" // when new
	Kept  measure.Metric = "kept-%"    // of its full size, after every timer has fired and Shrink
)

// Memory is the suite that weighs full implementations, and times the collector
// on them. The caller's handles are not counted.
func Memory() measure.Suite {
	s := measure.Suite{
		Name:    "Memory",
		Title:   "Memory with an 8-byte value",
		Metrics: []measure.Metric{measure.Bytes, measure.Collect, Empty, Kept},
		Rounds:  1,
	}
	for _, n := range []int{1e6, 1e7} {
		c := measure.Case{Work: "full", N: n}
		for _, im := range impls {
			if !im.twin {
				probe := func() measure.Figures { return weigh(im, n) }
				c.Contenders = append(c.Contenders, measure.Contender{Name: im.name, Start: measure.Probe(probe), Slow: im.slow && n > 1e6})
			}
		}
		s.Cases = append(s.Cases, c)
	}
	s.Cases = append(s.Cases, measure.Case{Work: "emptied", N: 1e6, Contenders: []measure.Contender{
		{Name: vergeImpl.name, Start: measure.Probe(func() measure.Figures { return weighEmptied(1e6) })},
	}})
	return s
}

func weigh(im impl, n int) measure.Figures {
	before := measure.LiveBytes()
	d := im.open(&world{}, n)
	defer stop(d)
	// A minute is added so that nothing on the real clock fires meanwhile.
	d.start(draws(n, uniform(measure.Spread{Min: idle.Min, Width: usual.Width})))
	return measure.Figures{
		measure.Bytes:   (measure.LiveBytes()-before)/float64(n) - im.handleBytes,
		measure.Collect: measure.CollectMillis(),
	}
}

func weighEmptied(n int) measure.Figures {
	before := measure.LiveBytes()
	w := verge.New[uint64](0)
	defer runtime.KeepAlive(w)
	empty := measure.LiveBytes() - before

	var random measure.Random
	for key := range uint64(n) {
		w.Schedule(verge.Time(random.Delay(usual)), key)
	}
	full := measure.LiveBytes() - before
	for range w.Expired(verge.Time(usual.Min + usual.Width)) {
		continue
	}
	w.Shrink()
	return measure.Figures{Empty: empty / 1024, Kept: 100 * (measure.LiveBytes() - before) / full}
}

// Size is the memory of a whole wheel.
const Size measure.Metric = "KiB"

// Small is the suite that weighs wheels with few timers.
func Small() measure.Suite {
	s := measure.Suite{
		Name:    "Small",
		Title:   "Memory of a small wheel with an 8-byte value",
		Metrics: []measure.Metric{Size},
		Rounds:  1,
	}
	for _, n := range []int{0, 1, 100, 1e3, 1e4, 2e4} {
		probe := func() measure.Figures { return weighSmall(n) }
		s.Cases = append(s.Cases, measure.Case{Work: "wheel", N: n, Contenders: []measure.Contender{{Name: vergeImpl.name, Start: measure.Probe(probe)}}})
	}
	return s
}

func weighSmall(n int) measure.Figures {
	var wheels [64]*verge.Wheel[uint64]
	defer runtime.KeepAlive(&wheels)
	var random measure.Random
	before := measure.LiveBytes()
	for i := range wheels {
		wheels[i] = verge.New[uint64](0)
		for key := range uint64(n) {
			wheels[i].Schedule(verge.Time(random.Delay(usual)), key)
		}
	}
	return measure.Figures{Size: (measure.LiveBytes() - before) / 1024 / float64(len(wheels))}
}
