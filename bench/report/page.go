package report

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/verge/verge/bench/measure"
)

// Machine describes what the figures are measured on.
func Machine() string {
	return fmt.Sprintf("Measured on %s (%d CPUs, %d MiB of L3), %s/%s, %s.\n",
		cpuid.CPU.BrandName, runtime.NumCPU(), max(cpuid.CPU.Cache.L3, 0)>>20, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// A page asks for each of its tables with a pair of comments, between which it goes:
//
//	<!-- bench SUITE CASES METRIC,METRIC CONTENDER,CONTENDER -->
//	<!-- /bench -->
//
// CASES is a regular expression for the names of cases. "<!-- bench machine -->"
// asks for Machine.
var marked = regexp.MustCompile(`(?s)(<!-- bench (.*?) -->).*?(<!-- /bench -->)`)

// A view is the part of a suite that one table shows.
type view struct {
	suite      string
	cases      []measure.Case
	metrics    []measure.Metric
	contenders []string
}

func parseView(request string, suites []measure.Suite) (v view, err error) {
	fields := strings.Fields(request)
	i := slices.IndexFunc(suites, func(s measure.Suite) bool { return len(fields) == 4 && s.Name == fields[0] })
	if i < 0 {
		return v, fmt.Errorf("%q is not a suite, cases, metrics and contenders", request)
	}
	selected, err := regexp.Compile(fields[1])
	if err != nil {
		return v, err
	}
	v = view{suite: fields[0], contenders: strings.Split(fields[3], ",")}
	for metric := range strings.SplitSeq(fields[2], ",") {
		v.metrics = append(v.metrics, measure.Metric(metric))
	}
	v.cases = slices.DeleteFunc(slices.Clone(suites[i].Cases), func(c measure.Case) bool { return !selected.MatchString(c.Name()) })
	if len(v.cases) == 0 {
		return v, fmt.Errorf("no case matches %q", request)
	}
	return v, nil
}

// Fill returns a page with its tables rewritten, and the keys of the cases that they
// show and r lacks.
func (r Results) Fill(page string, suites []measure.Suite) (filled string, missing []string, err error) {
	filled = marked.ReplaceAllStringFunc(page, func(block string) string {
		parts, text := marked.FindStringSubmatch(block), Machine()
		if request := parts[2]; request != "machine" {
			v, parseErr := parseView(request, suites)
			err, text = errors.Join(err, parseErr), r.brief(v)
			for _, c := range v.cases {
				if key := Key(v.suite, c); r[key] == nil {
					missing = append(missing, key)
				}
			}
		}
		return parts[1] + "\n" + text + parts[3]
	})
	return filled, missing, err
}
