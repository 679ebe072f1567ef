package loop_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// hogs are ways to keep a loop busy for ever. Each is called on the loop.
var hogs = map[string]func(*loop.Loop){
	"a timer with no delay": func(l *loop.Loop) {
		var timer *loop.Timer
		timer = l.NewTimer(func() { timer.Reset(0) })
		timer.Reset(0)
	},
	"a repeat that never catches up": func(l *loop.Loop) { l.EveryFunc(1, nop, loop.CatchUp(1<<30)) },
	"an overdue wheel":               func(l *loop.Loop) { rearmInThePast(l) },
	"a post that posts": func(l *loop.Loop) {
		var again func()
		again = func() { _ = l.Post(again) } // fails only once the loop is closed
		again()
	},
}

func TestNoHogStarvesTimersOrPosts(t *testing.T) {
	for name, hog := range hogs {
		t.Run(name, func(t *testing.T) {
			eachLoop(t, func(t *testing.T, l *loop.Loop) {
				attached := newSignal()
				do(t, l, func() {
					hog(l)
					loop.Attach(l, func(verge.ID, int) { attached.raise() }).Schedule(l.Now().Add(100*us), 0)
				})
				attached.await(t)
				must(t, l.Sleep(t.Context(), 100*us))
				do(t, l, nop)
			})
		})
	}
}

func TestATurnFiresTimersBeforePosts(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		l.AfterFunc(ms, func() { check(t, l.Post(j.note("post"))) })
		l.AfterFunc(ms, j.note("timer"))
		pass(time.Second)
		j.want(t, "timer@1ms", "post@1ms")
	})
}

func TestACrowdOfTimersLetsPostsIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		n, fired, firedBeforePost := scaled(500_000), 0, 0
		count := func() {
			if fired++; fired == 1 {
				check(t, l.Post(func() { firedBeforePost = fired }))
			}
		}
		for range n {
			l.AfterFunc(time.Second, count)
		}
		pass(time.Second)
		wantEqual(t, "the number fired", fired, n)
		if firedBeforePost > n/2 {
			t.Errorf("a post waited for %d of %d timers", firedBeforePost, n)
		}
	})
}

// A slow callback ends the turn's share while timers that have left the wheel
// still wait for their calls. The loop must not sleep on them.
func TestTimersLeftOverFromATurnFireWithoutAWakeUp(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		const n = 100
		var fired atomic.Int64
		for range n {
			l.AfterFunc(time.Second, func() {
				time.Sleep(ms)
				fired.Add(1)
			})
		}
		pass(time.Second + n*ms)
		wantEqual(t, "the number fired", fired.Load(), n)
	})
}

func TestACrowdOfPostsLetsTimersIn(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		n, ran, ranBeforeTimer := scaled(500_000), 0, 0
		count := func() {
			if ran++; ran == 1 {
				l.AfterFunc(0, func() { ranBeforeTimer = ran })
			}
		}
		resume := stall(t, l)
		for range n {
			must(t, l.Post(count))
		}
		resume()
		pass(0)
		wantEqual(t, "the number run", ran, n)
		if ranBeforeTimer > n/2 {
			t.Errorf("a timer waited for %d of %d posts", ranBeforeTimer, n)
		}
	})
}

// overload starts more repeats than any loop can serve, and raises the signal
// once each has been called twice.
func overload(t *testing.T, l *loop.Loop) signal {
	t.Helper()
	calls, served := make([]int, scaled(100_000)), newSignal()
	waiting := len(calls)
	do(t, l, func() {
		for i := range calls {
			l.EveryFunc(10*us*time.Duration(len(calls))/1000, func() {
				if calls[i]++; calls[i] == 2 {
					if waiting--; waiting == 0 {
						served.raise()
					}
				}
			})
		}
	})
	return served
}

func TestTooManyRepeatsAllMakeProgress(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) { overload(t, l).await(t) })
}

func TestCallbacksMayCallAnythingThatDoesNotWait(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		done := make(chan struct{}, 8)
		everything := func() {
			l.Stats()
			l.OnClose(nop)()
			l.AfterFunc(time.Hour, nop).Stop()
			_ = l.Post(nop) // refused while closing
			scope := l.NewScope()
			scope.EveryFunc(time.Hour, nop).Reset(day)
			check(t, scope.Close())
			idle := loop.NewIdle(l, time.Hour, func(int) {})
			idle.Add(0).Reset(day)
			check(t, idle.Close())
			loop.Detach(l, loop.Attach(l, func(verge.ID, int) {}))
			done <- struct{}{}
		}
		l.AfterFunc(0, everything)
		l.EveryFunc(time.Hour, everything, loop.FirstAfter(0))
		loop.NewIdle(l, ms, func(f func()) { f() }).Add(everything)
		must(t, l.Post(everything))
		scope := l.NewScope()
		scope.OnClose(everything)
		must(t, scope.Close())
		for range 5 {
			receive(t, done)
		}
		l.OnClose(everything)
		must(t, l.Close())
		receive(t, done)
	})
}
