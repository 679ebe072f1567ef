package loop_test

import (
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge/loop"
)

// every starts a repeat whose calls add the periods they missed to a journal.
func every(t *testing.T, l *loop.Loop, period time.Duration, opts ...loop.RepeatOption) (*loop.Timer, *journal) {
	t.Helper()
	j := newJournal()
	var timer *loop.Timer
	do(t, l, func() { timer = l.EveryFunc(period, func() { j.add(fmt.Sprint(timer.Missed())) }, opts...) })
	return timer, j
}

func TestRepeatsKeepTheirGrid(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		begun, calls := time.Now(), 0
		// This holds the loop from just before each period ends until 1 ms after.
		l.EveryFunc(100*ms, func() { time.Sleep(2 * ms) }, loop.FirstAfter(99*ms))
		l.EveryFunc(100*ms, func() {
			calls++
			wantEqual(t, "the time of a call", time.Since(begun), time.Duration(calls)*100*ms+ms)
		})
		pass(100*time.Second + ms)
		wantEqual(t, "the number of calls", calls, 1000)
	})
}

func TestAStallGivesOneLateCall(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		_, j := every(t, l, 10*ms)
		pass(15 * ms)
		do(t, l, func() { time.Sleep(time.Second) })
		pass(15 * ms)
		j.want(t, "0@10ms", "99@1.015s", "0@1.02s", "0@1.03s")
	})
}

func TestCatchUpMakesGoodALimitedNumberOfCalls(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		_, j := every(t, l, 10*ms, loop.CatchUp(3))
		do(t, l, func() { time.Sleep(25 * ms) })
		pass(5 * ms)
		do(t, l, func() { time.Sleep(105 * ms) })
		pass(5 * ms)
		j.want(t, "0@25ms", "0@25ms", "0@30ms", "6@135ms", "0@135ms", "0@135ms", "0@135ms", "0@140ms")
	})
}

func TestFirstAfter(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		_, now := every(t, l, 10*ms, loop.FirstAfter(0))
		_, negative := every(t, l, 10*ms, loop.FirstAfter(-time.Hour))
		_, later := every(t, l, 10*ms, loop.FirstAfter(13*ms))
		pass(25 * ms)
		now.want(t, "0@0s", "0@10ms", "0@20ms")
		negative.want(t, "0@0s", "0@10ms", "0@20ms")
		later.want(t, "0@13ms", "0@23ms")
	})
}

func TestFixedDelayCountsFromTheEndOfTheCallback(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		timer := l.EveryFunc(10*ms, func() {
			j.add("call")
			time.Sleep(25 * ms)
		}, loop.FixedDelay())
		pass(90 * ms)
		wantEqual(t, "Stop during a call", timer.Stop(), true)
		pass(time.Second)
		j.want(t, "call@10ms", "call@45ms", "call@80ms")
	})
}

func TestResetSetsThePeriodAndRestartsTheGrid(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		timer, j := every(t, l, 10*ms)
		pass(13 * ms)
		wantEqual(t, "Reset to a longer period", timer.Reset(20*ms), true)
		pass(41 * ms)
		wantEqual(t, "Reset to a shorter period", timer.Reset(2*ms), true)
		pass(5 * ms)
		wantEqual(t, "Stop", timer.Stop(), true)
		wantEqual(t, "a second Stop", timer.Stop(), false)
		pass(41 * ms)
		wantEqual(t, "Reset of a stopped repeat", timer.Reset(5*ms), false)
		pass(15 * ms)
		j.want(t, "0@10ms", "0@33ms", "0@53ms", "0@56ms", "0@58ms", "0@105ms", "0@110ms", "0@115ms")
	})
}

func TestARepeatMayChangeItselfInItsCallback(t *testing.T) {
	for name, opts := range map[string][]loop.RepeatOption{
		"grid": nil, "fixed delay": {loop.FixedDelay()}, "catch up": {loop.CatchUp(5)},
	} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, l *loop.Loop) {
				j, calls := newJournal(), 0
				var timer *loop.Timer
				tick := func() {
					j.add("call")
					switch calls++; calls {
					case 1:
						wantEqual(t, "Reset", timer.Reset(3*ms), true)
					case 3:
						wantEqual(t, "Stop", timer.Stop(), true)
						wantEqual(t, "Reset after Stop", timer.Reset(20*ms), false)
					case 5:
						wantEqual(t, "Stop", timer.Stop(), true)
						wantEqual(t, "a second Stop", timer.Stop(), false)
					}
				}
				do(t, l, func() { timer = l.EveryFunc(10*ms, tick, opts...) })
				pass(time.Second)
				j.want(t, "call@10ms", "call@13ms", "call@16ms", "call@36ms", "call@56ms")
				wantEqual(t, "Pending", l.Stats().Pending, 0)
			})
		})
	}
}

func TestTheLongestPeriodDoesNotWrapAround(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		timer, j := every(t, l, math.MaxInt64, loop.FirstAfter(ms), loop.CatchUp(math.MaxInt))
		pass(year)
		j.want(t, "0@1ms")
		wantEqual(t, "Stop", timer.Stop(), true)
	})
}

func TestRepeatsAreNeverEarlyAndStopForGood(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		const period = 200 * us
		var calls atomic.Int64
		begun := l.Now()
		timer := l.EveryFunc(period, func() {
			if n := calls.Add(1); l.Now().Sub(begun) < time.Duration(n)*period {
				t.Errorf("call %d was early", n)
			}
		})
		eventually(t, "it has repeated", func() bool { return calls.Load() >= 5 })
		wantEqual(t, "Stop", timer.Stop(), true)
		settle(t, l)
		stopped := calls.Load()
		must(t, l.Sleep(t.Context(), 3*period))
		wantEqual(t, "the number of calls", calls.Load(), stopped)
	})
}
