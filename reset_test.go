package verge_test

import (
	"slices"
	"testing"

	"github.com/verge/verge"
)

// Most resets move nothing but the deadline. No call may show that.

// sizes are numbers of timers on each side of every point at which a wheel changes its
// method: all near, an exact Next, no rings, and no crowd.
var sizes = []int{8, 16, 17, 256, 257, 4096, 16_384, 16_385, 20_000}

// spacedWheel returns a wheel whose timers have the values from 0 up and are due in
// that order, a second apart, from a day on.
func spacedWheel(n int) (*verge.Wheel[int], []verge.ID) {
	w, ids := verge.New[int](0), make([]verge.ID, n)
	for i := range ids {
		ids[i] = w.Schedule(day+verge.Time(i)*sec, i)
	}
	return w, ids
}

func TestPostponedTiesCanBeBroughtForwardOnceCascaded(t *testing.T) {
	const at = verge.Time(1 << 30) // the start of a slot of 17 ms
	for _, n := range sizes {
		w, ids := verge.New[string](0), make([]verge.ID, n)
		w.Schedule(at-ms, "first")
		for i := range ids {
			ids[i] = w.Schedule(at, "tie")
			w.Reset(ids[i], at+8*ms)
		}
		for next, _ := w.Next(); next < at-10*ms; next, _ = w.Next() {
			wantPass(t, w, next)
		}
		for _, id := range ids {
			w.Reset(id, at+4*ms)
		}
		wantPass(t, w, at+4*ms-1, "first")
		wantPass(t, w, at+4*ms, slices.Repeat([]string{"tie"}, n)...)
	}
}

func TestEveryCallSeesAReset(t *testing.T) {
	for _, n := range sizes {
		w, ids := spacedWheel(n)
		wantEarliest(t, w, day)
		w.Reset(ids[n-1], ms)
		wantDeadline(t, w, ids[n-1], ms)
		wantEarliest(t, w, ms)
		wantPass(t, w, sec, n-1)
	}
}

func TestResetInAPassTakesEffectAtOnceAndWaitsForTheNext(t *testing.T) {
	for _, n := range sizes {
		w, ids := spacedWheel(n)
		wantBusyPass(t, w, year, func(verge.ID, int) {
			for _, id := range ids[2:] {
				w.Reset(id, 2*year)
			}
			w.Reset(ids[1], 0)
		}, 0)
		wantPass(t, w, year, 1)
		wantLen(t, w, n-2)
	}
}

func TestLastOfManyResetsWins(t *testing.T) {
	for _, n := range sizes {
		rng := seeded()
		w, ids := spacedWheel(n)
		for range 2000 {
			w.Reset(ids[7], anyDelay(rng, 55))
		}
		w.Reset(ids[7], day+sec/2)
		wantPass(t, w, day+sec, 0, 7, 1)
		wantLen(t, w, n-3)
	}
}

func TestNextAndPeekAgreeAfterManyPostponements(t *testing.T) {
	for _, n := range sizes {
		w, ids := spacedWheel(n)
		for i, id := range ids {
			w.Reset(id, year+verge.Time(n-i)*sec)
		}
		shown := 0
		for next, ok := w.Next(); ok; next, ok = w.Next() {
			id, i, found := w.Peek()
			if again, _ := w.Next(); again != next {
				t.Fatalf("%d timers: Next was %d, and after Peek is %d", n, next, again)
			}
			if found {
				wantDeadline(t, w, id, next)
				wantPass(t, w, next, i)
				shown++
			}
			for range w.Expired(next) {
			}
		}
		if shown < n/2 || n <= 256 && shown < n {
			t.Errorf("Peek showed only %d of %d timers", shown, n)
		}
	}
}
