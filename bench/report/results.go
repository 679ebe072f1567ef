// Package report turns the comparison's figures into tables and plots.
package report

import (
	"math"

	"github.com/verge/verge/bench/measure"
)

// verge is the name of the contender that the others are compared with.
const verge = "verge"

// Results hold figures by Key, and then by contender.
type Results map[string]map[string]measure.Figures

// Key returns the full name of a case, as go test prints it.
func Key(suite string, c measure.Case) string { return suite + "/" + c.Name() }

// A row is the figures of one case, by contender.
type row map[string]measure.Figures

func (r Results) row(suite, work string, n int) row {
	return r[Key(suite, measure.Case{Work: work, N: n})]
}

// get returns NaN for a figure that was not measured, and so does whatever is
// computed from it.
func (r row) get(contender string, m measure.Metric) float64 {
	if value, ok := r[contender][m]; ok {
		return value
	}
	return math.NaN()
}

// lead returns a peer's figure divided by Verge's.
func (r row) lead(peer string, m measure.Metric) float64 { return r.get(peer, m) / r.get(verge, m) }

// leadOverAll returns the lead over the best peer.
func (r row) leadOverAll(m measure.Metric) float64 {
	if len(r) < 2 {
		return math.NaN()
	}
	least := math.Inf(1)
	for peer := range r {
		if peer != verge {
			least = min(least, r.lead(peer, m))
		}
	}
	return least
}

// coreWorkloads are those that the headline figures average.
var coreWorkloads = []string{"churn", "reset", "extend", "hold"}

// sizes are the numbers of timers that they are run with.
var sizes = []int{1e3, 1e5, 1e6, 1e7}

// coreMean returns the geometric mean of a figure over the core workloads.
func (r Results) coreMean(n int, figure func(row) float64) float64 {
	product := 1.0
	for _, work := range coreWorkloads {
		product *= figure(r.row("Wheel", work, n))
	}
	return math.Pow(product, 1/float64(len(coreWorkloads)))
}
