// One goroutine gives the race detector nothing to find, and it would take minutes.
//go:build !race

package verge_test

import (
	"testing"

	"github.com/verge/verge"
)

// These tests time nothing. They count the blocks that a wheel moves, and charge about
// the cost of one that is out of the cache for each to a simulated clock.
const (
	blockCost = 100  // ns
	maxPause  = 4096 // blocks
)

// A follower is a caller that starts each pass at Next, or else as soon as it can. Its
// wheel's values are the deadlines.
type follower struct {
	*testing.T
	w    *verge.Wheel[verge.Time]
	now  verge.Time
	work int

	longest int // the most blocks moved at once
}

// regain charges for the work done since the caller last had control.
func (f *follower) regain() {
	work := verge.Work(f.w) - f.work
	if work > maxPause {
		f.Fatalf("at %d the wheel moved %d blocks at once", f.now, work)
	}
	f.now, f.work, f.longest = f.now+verge.Time(work*blockCost), f.work+work, max(f.longest, work)
}

// fireUntil follows Next until a timer due at or after the given time has fired, or
// the wheel is empty. It returns how late that last timer was.
func (f *follower) fireUntil(last verge.Time) (late verge.Time) {
	for passes := 2*f.w.Len() + 100; f.w.Len() > 0; passes-- {
		next, _ := f.w.Next()
		if f.regain(); passes < 0 {
			f.Fatalf("%d timers are left after too many passes", f.w.Len())
		}
		f.now = max(f.now, next)
		for _, at := range f.w.Expired(next) {
			if f.regain(); at != next {
				f.Fatalf("a timer due at %d fired at %d", at, next)
			}
			if late = f.now - at; at >= last {
				return late
			}
		}
		f.regain()
	}
	return late
}

func follow(t *testing.T, w *verge.Wheel[verge.Time]) *follower {
	return &follower{T: t, w: w, work: verge.Work(w)}
}

// scaled returns n, or a fifth of it in a short run.
func scaled(n int) int {
	if testing.Short() {
		return n / 5
	}
	return n
}

// crowdWheel returns a wheel of n timers, due at random within spread of start.
func crowdWheel(n int, start, spread verge.Time) (*verge.Wheel[verge.Time], []verge.ID) {
	rng, w, ids := seeded(), verge.New[verge.Time](0), make([]verge.ID, n)
	for i := range ids {
		at := start + verge.Time(rng.Int64N(int64(spread)))
		ids[i] = w.Schedule(at, at)
	}
	return w, ids
}

var crowds = map[string]verge.Time{"equal": 1, "within 1 µs": us, "within 1 ms": ms, "within 1 s": sec, "within 1 min": 60 * sec}

func TestFollowingNextNeverPausesLong(t *testing.T) {
	for name, spread := range crowds {
		t.Run(name, func(t *testing.T) {
			for _, start := range []verge.Time{1000, 30 * sec} { // a caller may count ticks in a Time
				w, _ := crowdWheel(scaled(million), start, spread)
				follow(t, w).fireUntil(endOfTime)
			}
		})
	}
}

func TestLoneTimerBeforeACrowdIsOnTime(t *testing.T) {
	const slotStart = verge.Time(7 << 32)
	for _, c := range []struct {
		timers int
		at     verge.Time
	}{
		{million, slotStart}, {million, slotStart + 500*us}, {million, slotStart + 16*ms},
		{4 * million, slotStart + 125*ms},
	} {
		w, _ := crowdWheel(scaled(c.timers), c.at, 1)
		leads := []verge.Time{125 * ms, 40 * ms, 10 * ms, 450 * us, us, 1}
		for _, lead := range leads {
			w.Schedule(c.at-lead, c.at-lead)
		}
		f := follow(t, w)
		for _, lead := range leads {
			if late := f.fireUntil(c.at - lead); late >= ms {
				t.Errorf("a timer %d ns before %d others at %d is %d ns late", lead, c.timers, c.at, late)
			}
		}
	}
}

// The small crowd cascades at the last moment, and the large one must wait for it.
func TestLargeCrowdBehindASmallOneIsOnTime(t *testing.T) {
	const slotStart, slotWidth = verge.Time(7 << 32), 1 << 24
	w, _ := crowdWheel(scaled(million), slotStart+slotWidth+1, 1)
	for range 20_000 {
		w.Schedule(slotStart, slotStart)
	}
	w.Schedule(slotStart+slotWidth, slotStart+slotWidth)
	if late := follow(t, w).fireUntil(slotStart + slotWidth); late >= ms {
		t.Errorf("the first timer in the large crowd's slot is %d ns late", late)
	}
}

func TestLargeWheelGathersLessAtOnce(t *testing.T) {
	w, _ := crowdWheel(2*million, 0, 40*sec) // about 840 timers to a slot
	f := follow(t, w)
	f.fireUntil(100 * ms)
	f.longest = 0
	if f.fireUntil(sec); f.longest > 512 {
		t.Errorf("the wheel moved %d blocks at once", f.longest)
	}
}

func TestTimerBehindACrowdThatHasLeftIsOnTime(t *testing.T) {
	for name, spread := range crowds {
		t.Run(name, func(t *testing.T) {
			// The crowd leaves long before it is due, and when it has cascaded.
			for _, leavesAt := range []verge.Time{0, sec - ms} {
				w, ids := crowdWheel(scaled(million), sec, spread)
				f := follow(t, w)
				w.Schedule(leavesAt, leavesAt)
				f.fireUntil(leavesAt)
				for i, id := range ids {
					if w.Set(id, day, day); i%2 == 0 {
						w.Cancel(id)
					}
				}
				w.Schedule(sec+spread, sec+spread)
				if late := f.fireUntil(sec); late >= ms {
					t.Errorf("it is %d ns late, behind a crowd that left at %d", late, leavesAt)
				}
			}
		})
	}
}

func TestLatePassMakesUpOnlyALittleHousekeeping(t *testing.T) {
	w, _ := crowdWheel(million/4, sec, 1)
	f := follow(t, w)
	wantPass(t, w, sec-20*ms)
	if f.regain(); f.work == 0 {
		t.Fatal("the pass did no housekeeping")
	}
}

func TestJumpingIntoACrowdDoesPause(t *testing.T) {
	w, _ := crowdWheel(million/4, sec, 1)
	for range w.Expired(sec) {
		if w.Len() < million/4-100 {
			break
		}
	}
	if work := verge.Work(w); work <= maxPause {
		t.Fatalf("only %d blocks were counted, so the tests above prove nothing", work)
	}
}
