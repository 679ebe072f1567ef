package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/verge/verge/bench/measure"
)

// Table returns a suite's figures as Markdown that also reads well in a terminal,
// or nothing if none of its cases was run.
func (r Results) Table(s measure.Suite) string {
	var (
		cases      []measure.Case
		contenders []string
	)
	for _, c := range s.Cases {
		if r[Key(s.Name, c)] == nil {
			continue
		}
		cases = append(cases, c)
		for _, contender := range c.Contenders {
			if !slices.Contains(contenders, contender.Name) {
				contenders = append(contenders, contender.Name)
			}
		}
	}
	if cases == nil {
		return ""
	}

	lines := [][]string{append([]string{"work", "n", "unit"}, contenders...)}
	for _, c := range cases {
		figures := r.row(s.Name, c.Work, c.N)
		for _, m := range s.Metrics {
			if math.IsNaN(figures.get(c.Contenders[0].Name, m)) {
				continue
			}
			line := []string{c.Work, measure.Count(c.N), string(m)}
			for _, name := range contenders {
				line = append(line, cell(c, figures, name, m))
			}
			lines = append(lines, line)
		}
	}
	return s.Title + ".\n\n" + markdown(lines)
}

func cell(c measure.Case, figures row, name string, m measure.Metric) string {
	switch value := figures.get(name, m); {
	case name == c.Contenders[0].Name:
		return number(value)
	case !math.IsNaN(value):
		return fmt.Sprintf("%s (%s×)", number(value), number(value/figures.get(c.Contenders[0].Name, m)))
	case slices.ContainsFunc(c.Contenders, func(c measure.Contender) bool { return c.Name == name }):
		return "skipped"
	}
	return "n/a"
}

// brief returns a table with a line for each work. A cell has a figure for each size
// and metric.
func (r Results) brief(v view) string {
	lines := [][]string{append([]string{"work", "n"}, v.contenders...)}
	for _, c := range v.cases {
		line := []string{c.Work, measure.Count(c.N)}
		for _, name := range v.contenders {
			var figures []string
			for _, m := range v.metrics {
				if value := r.row(v.suite, c.Work, c.N).get(name, m); !math.IsNaN(value) {
					figures = append(figures, number(value))
				}
			}
			line = append(line, cmp.Or(strings.Join(figures, " / "), "–"))
		}
		i := slices.IndexFunc(lines, func(line []string) bool { return line[0] == c.Work })
		if i < 0 {
			lines = append(lines, line)
			continue
		}
		for k := 1; k < len(line); k++ {
			lines[i][k] += " · " + line[k]
		}
	}
	return markdown(lines)
}

// number writes about three significant digits, and never an exponent.
func number(v float64) string {
	decimals := 0
	for limit := 99.95; math.Abs(v) < limit && decimals < 2; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(v, 'f', decimals, 64)
}

// markdown lays out a table whose first line is its heading. The first column is
// aligned left, and the rest right.
func markdown(lines [][]string) string {
	widths := make([]int, len(lines[0]))
	for _, line := range lines {
		for i, cell := range line {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), 3)
		}
	}
	rule := []string{strings.Repeat("-", widths[0])}
	for _, width := range widths[1:] {
		rule = append(rule, strings.Repeat("-", width-1)+":")
	}
	widths[0] = -widths[0]

	var b strings.Builder
	for _, line := range slices.Insert(lines, 1, rule) {
		for i, cell := range line {
			fmt.Fprintf(&b, "| %*s ", widths[i], cell)
		}
		b.WriteString("|\n")
	}
	return b.String()
}
