// Package measure describes benchmarks once, so that the comparison command and
// go test -bench run the same code.
package measure

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// A Suite is a set of cases that report the same metrics, and one section of
// the comparison.
type Suite struct {
	Name    string   // the benchmark's name, less "Benchmark"
	Title   string   // what is measured, for a table's caption
	Metrics []Metric // those that the tables show
	Cases   []Case

	// The comparison gives each contender Rounds rounds, each at least Window
	// long, and reports the median of each metric, or the least if Best is set.
	Rounds int
	Window time.Duration
	Best   bool
}

// A Case is one workload at one size, and one row of a table.
type Case struct {
	Work       string
	N          int
	Contenders []Contender // the first is Verge, which the others are divided by
}

// A Contender is one implementation's entry in a case.
type Contender struct {
	Name  string
	Start func() Trial // brings it to its steady state; not timed

	// Alone marks a contender that works in the background or makes garbage, so
	// that no other may exist while it does.
	Alone bool
	// Slow marks a contender that the comparison skips unless asked, for time.
	Slow bool
	// Once marks a contender whose figure is too steady, or too far behind, to be
	// worth a second round.
	Once bool
}

// Name returns the case's part of a benchmark name, in benchstat's form.
func (c Case) Name() string { return fmt.Sprintf("work=%s/n=%s", c.Work, Count(c.N)) }

// Count writes n briefly, as in 64, 100k or 10M.
func Count(n int) string {
	switch {
	case n >= 1e6 && n%1e6 == 0:
		return strconv.Itoa(n/1e6) + "M"
	case n >= 1e3 && n%1e3 == 0:
		return strconv.Itoa(n/1e3) + "k"
	}
	return strconv.Itoa(n)
}

// summarize reduces rounds to one figure for each metric.
func (s Suite) summarize(rounds []Figures) Figures {
	summary := Figures{}
	for metric := range rounds[0] {
		values := make([]float64, len(rounds))
		for i, round := range rounds {
			values[i] = round[metric]
		}
		slices.Sort(values)
		if s.Best {
			values = values[:1]
		}
		summary[metric] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return summary
}
