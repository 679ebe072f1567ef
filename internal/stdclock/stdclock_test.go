package stdclock_test

import (
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/stdclock"
)

func TestAPaddedSleepIsNeverEarly(t *testing.T) {
	const d = 2 * time.Millisecond
	for i := range time.Duration(20) {
		for start := verge.Now(); verge.Now().Sub(start) < i*d/8; { // lets a coarse clock fall behind
		}
		start := verge.Now()
		time.Sleep(stdclock.Pad(d))
		if slept := verge.Now().Sub(start); slept < d {
			t.Errorf("a sleep of %v ended after %v", d, slept)
		}
	}
}

func TestPadLeavesTheExtremesAndAFakeClockAlone(t *testing.T) {
	want := func(t *testing.T, d time.Duration) {
		if got := stdclock.Pad(d); got != d {
			t.Errorf("Pad(%v) = %v", d, got)
		}
	}
	for _, d := range []time.Duration{math.MinInt64, -1, 0, math.MaxInt64} {
		want(t, d)
	}
	synctest.Test(t, func(t *testing.T) { want(t, time.Second) })
}
