package loop_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/verge/verge/loop"
)

func TestTimersAreNeverEarly(t *testing.T) {
	test := func(t *testing.T, l *loop.Loop) {
		rng := rand.New(rand.NewPCG(1, 1))
		const chains, links = 20, 4
		done := make(chan struct{}, chains)
		var arm func(left int)
		arm = func(left int) {
			if left == 0 {
				done <- struct{}{}
				return
			}
			d, armed := time.Duration(rng.Int64N(int64(ms))), l.Now()
			l.AfterFunc(d, func() {
				if waited := l.Now().Sub(armed); waited < d {
					t.Errorf("a delay of %v ended after %v", d, waited)
				}
				arm(left - 1)
			})
		}
		for range chains {
			must(t, l.Post(func() { arm(links) }))
		}
		for range chains {
			receive(t, done)
		}
	}
	t.Run("sleeping", func(t *testing.T) { eachLoop(t, test) })
	t.Run("spinning", func(t *testing.T) { eachLoop(t, test, loop.WithSpin(200*us)) })
}

func TestSpinningDoesNotStopTheFakeClock(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		l.AfterFunc(ms, j.note("first"))
		l.AfterFunc(2*ms, j.note("second"))
		pass(time.Second)
		j.want(t, "first@1ms", "second@2ms")
	}, loop.WithSpin(100*us))
}

func TestAnEarlierTimerWakesTheLoop(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		l.AfterFunc(100*year, forbidden(t, "a distant timer"))
		fired := make(chan struct{}, 1)
		timer := l.AfterFunc(time.Hour, func() { fired <- struct{}{} })
		for range 3 {
			time.Sleep(200 * us)
			wantEqual(t, "Reset of a pending timer", timer.Reset(100*us), true)
			receive(t, fired)
			wantEqual(t, "Reset of a fired timer", timer.Reset(time.Hour), false)
		}
	})
}

func TestDelaysCountFromTheCall(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		pass(900 * us)
		l.AfterFunc(ms, j.note("off the millisecond"))
		pass(time.Second - 900*us)

		reset := l.NewTimer(j.note("reset"))
		do(t, l, func() {
			time.Sleep(5 * time.Second)
			wantEqual(t, "the age of TurnStart", l.Now().Sub(l.TurnStart()), 5*time.Second)
			l.AfterFunc(5*time.Second, j.note("after a stall"))
			reset.Reset(6 * time.Second)
		})
		pass(time.Minute)
		j.want(t, "off the millisecond@1.9ms", "after a stall@11s", "reset@12s")
	})
}

func TestDelaysOfEverySizeAreExact(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		delays := []time.Duration{8 * day}
		for shift := range 60 {
			delays = append(delays, 1<<shift-1, 1<<shift, 1<<shift+1)
		}
		for i := range time.Duration(200) {
			delays = append(delays, (i+1)*7*time.Hour)
		}
		var got []time.Duration
		begun := time.Now()
		for _, d := range delays {
			l.AfterFunc(d, func() { got = append(got, time.Since(begun)) })
		}
		pass(20 * year)
		wantSlice(t, "the firing times", got, slices.Sorted(slices.Values(delays))...)

		j := newJournal()
		l.AfterFunc(ms, j.note("after years of uptime"))
		pass(time.Second)
		j.want(t, "after years of uptime@1ms")
	})
}

func TestExtremeDelays(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		longest := l.AfterFunc(math.MaxInt64, j.note("longest"))
		distant := l.AtFunc(time.Now().AddDate(1000, 0, 0), j.note("distant"))
		do(t, l, func() {
			for _, d := range []time.Duration{0, -46 * ms, math.MinInt64} {
				l.AfterFunc(d, j.note("due"))
			}
			l.AtFunc(time.Time{}, j.note("past"))
			j.add("armed")
		})
		pass(year)
		j.want(t, "armed@0s", "due@0s", "due@0s", "due@0s", "past@0s")
		wantEqual(t, "Stop of the longest delay", longest.Stop(), true)
		wantEqual(t, "Stop of a distant time", distant.Stop(), true)
	})
}

func TestAtFunc(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		l.AtFunc(time.Now().Add(time.Hour), j.note("local"))
		l.AtFunc(time.Now().Add(time.Minute).Round(0).In(time.FixedZone("east", 3600)), j.note("wall"))
		pass(day)
		j.want(t, "wall@1m0s", "local@1h0m0s")
	})
}

