package verge_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/verge/verge"
)

// wantEachOnTime schedules the distinct deadlines in a random order. None may fire
// a nanosecond before its time, and each must fire at it.
func wantEachOnTime(t *testing.T, origin verge.Time, deadlines []verge.Time) {
	t.Helper()
	slices.Sort(deadlines)
	deadlines = slices.Compact(deadlines)
	w := verge.New[verge.Time](origin)
	for _, i := range seeded().Perm(len(deadlines)) {
		w.Schedule(deadlines[i], deadlines[i])
	}
	for _, at := range deadlines {
		wantPass(t, w, at-1)
		wantEarliest(t, w, at)
		wantPass(t, w, at, at)
	}
	wantLen(t, w, 0)
}

func TestPassYieldsPreciselyWhatIsDueInOrder(t *testing.T) {
	for _, origin := range origins {
		rng, w := seeded(), verge.New[int](origin)
		deadlines := make([]verge.Time, 20_000)
		for i := range deadlines {
			deadlines[i] = origin + anyDelay(rng, 62)
			w.Schedule(deadlines[i], i)
		}
		rest := upTo(len(deadlines))
		slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(deadlines[a], deadlines[b]) })
		for bit := range 63 {
			now, due := origin+1<<bit, 0
			for due < len(rest) && deadlines[rest[due]] <= now {
				due++
			}
			wantPass(t, w, now, rest[:due]...)
			rest = rest[due:]
		}
		wantLen(t, w, 0)
	}
}

func TestDeadlinesAroundEveryBoundaryAreOnTime(t *testing.T) {
	for _, origin := range origins {
		var deadlines []verge.Time
		for bit := 1; bit < 58; bit++ {
			for multiple := verge.Time(1); multiple <= 17; multiple++ {
				distant := origin + multiple<<bit
				aligned := distant &^ (1<<bit - 1)
				deadlines = append(deadlines, distant-1, distant, distant+1, aligned-1, aligned, aligned+1)
			}
		}
		wantEachOnTime(t, origin, slices.DeleteFunc(deadlines, func(at verge.Time) bool { return at <= origin }))
	}
}

func TestEightDayTimerAmongLongOnesIsNotEarly(t *testing.T) {
	deadlines := []verge.Time{8 * day}
	for i := range verge.Time(200) {
		deadlines = append(deadlines, day+i*day/7)
	}
	wantEachOnTime(t, 0, deadlines)
}

func TestWholeRangeOfTimeIsUsable(t *testing.T) {
	wantEachOnTime(t, math.MinInt64, []verge.Time{math.MinInt64 + 1, -1, 0, 1, endOfTime - 1, endOfTime})
}

func TestDelayIsNotRoundedToATick(t *testing.T) {
	w := verge.New[string](0)
	wantPass(t, w, 900*us)
	w.Schedule(900*us+ms, "a")
	wantPass(t, w, 1900*us-1)
	wantPass(t, w, 1900*us, "a")
}

func TestTiesFromDifferentDistancesFireInTheOrderScheduled(t *testing.T) {
	const ties, at = 1000, verge.Time(1 << 61)
	for _, perDistance := range []int{1, 40, 300} {
		w := verge.New[int](0)
		for i := range ties {
			if i%perDistance == 0 {
				wantPass(t, w, at-at>>(i*61/ties))
			}
			w.Schedule(at, i)
		}
		wantPass(t, w, at-1)
		wantPass(t, w, at, upTo(ties)...)
	}
}

func TestTiesKeepTheirOrderWhileACrowdCascades(t *testing.T) {
	const at = 10 * sec
	w := verge.New[int](0)
	for i := range 40_000 {
		w.Schedule(at, i)
	}
	for next, _ := w.Next(); next < at && w.Len() < 50_000; next, _ = w.Next() {
		wantPass(t, w, next)
		w.Schedule(at, w.Len())
	}
	wantPass(t, w, at, upTo(w.Len())...)
}

func TestSameCallsGiveSameResults(t *testing.T) {
	history := func() (results []uint64) {
		rng, w := seeded(), verge.New[int](0)
		ids := make([]verge.ID, 5000)
		for now := range verge.Time(20_000) {
			i := rng.IntN(len(ids))
			ids[i] = w.Set(ids[i], (now+anyDelay(rng, 14))&^63, i)
			for id := range w.Expired(now) {
				results = append(results, uint64(id))
			}
			next, _ := w.Next()
			results = append(results, uint64(next))
		}
		return results
	}
	if first, second := history(), history(); !slices.Equal(first, second) {
		t.Fatal("two wheels answered the same calls differently")
	}
}
