package loop_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
	"github.com/verge/verge/precise"
)

// BenchmarkPlatform gives the figures in docs/platforms.md: how late a wait of 4 to 5 ms
// ends, by verge.Now. Unlike the bench module, it accepts waits that end early.
func BenchmarkPlatform(b *testing.B) {
	onLoop := func(opts ...loop.Option) func(time.Duration, func()) {
		l, err := loop.Start(opts...)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { l.Close() })
		return func(d time.Duration, f func()) { l.AfterFunc(d, f) }
	}
	for _, c := range []struct {
		name  string
		after func(time.Duration, func())
	}{
		{"time.AfterFunc", func(d time.Duration, f func()) { time.AfterFunc(d, f) }},
		{"loop", onLoop()},
		{"loop-spin-2ms", onLoop(loop.WithSpin(2 * ms))},
		{"precise.AfterFunc", func(d time.Duration, f func()) { precise.AfterFunc(d, f) }},
		{"precise.After", func(d time.Duration, f func()) { <-precise.After(d); f() }},
	} {
		b.Run(c.name, func(b *testing.B) {
			var late []time.Duration
			fired := make(chan verge.Time, 1)
			for b.Loop() {
				for until := verge.Now().Add(rand.N(5 * ms)); verge.Now() < until; { // lets a coarse clock fall behind
				}
				d, armed := 4*ms+rand.N(ms), verge.Now()
				c.after(d, func() { fired <- verge.Now() })
				late = append(late, (<-fired).Sub(armed)-d)
			}
			slices.Sort(late)
			for unit, percent := range map[string]int{"min-µs": 0, "p50-µs": 50, "p90-µs": 90} {
				b.ReportMetric(float64(late[len(late)*percent/100])/float64(us), unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
