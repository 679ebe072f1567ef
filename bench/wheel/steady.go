package wheel

import (
	"time"

	"github.com/verge/verge/bench/measure"
)

// Steady is the suite of workloads that keep the number of timers constant.
func Steady() measure.Suite {
	return measure.Suite{
		Name:    "Wheel",
		Title:   "The bare wheel and its peers",
		Metrics: []measure.Metric{measure.CPU},
		Cases:   steadyCases([]workload{churn, reset, extend, hold, follow, quic, oldest}, impls, 1e3, 1e5, 1e6, 1e7),
		Rounds:  3,
		Window:  25 * time.Millisecond,
	}
}

// Sparse is the suite in which finding the next timer is most of the work.
func Sparse() measure.Suite {
	return measure.Suite{
		Name:    "Sparse",
		Title:   "A few timers, due within 60 s or 100 ms, following Next",
		Metrics: []measure.Metric{measure.CPU},
		Cases:   steadyCases([]workload{follow, soon}, []impl{vergeImpl, heapImpl}, 1, 8, 64, 1e3),
		Rounds:  9,
		Window:  10 * time.Millisecond,
	}
}

func steadyCases(workloads []workload, impls []impl, sizes ...int) (cases []measure.Case) {
	for _, wl := range workloads {
		for _, n := range sizes {
			c := measure.Case{Work: wl.name, N: n}
			for _, im := range impls {
				if im.exact || !wl.exact {
					c.Contenders = append(c.Contenders, wl.contender(im, n))
				}
			}
			cases = append(cases, c)
		}
	}
	return cases
}
