package verge

import (
	"testing"
	"time"

	"github.com/verge/verge/internal/stdclock"
)

func TestNowIsThePerformanceCounter(t *testing.T) {
	counter := func() time.Duration {
		return time.Duration(float64(query(queryCounter)-counterOrigin) / float64(counterFrequency) * 1e9)
	}
	for range 1000 {
		before, now, after := counter(), time.Duration(Now()), counter()
		if now < before-1 || now > after+1 {
			t.Fatalf("Now is %v, want from %v to %v", now, before, after)
		}
	}
}

func TestAtIsTheEndOfATick(t *testing.T) {
	for checked, start := 0, Now(); checked == 0 || Now().Sub(start) < 3*longestTick; {
		before := Now()
		moment, lag := stdclock.Read()
		at, after := At(moment), Now()
		if lag > longestTick { // the clock was held up
			continue
		}
		if checked++; at < before || at > after.Add(longestTick+3*jitter) {
			t.Fatalf("At is %v after the moment, want up to a tick", at.Sub(before))
		}
	}
}
