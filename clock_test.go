package verge_test

import (
	"math"
	"testing"
	"time"

	"github.com/verge/verge"
)

func TestPassInThePastUsesTheClock(t *testing.T) {
	w := verge.New[string](0)
	wantPass(t, w, day)
	w.Schedule(day, "due")
	w.Schedule(day+1, "not yet")
	wantPass(t, w, day-3600*sec, "due")
	wantEarliest(t, w, day+1)
}

func TestPastDeadlineIsStoredAsTheClock(t *testing.T) {
	w := verge.New[string](sec)
	wantDeadline(t, w, w.Schedule(sec-46*ms, "a"), sec)
	wantDeadline(t, w, w.Schedule(math.MinInt64, "b"), sec)
	wantPass(t, w, sec, "a", "b")

	id := w.Schedule(day, "c")
	wantPass(t, w, 2*sec)
	w.Reset(id, 0)
	wantDeadline(t, w, id, 2*sec)
	wantPass(t, w, 0, "c")
}

func TestMovingTheClockChangesNoDeadline(t *testing.T) {
	w := verge.New[string](0)
	w.Schedule(ms, "first")
	overdue, distant := w.Schedule(sec+1, "overdue"), w.Schedule(year+1, "distant")
	for range w.Expired(day) {
		break
	}
	wantDeadline(t, w, overdue, sec+1)
	wantPass(t, w, year, "overdue")
	wantDeadline(t, w, distant, year+1)
}

func TestOnlyRangingMovesTheClock(t *testing.T) {
	w := verge.New[string](0)
	_ = w.Expired(day)
	wantDeadline(t, w, w.Schedule(sec, "a"), sec)
}

// A wheel that stepped through the time would not finish.
func TestJumpCostsByTimersAndNotByTime(t *testing.T) {
	now := verge.Time(math.MinInt64)
	w := verge.New[int](now)
	for i := range 1<<14 - 1 {
		w.Schedule(now+1<<49, i)
		now += 1 << 50
		wantPass(t, w, now, i)
	}
}

func TestShortTimerFiresAfterYearsOfUptime(t *testing.T) {
	w := verge.New[string](0)
	for now := year; now < 290*year; now += year {
		wantPass(t, w, now)
		w.Schedule(now+ms, "a")
		wantPass(t, w, now+ms-1)
		wantPass(t, w, now+ms, "a")
	}
}

func TestLongestDelayIsStillPendingAfterAYear(t *testing.T) {
	for _, origin := range origins {
		w := verge.New[string](origin)
		at := origin.Add(time.Duration(math.MaxInt64))
		w.Schedule(at, "a")
		wantPass(t, w, origin+year)
		wantEarliest(t, w, at)
	}
}

func TestWheelWorksAtTheEndOfTime(t *testing.T) {
	w := verge.New[int](0)
	wantPass(t, w, endOfTime)
	for i := range 1000 {
		w.Schedule(endOfTime, i)
	}
	wantEarliest(t, w, endOfTime)
	wantBusyPass(t, w, endOfTime, func(_ verge.ID, i int) { w.Schedule(0, i) }, upTo(1000)...)
	wantPass(t, w, endOfTime, upTo(1000)...)
}
