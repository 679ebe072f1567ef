// One goroutine gives the race detector nothing to find, and it would take minutes.
//go:build !race

package verge_test

import (
	"testing"

	"github.com/verge/verge"
)

// A pass pauses only if it has to lower a whole crowd at once, and the wheel makes
// a timer late only if Next holds the clock still for housekeeping. So both can be
// ruled out without timing anything.
func TestFollowingNextNeverEntersACrowd(t *testing.T) {
	for _, load := range []struct {
		name          string
		timers        int
		start, spread verge.Time
		keepsMoving   bool
	}{
		{"in one second", 2_000_000, sec, sec, true},
		{"over a minute", 1_000_000, 10 * ms, 60 * sec, true},
		{"within a millisecond", 1_000_000, sec, ms, false},
		{"all equal", 1_000_000, sec, 1, false},
	} {
		t.Run(load.name, func(t *testing.T) {
			if testing.Short() {
				load.timers /= 5
			}
			rng, w := seeded(), verge.New[verge.Time](0)
			for range load.timers {
				at := load.start + verge.Time(rng.Int64N(int64(load.spread)))
				w.Schedule(at, at)
			}

			entersCrowd := verge.CrowdDetector(w)
			for passes, clock := 0, verge.Time(-1); w.Len() > 0; passes++ {
				next, _ := w.Next()
				switch {
				case entersCrowd(next):
					t.Fatalf("the pass at %d enters a crowd", next)
				case next <= clock && load.keepsMoving:
					t.Fatalf("the clock is held at %d with %d timers left", clock, w.Len())
				case passes > 2*load.timers:
					t.Fatalf("%d timers are left after %d passes", w.Len(), passes)
				}
				clock = next
				for _, at := range w.Expired(clock) {
					if at != clock {
						t.Fatalf("a timer due at %d fired at %d", at, clock)
					}
				}
			}
		})
	}
}

func TestJumpingToTheEarliestDeadlineDoesEnterACrowd(t *testing.T) {
	w := verge.New[int](0)
	for i := range 1000 {
		w.Schedule(sec, i)
	}
	if !verge.CrowdDetector(w)(sec) {
		t.Fatal("the detector is blind, so the test above proves nothing")
	}
}
