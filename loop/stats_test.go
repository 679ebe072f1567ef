package loop_test

import (
	"encoding/json"
	"expvar"
	"math"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

func TestStatsCountWhatHappened(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		l.AfterFunc(ms, func() { time.Sleep(3 * ms) })
		l.AfterFunc(2*ms, nop) // is 2 ms late
		l.AfterFunc(time.Hour, nop)
		l.AfterFunc(time.Hour, nop).Stop()
		l.NewTimer(nop)
		do(t, l, func() {
			w := loop.Attach(l, func(verge.ID, int) {})
			w.Schedule(l.Now().Add(10*ms), 0)
			w.Schedule(l.Now().Add(day), 0)
		})
		pass(0)
		wantEqual(t, "Pending at first", l.Stats().Pending, 5)

		pass(20 * ms)
		s := l.Stats()
		wantEqual(t, "Pending", s.Pending, 2)
		wantEqual(t, "Fired", s.Fired, 3)
		wantEqual(t, "Busy", s.Busy, 3*ms)
		wantEqual(t, "QueuedPosts", s.QueuedPosts, 0)
		wantEqual(t, "the count 2 ms late", s.Lateness[11], 1)
		wantEqual(t, "the count on time", s.Lateness[0], s.Lateness.Count()-1)
		if s.Wakeups < 2 || s.Turns < s.Wakeups {
			t.Errorf("%d wake-ups in %d turns", s.Wakeups, s.Turns)
		}

		shut(t, l)
		wantEqual(t, "Fired after Close", l.Stats().Fired, 3)
	})
}

func TestStatsAreReadableWhileTheLoopWorks(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		l.EveryFunc(10*us, nop)
		published := expvar.Func(func() any { return l.Stats() })
		var last loop.Stats
		eventually(t, "the counters have moved", func() bool {
			var s loop.Stats
			must(t, json.Unmarshal([]byte(published.String()), &s))
			if s.Fired < last.Fired || s.Turns < last.Turns || s.Busy < last.Busy {
				t.Errorf("%+v followed %+v", s, last)
			}
			last = s
			return s.Fired >= 5 && s.Lateness.Count() > 0
		})
	})
}

func TestHistogramBuckets(t *testing.T) {
	for d, bucket := range map[time.Duration]int{
		math.MinInt64: 0, 0: 0, us - 1: 0, us: 1, 2*us - 1: 1, 2 * us: 2, 1023 * us: 10, 1024 * us: 11, math.MaxInt64: 31,
	} {
		var got, want loop.Histogram
		got.Add(d)
		want[bucket] = 1
		wantEqual(t, "the histogram of "+d.String(), got, want)
	}
}

func TestHistogramQuantiles(t *testing.T) {
	var h loop.Histogram
	wantEqual(t, "the median of nothing", h.Quantile(0.5), 0)
	for range 99 {
		h.Add(3 * us)
	}
	h.Add(ms)
	wantEqual(t, "Count", h.Count(), 100)
	for q, want := range map[float64]time.Duration{0: 4 * us, 0.5: 4 * us, 0.99: 4 * us, 0.995: 1024 * us, 1: 1024 * us} {
		wantEqual(t, "a quantile", h.Quantile(q), want)
	}
}
