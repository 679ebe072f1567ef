package wheel

import (
	"runtime"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/bench/peer"
)

// Payloads is the suite that varies the timers' values. A pointer in them brings
// write barriers, and work for the collector.
func Payloads() measure.Suite {
	s := measure.Suite{
		Name:    "Payload",
		Title:   "Values of three types: schedule every timer, cancel half, fire the rest",
		Metrics: []measure.Metric{measure.CPU, measure.Collect},
		Rounds:  2,
		Best:    true,
	}
	for _, n := range []int{1e3, 1e6} {
		s.Cases = append(s.Cases,
			payloadCase("uint64", n, func(key uint64) uint64 { return key }),
			payloadCase("pointer", n, func(key uint64) *uint64 { return &key }),
			payloadCase("func", n, func(key uint64) func() { return func() { key++ } }),
		)
	}
	return s
}

// A lifecycle schedules one timer for each value, and later ends them all.
type lifecycle struct{ fill, empty func() }

func payloadCase[T any](name string, n int, value func(key uint64) T) measure.Case {
	contender := func(im impl, open func([]T, []time.Duration) lifecycle) measure.Contender {
		return measure.Contender{Name: im.name, Alone: true, Start: func() measure.Trial {
			values := make([]T, n)
			for key := range values {
				values[key] = value(uint64(key))
			}
			_, delays := draws(n, uniform(usual))
			life, repeats := open(values, delays), max(1, 2e5/n)
			life.fill()
			return measure.Trial{Probe: func() measure.Figures {
				watch := measure.StartWatch()
				for range repeats {
					life.empty()
					life.fill()
				}
				figures := watch.Per(repeats * n)
				figures[measure.Collect] = measure.CollectMillis()
				return figures
			}}
		}}
	}
	return measure.Case{Work: name, N: n, Contenders: []measure.Contender{
		contender(vergeImpl, vergeLifecycle[T]), contender(heapImpl, heapLifecycle[T]),
	}}
}

func vergeLifecycle[T any](values []T, delays []time.Duration) lifecycle {
	var now verge.Time
	w, ids := verge.New[T](now), make([]verge.ID, len(values))
	fill := func() {
		for i, v := range values {
			ids[i] = w.Schedule(now+verge.Time(delays[i]), v)
		}
	}
	return lifecycle{fill, func() {
		for _, id := range ids[:len(ids)/2] {
			w.Cancel(id)
		}
		for next, ok := w.Next(); ok; next, ok = w.Next() {
			now = next
			for _, v := range w.Expired(now) {
				runtime.KeepAlive(v)
			}
		}
	}}
}

func heapLifecycle[T any](values []T, delays []time.Duration) lifecycle {
	var now int64
	h, ids := peer.NewHeap[T](len(values)), make([]uint32, len(values))
	fill := func() {
		for i, v := range values {
			ids[i] = h.Schedule(now+int64(delays[i]), v)
		}
	}
	return lifecycle{fill, func() {
		for _, id := range ids[:len(ids)/2] {
			h.Cancel(id)
		}
		for next := h.Next(); next != peer.Never; next = h.Next() {
			now = next
			runtime.KeepAlive(h.Pop())
		}
	}}
}
