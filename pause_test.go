// One goroutine gives the race detector nothing to find, and it would take minutes.
//go:build !race

package verge_test

import (
	"slices"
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
			followNext(t, w, load.keepsMoving, func() {})
		})
	}
}

// followNext empties a wheel whose values are its deadlines. It calls check after
// each call of Next and each pass.
func followNext(t *testing.T, w *verge.Wheel[verge.Time], keepsMoving bool, check func()) {
	t.Helper()
	entersCrowd, timers := verge.CrowdDetector(w), w.Len()
	for passes, clock := 0, verge.Time(-1); w.Len() > 0; passes++ {
		next, _ := w.Next()
		check()
		switch {
		case entersCrowd(next):
			t.Fatalf("the pass at %d enters a crowd", next)
		case next <= clock && keepsMoving:
			t.Fatalf("the clock is held at %d with %d timers left", clock, w.Len())
		case passes > 2*timers:
			t.Fatalf("%d timers are left after %d passes", w.Len(), passes)
		}
		clock = next
		for _, at := range w.Expired(clock) {
			if at != clock {
				t.Fatalf("a timer due at %d fired at %d", at, clock)
			}
		}
		check()
	}
}

// refileLimit returns a func that fails the test if, since it was last called, the
// wheel has refiled a large part of the given postponed timers. It watches a random
// sample of 500, of which a step of housekeeping meets one or two.
func refileLimit[T any](t *testing.T, w *verge.Wheel[T], ids []verge.ID) func() {
	t.Helper()
	const size, limit = 500, 25
	rng, sample := seeded(), make([]verge.ID, size)
	for i := range sample {
		sample[i] = ids[rng.IntN(len(ids))]
	}
	return func() {
		t.Helper()
		before := len(sample)
		sample = slices.DeleteFunc(sample, func(id verge.ID) bool { return !verge.Postponed(w, id) })
		if refiled := before - len(sample); refiled > limit {
			t.Fatalf("about %d of %d timers were refiled at once", len(ids)/size*refiled, len(ids))
		}
	}
}

// postponedWheel returns a wheel of evenly spaced timers from a second on, each
// since postponed by a day. Its values are its deadlines.
func postponedWheel(timers int, gap verge.Time) (*verge.Wheel[verge.Time], []verge.ID) {
	w, ids := verge.New[verge.Time](0), make([]verge.ID, timers)
	first := w.Schedule(0, 0) // the earliest timer is moved, not postponed
	for i := range ids {
		at := sec + verge.Time(i)*gap
		ids[i] = w.Set(w.Schedule(at, 0), at+day, at+day)
	}
	w.Cancel(first)
	return w, ids
}

func TestFollowingNextRefilesPostponedTimersAFewAtATime(t *testing.T) {
	for _, load := range []struct {
		name   string
		timers int
		gap    verge.Time
	}{
		{"in one second", million, us},
		{"all equal", million, 0},
		{"too sparse to be crowds", 90_000, 650 * us},
	} {
		t.Run(load.name, func(t *testing.T) {
			if testing.Short() {
				load.timers /= 5
			}
			w, ids := postponedWheel(load.timers, load.gap)
			followNext(t, w, false, refileLimit(t, w, ids))
		})
	}
}

func TestLatePassMakesUpOnlyALittleHousekeeping(t *testing.T) {
	w, ids := postponedWheel(million/4, 0)
	check := refileLimit(t, w, ids)
	wantPass(t, w, 900*ms)
	check()
}

func TestCrowdOfTiesIsLoweredOverManyPasses(t *testing.T) {
	const ties, perPass = 100_000, 5000
	w := verge.New[int](0)
	for i := range ties {
		w.Schedule(sec, i)
	}
	passes := 0
	for next, _ := w.Next(); next < sec && passes < ties; next, _ = w.Next() {
		w.Schedule(next, -1) // other timers make the wheel look at the crowd afresh
		wantPass(t, w, next, -1)
		passes++
	}
	if passes < ties/perPass {
		t.Fatalf("%d ties were lowered in only %d passes", ties, passes)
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

// A caller may count ticks in a Time, and then keeps its timers in the lowest ring.
func TestPostponedTimersNearTheClockAreNotRefiledInOnePass(t *testing.T) {
	w := verge.New[int](0)
	w.Schedule(500, 0)
	for i := range 1000 {
		w.Reset(w.Schedule(1000, i), 3600*sec)
	}
	if left := verge.InLowestRing(w); left != 1 {
		t.Fatalf("%d timers are in the lowest ring, where no crowd is cleared ahead of time", left)
	}
}
