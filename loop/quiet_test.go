package loop_test

import (
	"testing"
	"time"

	"github.com/verge/verge/loop"
)

func TestALoopWithNothingDueSleeps(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		wantAsleep(t, l)
		l.AfterFunc(100*year, nop)
		wantAsleep(t, l)
	})
}

func TestThereAreNoPeriodicWakeUps(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		pass(day)
		wantEqual(t, "Wakeups of an empty loop", l.Stats().Wakeups, 0)

		l.AfterFunc(time.Hour, nop)
		pass(day)
		// One to learn of the timer, four for housekeeping, and one to fire it.
		if s := l.Stats(); s.Fired != 1 || s.Wakeups > 6 {
			t.Errorf("%d wake-ups to fire %d timer", s.Wakeups, s.Fired)
		}
	})
}

func TestARepeatCostsOneWaitPerCall(t *testing.T) {
	t.Run("exactly", func(t *testing.T) {
		onFakeClock(t, func(t *testing.T, l *loop.Loop) {
			l.EveryFunc(ms, nop)
			pass(time.Second)
			if s := l.Stats(); s.Fired != 1000 || s.Turns > 1005 {
				t.Errorf("%d turns for %d calls", s.Turns, s.Fired)
			}
		})
	})
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		l.EveryFunc(ms, nop)
		eventually(t, "it has repeated", func() bool { return l.Stats().Fired >= 10 })
		if s := l.Stats(); s.Turns > 2*s.Fired+5 {
			t.Errorf("%d turns for %d calls", s.Turns, s.Fired)
		}
	})
}

func TestNobodyWakesALoopThatIsAwake(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		resume := stall(t, l)
		var before, after uint64
		done := newSignal()
		before = l.Stats().WakeCalls
		for range 100 {
			must(t, l.Post(nop))
			l.AfterFunc(0, nop).Reset(0)
		}
		l.AfterFunc(0, func() {
			l.AfterFunc(0, func() {
				after = l.Stats().WakeCalls
				done.raise()
			})
		})
		resume()
		done.await(t)
		if after > before+1 { // the one that started the stall may be counted late
			t.Errorf("%d wake-up calls", after-before)
		}
	})
}

func TestLaterDeadlinesWakeNobody(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		first := l.AfterFunc(50*ms, nop)
		pass(ms)
		before := l.Stats()
		for i := range time.Duration(100) {
			timer := l.AfterFunc(time.Second+i, nop)
			timer.Reset(time.Minute)
			timer.Reset(60 * ms)
			timer.Stop()
		}
		first.Reset(time.Hour)
		first.Stop()
		pass(ms)
		wantEqual(t, "Wakeups", l.Stats().Wakeups, before.Wakeups)
		do(t, l, nop)
		pass(0)
		wantEqual(t, "WakeCalls, with one post,", l.Stats().WakeCalls, before.WakeCalls+1)
	})
}

func TestPostponedTimersDoNotWakeTheLoopOneByOne(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		for i := range 1000 {
			l.AfterFunc(time.Second+time.Duration(i)*ms, forbidden(t, "a postponed timer")).Reset(time.Hour)
		}
		pass(0)
		before := l.Stats().Wakeups
		pass(time.Minute)
		if wakeups := l.Stats().Wakeups - before; wakeups > 20 {
			t.Errorf("1,000 postponed timers caused %d wake-ups", wakeups)
		}
	})
}

// A loop that had to run to set its own alarm could be left in a run queue.
func TestAnEarlierDeadlineShortensASleepWithoutEndingIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		pass(0)
		before := l.Stats().Turns
		for _, d := range []time.Duration{9 * ms, 5 * ms, 2 * ms} {
			l.AfterFunc(d, j.note("timer"))
		}
		pass(ms)
		wantEqual(t, "Turns", l.Stats().Turns, before)
		pass(time.Second)
		j.want(t, "timer@2ms", "timer@5ms", "timer@9ms")
	})
}

func TestSlackMakesNearDeadlinesShareAWakeUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		for i := range time.Duration(1000) {
			due := l.Now().Add(ms + i*100*us)
			l.AfterFunc(ms+i*100*us, func() {
				if late := l.Now().Sub(due); late < 0 || late > 5*ms {
					t.Errorf("timer %d is %v late", i, late)
				}
			})
		}
		pass(time.Second)
		if s := l.Stats(); s.Fired != 1000 || s.Wakeups > 25 {
			t.Errorf("%d wake-ups to fire %d timers", s.Wakeups, s.Fired)
		}
	}, loop.WithSlack(5*ms))
}
