package verge_test

import (
	"testing"

	"github.com/verge/verge"
)

// lineUp returns a wheel whose timers have the values 0 to n-1, and fire in that
// order in pairs of ties, all within a second.
func lineUp(n int) (*verge.Wheel[int], []verge.ID) {
	w, ids := verge.New[int](0), make([]verge.ID, n)
	for i := range ids {
		ids[i] = w.Schedule(ms+verge.Time(i/2)*us, i)
	}
	return w, ids
}

func TestTimerIsRemovedJustBeforeItIsYielded(t *testing.T) {
	w, ids := lineUp(3)
	wantBusyPass(t, w, sec, func(id verge.ID, i int) {
		wantStale(t, w, id)
		wantLen(t, w, len(ids)-i-1)
	}, 0, 1, 2)
}

func TestTimerCancelledByItsTieIsNotYielded(t *testing.T) {
	w, ids := lineUp(4)
	wantBusyPass(t, w, sec, func(_ verge.ID, i int) {
		if !w.Cancel(ids[i+1]) {
			t.Errorf("timer %d could not cancel its tie", i)
		}
	}, 0, 2)
}

func TestTimerScheduledInAPassWaitsForTheNext(t *testing.T) {
	w, _ := lineUp(3)
	wantBusyPass(t, w, sec, func(_ verge.ID, i int) { wantDeadline(t, w, w.Schedule(0, 10+i), sec) }, 0, 1, 2)
	wantEarliest(t, w, sec)
	wantPass(t, w, sec, 10, 11, 12)
}

func TestTimerResetInAPassWaitsForTheNext(t *testing.T) {
	for _, now := range []verge.Time{ms, sec} { // at its old deadline, and after
		w, ids := lineUp(2)
		wantBusyPass(t, w, now, func(verge.ID, int) { w.Reset(ids[1], ms) }, 0)
		wantPass(t, w, now, 1)
	}
}

func TestTimerThatRearmsItselfAtOnceFiresOnceAPass(t *testing.T) {
	w, _ := lineUp(1)
	for range 1000 {
		wantBusyPass(t, w, sec, func(id verge.ID, i int) { w.Set(id, sec, i) }, 0)
	}
}

func TestTimerCancelledThenRearmedInItsOwnBody(t *testing.T) {
	w, _ := lineUp(1)
	wantBusyPass(t, w, ms, func(id verge.ID, i int) {
		w.Cancel(id)
		w.Set(id, 6*ms, i)
	}, 0)
	wantPass(t, w, 6*ms-1)
	wantPass(t, w, 6*ms, 0)
}

func TestClearInAPassEndsIt(t *testing.T) {
	w, _ := lineUp(10_000)
	wantBusyPass(t, w, sec, func(verge.ID, int) {
		w.Schedule(0, -1)
		w.Clear()
		w.Shrink()
		w.Schedule(0, -2)
	}, 0)
	wantLen(t, w, 1)
	wantPass(t, w, sec, -2)
}

func TestBreakLeavesTheRestInOrder(t *testing.T) {
	const n = 2000
	w, _ := lineUp(n)
	for want := range n / 2 {
		for _, got := range w.Expired(sec) {
			if got != want {
				t.Fatalf("yielded %d, want %d", got, want)
			}
			w.Schedule(0, n+want)
			break
		}
	}
	wantPass(t, w, 0, upTo(n + n/2)[n/2:]...)
}

func TestPanicLeavesTheRestInOrder(t *testing.T) {
	w, _ := lineUp(4)
	wantPanic(t, "in the body", func() {
		for range w.Expired(sec) {
			w.Schedule(0, 4)
			panic("in the body")
		}
	})
	wantLen(t, w, 4)
	wantPass(t, w, 0, 1, 2, 3, 4)
}

func TestPassInsideAPassPanics(t *testing.T) {
	w, _ := lineUp(2)
	w.Schedule(day, 2)
	wantBusyPass(t, w, sec, func(verge.ID, int) {
		wantPanic(t, "inside a pass", func() { wantPass(t, w, year) })
	}, 0, 1)
	wantPass(t, w, sec) // the refused pass did not move the clock
}
