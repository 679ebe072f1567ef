package loop_test

import (
	"context"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge/loop"
)

func TestPostsFromOneGoroutineRunInOrder(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		const goroutines = 4
		n := scaled(50_000)
		var ran [goroutines]int
		total := 0 // callbacks run one at a time, so they may share it
		together(goroutines, func(g int) {
			for i := range n {
				check(t, l.Post(func() {
					if ran[g] != i {
						t.Errorf("post %d ran in place %d", i, ran[g])
					}
					ran[g]++
					total++
				}))
			}
		})
		do(t, l, nop)
		wantEqual(t, "the number run", total, goroutines*n)
	})
}

func TestNoWakeUpIsLost(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		var ran atomic.Int64
		count := func() { ran.Add(1) }
		timer := l.NewTimer(count)
		for i := range int64(rounds(1024)) {
			for range i % 64 * 16 { // dawdle, to arrive at each point on the loop's way to sleep
				ran.Load()
			}
			if i%2 == 0 {
				must(t, l.Post(count))
			} else {
				timer.Reset(0)
			}
			for begun := time.Now(); ran.Load() <= i; runtime.Gosched() {
				if time.Since(begun) > hangGuard {
					t.Fatalf("wake-up %d was lost", i)
				}
			}
		}
	})
}

func TestNoWakeUpIsLostAtTheLastMoment(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		justBeforeSleep := func(f func()) {
			var release func()
			do(t, l, func() { release = l.HoldTimers() })
			defer release()
			time.Sleep(ms)
			f()
		}
		ran := newSignal()
		justBeforeSleep(func() { must(t, l.Post(ran.raise)) })
		ran.await(t)
		justBeforeSleep(func() { must(t, l.Close()) })
		receive(t, l.Done())
	})
}

func TestAPostFromACallbackRunsAfterIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		l.AfterFunc(ms, func() {
			check(t, l.Post(func() {
				check(t, l.Post(j.note("inner")))
				j.add("outer")
			}))
			j.add("timer")
		})
		pass(time.Second)
		j.want(t, "timer@1ms", "outer@1ms", "inner@1ms")
	})
}

func TestPostsBeyondTheLimitAreRefused(t *testing.T) {
	const limit = 100
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		for range 2 { // the room comes back
			resume, ran := stall(t, l), atomic.Int64{}
			for range limit {
				must(t, l.Post(func() { ran.Add(1) }))
			}
			wantErr(t, "Post", l.Post(forbidden(t, "a refused post")), loop.ErrFull)
			wantErr(t, "Do", l.Do(t.Context(), forbidden(t, "a refused Do")), loop.ErrFull)
			wantEqual(t, "QueuedPosts", l.Stats().QueuedPosts, limit)
			resume()
			eventually(t, "the accepted posts have run", func() bool { return ran.Load() == limit })
			must(t, l.Sleep(t.Context(), 1))
		}
	}, loop.WithPostLimit(limit))
}

func TestTheDefaultPostLimit(t *testing.T) {
	if quick() {
		t.Skip("needs a million posts")
	}
	l := create(t)
	for range 1 << 20 {
		must(t, l.Post(nop))
	}
	wantErr(t, "Post", l.Post(nop), loop.ErrFull)
}

func TestDoWaitsForItsFunc(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		must(t, l.Post(j.note("post")))
		do(t, l, func() { time.Sleep(time.Second) })
		j.add("returned")
		j.want(t, "post@0s", "returned@1s")
	})
}

func TestDoGivesUpWithItsContext(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		resume, begun := stall(t, l), time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantErr(t, "Do", l.Do(ctx, nop), context.DeadlineExceeded)
		wantEqual(t, "the wait", time.Since(begun), time.Second)
		resume()
		wantErr(t, "Do with an ended context", l.Do(ctx, forbidden(t, "its func")), context.DeadlineExceeded)
		settle(t, l)
	})
}

func TestSleep(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		j := newJournal()
		for _, d := range []time.Duration{-ms, 0, 1500 * us} {
			must(t, l.Sleep(t.Context(), d))
			j.add("slept")
		}
		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		wantErr(t, "Sleep", l.Sleep(ctx, time.Hour), context.DeadlineExceeded)
		j.add("cancelled")
		settle(t, l)
		wantEqual(t, "Pending", l.Stats().Pending, 0)
		j.want(t, "slept@0s", "slept@0s", "slept@1.5ms", "cancelled@2.5ms")

		wantErr(t, "Sleep with an ended context", l.Sleep(ctx, 0), context.DeadlineExceeded)
		l.AfterFunc(time.Second, func() { check(t, l.Close()) })
		wantErr(t, "Sleep", l.Sleep(t.Context(), math.MaxInt64), loop.ErrClosed)
	})
}

func TestPostWaitWaitsForRoom(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		var got []int
		for i := range 10 {
			must(t, l.PostWait(t.Context(), func() {
				time.Sleep(ms)
				got = append(got, i)
			}))
		}
		pass(time.Second)
		wantSlice(t, "the order", got, upTo(10)...)

		resume := stall(t, l)
		must(t, l.Post(nop))
		ctx, cancel := context.WithTimeout(t.Context(), ms)
		defer cancel()
		wantErr(t, "PostWait", l.PostWait(ctx, forbidden(t, "a post that timed out")), context.DeadlineExceeded)
		time.AfterFunc(ms, func() { check(t, l.Close()) })
		wantErr(t, "PostWait", l.PostWait(t.Context(), forbidden(t, "a post after Close")), loop.ErrClosed)
		resume()
	}, loop.WithPostLimit(1))
}

func TestPostWaitFromManyGoroutinesLosesNothing(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		ran := 0
		together(4, func(int) {
			for range rounds(500) {
				check(t, l.PostWait(t.Context(), func() { ran++ }))
			}
		})
		shut(t, l)
		wantEqual(t, "the number run", ran, 4*rounds(500))
	}, loop.WithPostLimit(3))
}