// A time read before the wall clock was set back an hour has a wall reading an
// hour ahead of its monotonic one. No function makes such a time, so this test
// edits one: time.Time begins with a word that counts seconds from bit 30.
func TestTheWallClockMovesNothing(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		at := time.Now().Add(ms)
		ahead := at
		*(*uint64)(unsafe.Pointer(&ahead)) += 3600 << 30
		if ahead.Sub(at) != 0 || ahead.Round(0).Sub(at) != time.Hour {
			t.Skip("the layout of time.Time has changed")
		}
		fired := make(chan time.Duration, 1)
		l.AtFunc(ahead, func() { fired <- time.Since(at) })
		if late := receive(t, fired); late < 0 {
			t.Errorf("%v early", -late)
		}
	})
}

func TestStopAndResetAnswerAsTheStandardTimerDoes(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		rng := rand.New(rand.NewPCG(2, 2))
		got, want := newJournal(), newJournal()
		timer, model := l.NewTimer(got.note("fired")), time.AfterFunc(time.Hour, want.note("fired"))
		model.Stop()
		for range 500 {
			switch d := time.Duration(rng.Int64N(1 << rng.IntN(36))); rng.IntN(5) {
			case 0:
				wantEqual(t, "Stop", timer.Stop(), model.Stop())
				pass(0)
			case 1, 2:
				wantEqual(t, "Reset", timer.Reset(d), model.Reset(d))
				pass(0)
			default:
				pass(d)
			}
		}
		pass(day)
		got.want(t, want.entries...)
	})
}

func TestCallbacksMayChangeTimersDueWithThem(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		var stopped, postponed *loop.Timer
		do(t, l, func() {
			l.AfterFunc(ms, func() {
				wantEqual(t, "Stop", stopped.Stop(), true)
				wantEqual(t, "Reset", postponed.Reset(ms), true)
			})
			stopped = l.AfterFunc(ms, j.note("stopped"))
			postponed = l.AfterFunc(ms, j.note("postponed"))
			l.AfterFunc(ms, j.note("untouched"))
		})
		pass(time.Second)
		j.want(t, "untouched@1ms", "postponed@2ms")
	})
}

func TestACallbackMayStopAndRearmItsOwnTimer(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j, calls := newJournal(), 0
		var timer *loop.Timer
		timer = l.NewTimer(func() {
			j.add("fired")
			if calls++; calls == 1 {
				wantEqual(t, "Stop", timer.Stop(), false)
				wantEqual(t, "Reset", timer.Reset(5*ms), false)
			}
		})
		timer.Reset(ms)
		pass(time.Second)
		j.want(t, "fired@1ms", "fired@6ms")
	})
}

func TestAFiredTimerCannotTouchItsSuccessor(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		a := l.AfterFunc(ms, j.note("a"))
		pass(ms)
		l.AfterFunc(ms, j.note("b"))
		wantEqual(t, "Stop", a.Stop(), false)
		wantEqual(t, "Reset", a.Reset(2*ms), false)
		pass(time.Second)
		j.want(t, "a@1ms", "b@2ms", "a@3ms")
	})
}

func TestEqualDeadlinesFireInTheOrderArmed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		const n = 1000
		var order []int
		deadline := time.Now().Add(day)
		for i := range n {
			arm := func() { l.AfterFunc(time.Until(deadline), func() { order = append(order, i) }) }
			if i%3 == 0 {
				do(t, l, arm)
			} else {
				arm()
			}
			time.Sleep(time.Until(deadline) / 50)
		}
		pass(day)
		wantSlice(t, "the order", order, upTo(n)...)
	})
}

func TestTimersArmedEarlierAndDueNoLaterRunFirst(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		together(4, func(g int) {
			const n = 300
			var order []int
			done := newSignal()
			for i := range n {
				l.AfterFunc(time.Duration(g)*100*us, func() { order = append(order, i) })
			}
			l.AfterFunc(time.Duration(g)*100*us, done.raise)
			<-done.c
			wantSlice(t, "the order", order, upTo(n)...)
		})
	})
}

func TestResetMovesATimerAmongTheOthers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		postponed := l.AfterFunc(1*ms, j.note("postponed"))
		advanced := l.AfterFunc(time.Hour, j.note("advanced"))
		l.AfterFunc(2*ms, j.note("second"))
		l.AfterFunc(4*ms, j.note("fourth"))
		l.AfterFunc(6*ms, j.note("sixth"))
		pass(0)
		postponed.Reset(3 * ms)
		advanced.Reset(5 * ms)
		do(t, l, func() { time.Sleep(10 * ms) }) // all fall due in one turn
		pass(day)
		j.want(t, "second@10ms", "postponed@10ms", "fourth@10ms", "advanced@10ms", "sixth@10ms")
	})
}

