package loop_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge/loop"
)

func TestClosingAScopeStopsItsTimersForGood(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		scope, other := l.NewScope(), l.NewScope()
		rearmed := scope.AfterFunc(ms, j.note("rearmed"))
		timers := []*loop.Timer{
			rearmed,
			scope.AtFunc(time.Now().Add(2*ms), j.note("at")),
			scope.EveryFunc(10*ms, j.note("every"), loop.FirstAfter(3*ms)),
			scope.AfterFunc(time.Second, j.note("pending")),
			scope.NewTimer(j.note("unarmed")),
		}
		other.AfterFunc(time.Second, j.note("other"))
		l.AfterFunc(time.Second, j.note("loop"))
		pass(15 * ms)
		rearmed.Reset(ms)

		must(t, scope.Close())
		must(t, scope.Close())
		timers = append(timers, scope.AfterFunc(0, j.note("new")), scope.EveryFunc(ms, j.note("new")))
		for _, timer := range timers {
			wantEqual(t, "Stop", timer.Stop(), false)
			wantEqual(t, "Reset", timer.Reset(ms), false)
		}
		pass(time.Minute)
		j.want(t, "rearmed@1ms", "at@2ms", "every@3ms", "every@13ms", "other@1s", "loop@1s")
		wantEqual(t, "Pending", l.Stats().Pending, 0)
	})
}

func TestClosingAScopeInItsOwnCallbackIsFinal(t *testing.T) {
	for name, opts := range map[string][]loop.RepeatOption{"grid": nil, "fixed delay": {loop.FixedDelay()}} {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, l *loop.Loop) {
				j, scope := newJournal(), l.NewScope()
				scope.EveryFunc(ms, func() {
					j.add("closing")
					check(t, scope.Close())
				}, opts...)
				scope.AfterFunc(ms, j.note("due with it"))
				pass(time.Second)
				j.want(t, "closing@1ms")
			})
		})
	}
}

func TestScopeOnClose(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		closed, open := l.NewScope(), l.NewScope()
		stop := closed.OnClose(j.note("first"))
		wantEqual(t, "stop", closed.OnClose(j.note("stopped"))(), true)
		closed.OnClose(j.note("second"))
		open.OnClose(j.note("with the loop"))

		resume := stall(t, l)
		must(t, closed.Close())
		pass(ms) // the funcs wait for the loop
		resume()
		pass(ms)
		wantEqual(t, "stop, after the func has run,", stop(), false)
		closed.OnClose(j.note("late"))
		pass(0)
		shut(t, l)
		must(t, open.Close())
		j.want(t, "first@1ms", "second@1ms", "late@2ms", "with the loop@2ms")
	})
}

func TestScopeOnCloseRunsEvenWhenPostsAreFull(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		scope, ran := l.NewScope(), newSignal()
		scope.OnClose(ran.raise)
		resume := stall(t, l)
		must(t, l.Post(nop))
		must(t, scope.Close())
		resume()
		ran.await(t)
	}, loop.WithPostLimit(1))
}

func TestScopeCloseRacesWithArming(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		var hooks atomic.Int64
		for range rounds(40) {
			scope := l.NewScope()
			scope.OnClose(func() { hooks.Add(1) })
			together(3, func(g int) {
				for i := range 10 {
					scope.EveryFunc(10*us, nop).Reset(20 * us)
					scope.AfterFunc(0, nop).Reset(time.Hour)
					if g > 0 && i == 5 {
						check(t, scope.Close())
					}
				}
			})
		}
		wantAsleep(t, l)
		wantEqual(t, "Pending", l.Stats().Pending, 0)
		shut(t, l)
		wantEqual(t, "the number of OnClose calls", hooks.Load(), int64(rounds(40)))
	})
}
