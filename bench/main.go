// Command bench compares Verge with other timers.
//
//	go -C bench run .                              # every case
//	go -C bench run . -run 'wheel/work=hold/n=1M'  # the cases that match
//	go -C bench run . -docs ../docs                # the cases in the manual, and rewrite its figures
//
// The same cases run under go test -bench, in packages wheel and realtime, whose
// comments give the method.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/bench/realtime"
	"github.com/verge/verge/bench/report"
	"github.com/verge/verge/bench/wheel"
)

var (
	pattern = flag.String("run", "", "measure only the cases whose names match this `regexp`, in any letter case")
	list    = flag.Bool("list", false, "print the cases' names, and measure nothing")
	all     = flag.Bool("all", false, "also measure the peers that are skipped for time")
	docs    = flag.String("docs", "", "measure what performance.md and the plot in this `directory` lack, and rewrite them")
	keep    = flag.String("keep", "", "keep the figures in this JSON `file`; cases not measured now retain theirs")
	only    = flag.String("case", "", "measure the case with this exact `name` in this process, and print JSON")
)

var suites = []measure.Suite{
	wheel.Steady(), wheel.Sparse(), wheel.Hard(), wheel.Pauses(), wheel.Memory(), wheel.Payloads(),
	wheel.Small(), wheel.Operations(),
	realtime.Timers(), realtime.Firing(), realtime.Posts(), realtime.Leases(),
	realtime.Descriptors(), realtime.Lateness(), realtime.Load(),
	realtime.Busy(), realtime.BusyReads(), realtime.Repeats(), realtime.Echo(),
	realtime.Waits(), realtime.BusyWaits(), realtime.Funcs(), realtime.Cancels(), realtime.Tables(),
	realtime.Lives(), realtime.Operations(),
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	if flag.NArg() > 0 {
		return fmt.Errorf("unexpected argument %q; choose cases with -run", flag.Arg(0))
	}
	if *only != "" {
		return asChild(*only)
	}
	results, err := load()
	if err != nil {
		return err
	}
	names, err := selectCases(results)
	if err != nil {
		return err
	}
	if *list {
		fmt.Println(strings.Join(names, "\n"))
		return nil
	}
	fmt.Print(report.Machine(), legend)
	if err := compare(names, results); err != nil {
		return err
	}
	return errors.Join(save(results), publish(results))
}

const legend = `Less is better. In brackets is a figure divided by the first in its line.
cpu-ns/op is the whole process's CPU time. "skipped" needs -all.
`

func allCases() (names []string) {
	for _, s := range suites {
		for _, c := range s.Cases {
			names = append(names, report.Key(s.Name, c))
		}
	}
	return names
}

// selectCases returns the cases that match -run, and those that -docs needs.
func selectCases(results report.Results) (names []string, err error) {
	selected, err := regexp.Compile("(?i)" + *pattern)
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	var missing []string
	if *docs != "" {
		if _, missing, err = fillPage(results); err != nil {
			return nil, err
		}
		missing = append(missing, slices.DeleteFunc(report.Plotted(), func(key string) bool { return results[key] != nil })...)
	}
	names = slices.DeleteFunc(allCases(), func(name string) bool {
		matches := selected.MatchString(name) && (*pattern != "" || *docs == "")
		return !matches && !slices.Contains(missing, name)
	})
	if len(names) == 0 && *docs == "" {
		return nil, fmt.Errorf("no case matches %q; -list shows them", *pattern)
	}
	return names, nil
}

// compare measures the named cases, and prints each suite's table as it ends.
func compare(names []string, results report.Results) error {
	start := time.Now()
	for _, s := range suites {
		for _, c := range s.Cases {
			name := report.Key(s.Name, c)
			if i := slices.Index(names, name); i >= 0 {
				fmt.Fprintf(os.Stderr, "%4.0f s  %3d/%d  %s\n", time.Since(start).Seconds(), i+1, len(names), name)
				figures, err := inChild(name)
				if err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
				results[name] = figures
			}
		}
		if table := results.Table(s); table != "" {
			fmt.Printf("\n## %s\n\n%s\n", s.Name, table)
		}
	}
	return nil
}

func load() (report.Results, error) {
	results := report.Results{}
	data, err := os.ReadFile(*keep)
	if errors.Is(err, fs.ErrNotExist) {
		return results, nil
	}
	if err != nil {
		return nil, err
	}
	return results, json.Unmarshal(data, &results)
}

func save(results report.Results) error {
	if *keep == "" {
		return nil
	}
	data, err := json.Marshal(results)
	if err != nil {
		return err
	}
	return os.WriteFile(*keep, data, 0o644)
}

func pagePath() string { return filepath.Join(*docs, "performance.md") }

func fillPage(results report.Results) (page string, missing []string, err error) {
	data, err := os.ReadFile(pagePath())
	if err != nil {
		return "", nil, err
	}
	return results.Fill(string(data), suites)
}

// publish rewrites the tables of the performance page, and the plot.
func publish(results report.Results) error {
	if *docs == "" {
		return nil
	}
	page, _, err := fillPage(results)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(pagePath(), []byte(page), 0o644), results.Plot(filepath.Join(*docs, "lateness.svg")))
}
