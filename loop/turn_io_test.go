//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package loop_test

import (
	"testing"
	"time"

	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// onData returns a func that makes a pipe readable, whereupon the loop calls f.
func onData(t *testing.T, l *loop.Loop, f func()) (send func()) {
	t.Helper()
	r, w := pollertest.Pipe(t)
	watch(t, l, r, loop.Readable, func(loop.Events) {
		r.Drain()
		f()
	})
	return w.Send
}

func TestAfterAStallDataComesBeforeTimeoutsAndPosts(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		got := make(chan string, 3)
		send := onData(t, l, func() {
			got <- "data"
			check(t, l.Post(func() { got <- "post" }))
		})
		l.AfterFunc(0, func() {
			l.AfterFunc(100*us, func() { got <- "timeout" })
			send()
			time.Sleep(ms)
		})
		wantSlice(t, "the order", []string{receive(t, got), receive(t, got), receive(t, got)}, "data", "timeout", "post")
	})
}

func TestNoHogDelaysInputByMoreThanTwoTurns(t *testing.T) {
	for name, hog := range hogs {
		t.Run(name, func(t *testing.T) {
			eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
				turn := make(chan uint64, 2)
				send := onData(t, l, func() { turn <- l.Stats().Turns })
				do(t, l, func() { hog(l) })
				do(t, l, func() {
					turn <- l.Stats().Turns
					send()
				})
				if sent, read := receive(t, turn), receive(t, turn); read > sent+2 {
					t.Errorf("sent in turn %d, read in turn %d", sent, read)
				}
			})
		})
	}
}

func TestASpinningLoopServesEverything(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		l.AfterFunc(time.Hour, nop)
		read := newSignal()
		send := onData(t, l, read.raise)
		settle(t, l)
		send()
		read.await(t)
	}, loop.WithSpin(day))
}

func TestADescriptorThatIsAlwaysReadyStarvesNothing(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		_, w := pollertest.Pipe(t)
		p := newProbe(t, l, w, loop.Writable)
		must(t, l.Sleep(t.Context(), 500*us))
		p.wantLevel(t, loop.Writable)
	})
}

func TestInputGoesOnAmongTooManyRepeats(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		read := make(chan struct{}, 1)
		send := onData(t, l, func() { read <- struct{}{} })
		served := overload(t, l)
		for range 3 {
			send()
			receive(t, read)
		}
		served.await(t)
	})
}

func TestACrowdFallingDueDoesNotShutOutInput(t *testing.T) {
	n := scaled(500_000)
	for name, crowd := range crowds {
		t.Run(name, func(t *testing.T) {
			l, fired, firedBeforeRead := start(t), 0, make(chan int, 1)
			send := onData(t, l, func() { firedBeforeRead <- fired })
			do(t, l, func() {
				crowd(l, n, func() {
					if fired++; fired == 1 {
						send()
					}
				})
			})
			if got := receive(t, firedBeforeRead); got > n/2 {
				t.Errorf("input waited for %d of %d", got, n)
			}
		})
	}
}

func TestTimersAndPostsKeepUpWithBusyDescriptors(t *testing.T) {
	const descriptors = 200
	for _, name := range []string{"timers", "posts"} {
		t.Run(name, func(t *testing.T) {
			l, done := start(t), newSignal()
			asked, ran, worst := 0, 0, 0
			do(t, l, func() {
				for range descriptors {
					_, w := pollertest.Pipe(t)
					watch(t, l, w, loop.Writable, func(loop.Events) {
						crowds[name](l, 3, func() { ran++ })
						asked += 3
						if worst = max(worst, asked-ran); asked > 100*3*descriptors {
							check(t, l.Close())
							done.raise()
						}
					})
				}
			})
			done.await(t)
			shut(t, l)
			if worst > 4*3*descriptors {
				t.Errorf("%d waited at once", worst)
			}
		})
	}
}

func TestAnIdleWatcherChangesNoOrder(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		onData(t, l, nop)
		settle(t, l)
		overtaken := 0
		for range rounds(100) {
			got := make(chan string, 2)
			time.Sleep(100 * us)
			l.AfterFunc(0, func() { got <- "timer" })
			must(t, l.Post(func() { got <- "post" }))
			if first, _ := receive(t, got), receive(t, got); first == "post" {
				overtaken++
			}
		}
		// A turn that began before the timer was armed may run the post, but that is rare.
		if overtaken > rounds(100)/4 {
			t.Errorf("the post ran first %d times in %d", overtaken, rounds(100))
		}
	})
}
