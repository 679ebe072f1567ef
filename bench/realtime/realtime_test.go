package realtime

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

func TestSweepWrapsWithinItsKeys(t *testing.T) {
	var got [][2]int
	s := sweep{lo: 10, hi: 15}
	for _, n := range []int{3, 8} {
		s.take(n, func(lo, hi int) { got = append(got, [2]int{lo, hi}) })
	}
	if want := [][2]int{{10, 13}, {13, 15}, {10, 15}, {10, 11}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Each way of measuring lateness must report exactly what a timer adds.

const added = 7 * time.Microsecond

type lateTimer struct{ *time.Timer }

func (t lateTimer) Reset(d time.Duration) bool { return t.Timer.Reset(d + added) }

func lateAfterFunc(d time.Duration, f func()) lateTimer { return lateTimer{time.AfterFunc(d+added, f)} }

func lateAfter(d time.Duration, f func()) { lateAfterFunc(d, f) }

func checkLateness(t *testing.T, got measure.Figures) {
	t.Helper()
	if want := measure.Micros(added); got[P50] != want || got[P99] != want {
		t.Errorf("got %v, want a lateness of %v", got, added)
	}
}

func TestChainsMeasureLateness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checkLateness(t, chains(100, measure.Spread{Min: 10 * time.Millisecond}, lateAfter))
	})
}

func TestLoadMeasuresLateness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		trial := loadTrial(10_000, lateAfterFunc)
		defer trial.Close()
		checkLateness(t, trial.Probe())
	})
}

func TestChainUntilMeasuresLateness(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		checkLateness(t, quantiles(chainUntil(verge.Now().Add(time.Second), lateAfter)))
	})
}