func TestStoppedTimersNeverFire(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		const goroutines = 4
		var fired, missed atomic.Int64
		together(goroutines, func(int) {
			for range scaled(100_000) / goroutines {
				if !l.AfterFunc(2*ms, func() { fired.Add(1) }).Stop() {
					missed.Add(1) // this goroutine was held up for the whole delay
				}
			}
		})
		must(t, l.Sleep(t.Context(), 2*ms))
		wantEqual(t, "the number fired", fired.Load(), missed.Load())
		eventually(t, "no timer is pending", func() bool { return l.Stats().Pending == 0 })
	})
}

func TestEachArmingHasExactlyOneOutcome(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		var timers [4]*loop.Timer
		var open [len(timers)]atomic.Int64 // armings less outcomes
		meddle := func(rng *rand.Rand) {
			i := rng.IntN(len(timers))
			if rng.IntN(3) == 0 {
				if timers[i].Stop() {
					open[i].Add(-1)
				}
			} else if !timers[i].Reset(time.Duration(rng.Int64N(int64(20 * us)))) {
				open[i].Add(1)
			}
		}
		onLoop := rand.New(rand.NewPCG(3, 3))
		for i := range timers {
			timers[i] = l.NewTimer(func() {
				open[i].Add(-1)
				if onLoop.IntN(2) == 0 {
					meddle(onLoop)
				}
			})
		}
		together(4, func(g int) {
			rng := rand.New(rand.NewPCG(4, uint64(g)))
			for i := range scaled(50_000) {
				if meddle(rng); i%200 == 0 {
					check(t, l.Do(t.Context(), nop))
				}
			}
		})
		eventually(t, "every arming has had one outcome", func() (balanced bool) {
			do(t, l, func() {
				balanced = true
				for i := range open {
					balanced = balanced && open[i].Load() == 0
				}
			})
			return balanced
		})
		for _, timer := range timers {
			wantEqual(t, "Stop, with no arming left,", timer.Stop(), false)
		}
	})
}

func TestMisuseOfTimersPanicsAtTheCall(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		repeat := l.EveryFunc(time.Hour, nop)
		for what, f := range map[string]func(){
			"AfterFunc(nil)":           func() { l.AfterFunc(ms, nil) },
			"AtFunc(nil)":              func() { l.AtFunc(time.Now(), nil) },
			"NewTimer(nil)":            func() { l.NewTimer(nil) },
			"EveryFunc(nil)":           func() { l.EveryFunc(ms, nil) },
			"Post(nil)":                func() { _ = l.Post(nil) },
			"Do(nil)":                  func() { _ = l.Do(t.Context(), nil) },
			"OnClose(nil)":             func() { l.OnClose(nil) },
			"a zero period":            func() { l.EveryFunc(0, nop) },
			"a negative period":        func() { l.EveryFunc(-ms, nop) },
			"a negative CatchUp":       func() { loop.CatchUp(-1) },
			"Attach(nil)":              func() { loop.Attach[int](l, nil) },
			"a repeat's Reset to 0":    func() { repeat.Reset(0) },
			"a scope's AfterFunc(nil)": func() { l.NewScope().AfterFunc(ms, nil) },
		} {
			wantPanic(t, what, f)
		}
		settle(t, l)
		wantEqual(t, "Stop of the repeat", repeat.Stop(), true)
	})
}

func TestDeadlineIsKnownWhileATimerIsArmed(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		began := l.Now()
		want := func(timer *loop.Timer, after time.Duration, armed bool) {
			t.Helper()
			if at, ok := timer.Deadline(); ok != armed || ok && at != began.Add(after) {
				t.Errorf("Deadline is %v, %t; want %v, %t", at.Sub(began), ok, after, armed)
			}
		}
		var timer, repeat *loop.Timer
		timer = l.NewTimer(func() { want(timer, 0, false) })
		want(timer, 0, false)
		for _, d := range []time.Duration{time.Second, time.Minute, time.Hour, ms} {
			timer.Reset(d)
			want(timer, d, true)
		}
		do(t, l, func() { repeat = l.EveryFunc(2*ms, func() { want(repeat, 4*ms, true) }) })
		pass(3 * ms)
		want(timer, 0, false)
		repeat.Stop()
		want(repeat, 0, false)
		timer.Reset(day)
		shut(t, l)
		want(timer, 0, false)
	})
}

func TestAResetToAnEarlierDeadlineWakesALoopWithManyTimers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		for range 20_000 {
			l.AfterFunc(day, nop)
		}
		fired := make(chan time.Time, 1)
		timer := l.AfterFunc(time.Hour, func() { fired <- time.Now() })
		pass(time.Minute)
		began := time.Now()
		timer.Reset(100 * ms)
		timer.Reset(97 * ms)
		wantEqual(t, "the delay", (<-fired).Sub(began), 97*ms)
	})
}
