package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// A result has the lateness of each kind of wait in one run, and the requests' times.
type result struct {
	hedges, backOffs, deadlines, ticks, requests samples
	length                                       time.Duration
}

type samples struct {
	mu     sync.Mutex
	values []time.Duration
}

func (s *samples) add(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.values = append(s.values, d)
}

func (s *samples) percentiles() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := len(s.values)
	if n == 0 {
		return "none"
	}
	slices.Sort(s.values)
	return fmt.Sprintf("%d / %d", s.values[n/2].Microseconds(), s.values[n*9/10].Microseconds())
}

func (s *samples) rate(length time.Duration) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Sprintf("%.0f", float64(len(s.values))/length.Seconds())
}

func report(load string, results [2]*result) {
	const format = "%-36s %14s %14s\n"
	row := func(name string, figure func(*result) string) {
		fmt.Printf(format, "  "+name, figure(results[0]), figure(results[1]))
	}
	fmt.Printf(format, load, "time", "precise")
	row("hedge late by, µs p50 / p90", func(r *result) string { return r.hedges.percentiles() })
	row("back-off late by", func(r *result) string { return r.backOffs.percentiles() })
	row("deadline late by", func(r *result) string { return r.deadlines.percentiles() })
	row("tick late by", func(r *result) string { return r.ticks.percentiles() })
	row("request takes", func(r *result) string { return r.requests.percentiles() })
	row("ticks a second, of 5000", func(r *result) string { return r.ticks.rate(r.length) })
	row("requests a second", func(r *result) string { return r.requests.rate(r.length) })
	fmt.Println()
}
