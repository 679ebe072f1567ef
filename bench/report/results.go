// Package report turns the comparison's figures into tables and a plot.
package report

import (
	"math"

	"github.com/verge/verge/bench/measure"
)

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
