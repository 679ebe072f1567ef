package verge_test

import (
	"slices"
	"testing"

	"github.com/verge/verge"
)

func TestNextIsFalseOnlyWhenEmpty(t *testing.T) {
	w := verge.New[int](0)
	wantEmpty := func() {
		t.Helper()
		_, hasNext := w.Next()
		if _, hasEarliest := w.Earliest(); hasNext || hasEarliest {
			t.Fatalf("on an empty wheel Next is %t and Earliest %t", hasNext, hasEarliest)
		}
	}
	wantEmpty()
	id := w.Schedule(endOfTime, 0)
	wantEarliest(t, w, endOfTime)
	w.Cancel(id)
	wantEmpty()
	w.Schedule(sec, 1)
	wantBusyPass(t, w, sec, func(verge.ID, int) { wantEmpty() }, 1)
	wantEmpty()
}

func TestNextIsNeverLate(t *testing.T) {
	for _, bits := range []int{10, 24, 36, 60} {
		rng, w := seeded(), verge.New[int](0)
		ids, deadlines := make([]verge.ID, 600), slices.Repeat([]verge.Time{endOfTime}, 600)
		var now verge.Time
		for range 5000 {
			i := rng.IntN(len(ids))
			deadlines[i] = now + 1<<bits/2 + anyDelay(rng, bits)
			ids[i] = w.Set(ids[i], deadlines[i], i)
			wantEarliest(t, w, slices.Min(deadlines))
			if rng.IntN(2000) == 0 || bits < 60 && rng.IntN(4) == 0 {
				now, _ = w.Next()
				for _, i := range w.Expired(now) {
					deadlines[i] = endOfTime
				}
			}
		}
	}
}

func TestEarliestAfterCancellingItAndSchedulingALaterOne(t *testing.T) {
	for bit := range 60 {
		unit := verge.Time(1) << bit
		w := verge.New[int](0)
		first := w.Schedule(unit, 1)
		w.Schedule(2*unit, 2)
		wantEarliest(t, w, unit)
		w.Cancel(first)
		w.Schedule(3*unit, 3)
		wantEarliest(t, w, 2*unit)
	}
}

func TestLoneTimerCostsFewEmptyPasses(t *testing.T) {
	for _, now := range origins {
		rng, w := seeded(), verge.New[int](now)
		for i := range 2000 {
			if i%100 == 0 { // a crowd that has gone must not count
				for range 1000 {
					w.Schedule(now+50*ms, 0)
				}
				w.Clear()
			}
			delay, allowed := anyDelay(rng, 55), 4
			if delay <= 100*ms {
				allowed = 0
			}
			now += delay
			w.Schedule(now, i)
			for next, _ := w.Next(); next != now; next, _ = w.Next() {
				if allowed--; allowed < 0 {
					t.Fatalf("too many empty passes for a delay of %d", delay)
				}
				wantPass(t, w, next)
			}
			wantPass(t, w, now, i)
		}
	}
}

func TestPeekShowsTheFirstTimerAndLeavesIt(t *testing.T) {
	w := verge.New[string](0)
	if id, v, ok := w.Peek(); id != 0 || v != "" || ok {
		t.Fatalf("an empty wheel shows %#x, %q, %t", id, v, ok)
	}
	w.Schedule(2*sec, "later")
	first := w.Schedule(sec, "first")
	w.Schedule(sec, "tie")
	if id, v, ok := w.Peek(); id != first || v != "first" || !ok || w.Len() != 3 {
		t.Fatalf("Peek() = %#x, %q, %t, and leaves %d timers", id, v, ok, w.Len())
	}
}

func TestEarliestFindsTheFirstOfADistantCrowd(t *testing.T) {
	for _, n := range append([]int{12_000, 100_000}, sizes...) {
		for _, gap := range []verge.Time{0, 1, us, ms} {
			w := verge.New[int](0)
			w.Grow(20_000)
			early := make([]verge.ID, 40)
			for i := range early {
				early[i] = w.Schedule(verge.Time(i), -1)
			}
			for i := range n {
				w.Schedule(day+verge.Time(i)*gap, i)
			}
			for _, id := range early {
				w.Cancel(id)
			}
			wantEarliest(t, w, day)
			wantLen(t, w, n)
			wantPass(t, w, year, upTo(n)...)
		}
	}
}
