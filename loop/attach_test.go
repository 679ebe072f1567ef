package loop_test

import (
	"math"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

func TestTheLoopDrivesAttachedWheels(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		var names *verge.Wheel[string]
		var first verge.ID
		do(t, l, func() {
			names = loop.Attach(l, func(id verge.ID, name string) {
				wantEqual(t, "whether the ID is the first", id == first, name == "first")
				j.add(name)
			})
			first = names.Schedule(l.Now().Add(time.Hour), "first")
			names.Cancel(names.Schedule(l.Now().Add(ms), "cancelled"))
			names.Schedule(l.Now().Add(day), "last")

			funcs := loop.Attach(l, func(_ verge.ID, f func()) { f() })
			funcs.Schedule(l.Now().Add(2*ms), func() { names.Reset(first, l.Now().Add(ms)) })
		})
		l.AfterFunc(5*ms, func() { names.Schedule(l.Now(), "from a timer") })
		pass(year)
		j.want(t, "first@3ms", "from a timer@5ms", "last@24h0m0s")
	})
}

func TestAttachBeforeRun(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		l := create(t, backend)
		fired := make(chan verge.Time, 1)
		w := loop.Attach(l, func(_ verge.ID, at verge.Time) { fired <- l.TurnStart() - at })
		at := l.Now().Add(ms)
		w.Schedule(at, at)
		run(t, l)
		if late := receive(t, fired); late < 0 {
			t.Errorf("%d ns early", -late)
		}
	})
}

func TestDetach(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		var wheels [4]*verge.Wheel[string]
		do(t, l, func() {
			for i, name := range []string{"a", "b", "c", "d"} {
				wheels[i] = loop.Attach(l, func(_ verge.ID, name string) {
					j.add(name)
					if name == "b" { // in mid-pass: itself, and wheels on either side
						loop.Detach(l, wheels[0])
						loop.Detach(l, wheels[1])
						loop.Detach(l, wheels[2])
					}
				})
				for range 2 {
					wheels[i].Schedule(l.Now().Add([]time.Duration{2 * ms, ms, 2 * ms, 3 * ms}[i]), name)
				}
			}
		})
		pass(time.Second)
		j.want(t, "b@1ms", "d@3ms", "d@3ms")
		do(t, l, func() {
			loop.Detach(l, wheels[0]) // twice is harmless
			wantEqual(t, "the length of the wheel detached in its pass", wheels[1].Len(), 1)
			wantEqual(t, "the length of another", wheels[2].Len(), 2)
		})
	})
}

func TestAttachInsideAPass(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		do(t, l, func() {
			loop.Attach(l, func(verge.ID, int) {
				loop.Attach(l, func(_ verge.ID, name string) { j.add(name) }).Schedule(l.Now().Add(ms), "inner")
			}).Schedule(l.Now().Add(ms), 0)
		})
		pass(time.Second)
		j.want(t, "inner@2ms")
	})
}

// rearmInThePast attaches a wheel with one timer that is for ever overdue. The
// wheel's other timers call their funcs.
func rearmInThePast(l *loop.Loop) *verge.Wheel[func()] {
	w := loop.Attach(l, func(_ verge.ID, f func()) { f() })
	var again func()
	again = func() { w.Schedule(math.MinInt64, again) }
	again()
	return w
}

func TestATimerForEverOverdueDoesNotHoldBackItsWheel(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		fired := newSignal()
		do(t, l, func() { rearmInThePast(l).Schedule(l.Now().Add(ms), fired.raise) })
		fired.await(t)
	})
}

// A pass that jumped to the turn's time would have to sort all that it jumped over.
func TestTimersInThePastDoNotMakeTheWheelJump(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		var w *verge.Wheel[verge.Time]
		jumped := false
		do(t, l, func() {
			w = loop.Attach(l, func(_ verge.ID, due verge.Time) {
				probe := w.Schedule(-1<<63, 0) // is stored as the wheel's clock
				clock, _ := w.Deadline(probe)
				w.Cancel(probe)
				jumped = jumped || clock != due
			})
		})
		pass(ms)
		do(t, l, func() {
			now := l.TurnStart()
			for range 100 {
				w.Schedule(now, now)
			}
			w.Schedule(now.Add(ms), now.Add(ms))
			time.Sleep(time.Second)
		})
		pass(0)
		do(t, l, func() {
			wantEqual(t, "the number left", w.Len(), 0)
			wantEqual(t, "whether a pass jumped", jumped, false)
		})
	})
}
