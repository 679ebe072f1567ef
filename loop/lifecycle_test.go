package loop_test

import (
	"context"
	"errors"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// wantClosed checks how a loop that has stopped answers.
func wantClosed(t *testing.T, l *loop.Loop) {
	t.Helper()
	receive(t, l.Done())
	never := forbidden(t, "a callback given to a closed loop")
	wantErr(t, "Post", l.Post(never), loop.ErrClosed)
	wantErr(t, "Do", l.Do(t.Context(), never), loop.ErrClosed)
	wantErr(t, "Sleep", l.Sleep(t.Context(), time.Hour), loop.ErrClosed)
	wantErr(t, "Close", l.Close(), nil)
	for _, timer := range []*loop.Timer{
		l.AfterFunc(0, never), l.AtFunc(time.Now(), never), l.EveryFunc(1, never), l.NewTimer(never),
		l.NewScope().AfterFunc(0, never),
	} {
		wantEqual(t, "Reset on a closed loop", timer.Reset(1), false)
		wantEqual(t, "Stop on a closed loop", timer.Stop(), false)
	}
	wantEqual(t, "Touch on a closed loop", loop.NewIdle(l, 1, func(int) { never() }).Add(0).Touch(), false)
	s := l.Stats()
	wantSlice(t, "Pending, Watchers and QueuedPosts", []int{s.Pending, s.Watchers, s.QueuedPosts}, 0, 0, 0)
}

// endings are the ways to stop a running loop, with what Run then returns.
var endings = map[string]struct {
	end  func(*loop.Loop, context.CancelFunc) error
	want error
}{
	"Close": {func(l *loop.Loop, _ context.CancelFunc) error { return l.Close() }, nil},
	"Close twice and in a callback": {func(l *loop.Loop, _ context.CancelFunc) error {
		return errors.Join(l.Post(func() { l.Close() }), l.Close(), l.Close())
	}, nil},
	"cancellation": {func(_ *loop.Loop, cancel context.CancelFunc) error { cancel(); return nil }, context.Canceled},
	"Goexit":       {func(l *loop.Loop, _ context.CancelFunc) error { return l.Post(runtime.Goexit) }, loop.ErrGoexit},
}

func TestEndingLosesNothingAccepted(t *testing.T) {
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) {
			eachBackend(t, func(t *testing.T, backend loop.Option) {
				l := create(t, backend)
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				go func() { wantErr(t, "Run", l.Run(ctx), ending.want) }()

				var order []int
				next := 0
				step := func() func() {
					i := next
					next++
					return func() { order = append(order, i) }
				}
				pending := l.AfterFunc(time.Hour, forbidden(t, "a pending timer"))
				var w *verge.Wheel[int]
				do(t, l, func() {
					w = loop.Attach(l, func(verge.ID, int) {})
					w.Schedule(l.Now().Add(time.Hour), 0)
				})
				resume := stall(t, l)
				for range 10 {
					must(t, l.Post(step()))
				}
				l.OnClose(step())
				wantEqual(t, "stopping an OnClose func", l.OnClose(forbidden(t, "a stopped OnClose func"))(), true)
				stop := l.OnClose(step())
				l.OnClose(func() {
					wantEqual(t, "the attached wheel's length", w.Len(), 1)
					wantEqual(t, "whether Done is closed", isClosed(l.Done()), false)
					wantErr(t, "Post", l.Post(nop), loop.ErrClosed)
				})
				must(t, ending.end(l, cancel))
				resume()

				wantClosed(t, l)
				wantErr(t, "Err", l.Err(), ending.want)
				wantSlice(t, "the order", order, upTo(next)...)
				wantEqual(t, "Stop of a dropped timer", pending.Stop(), false)
				wantEqual(t, "stopping an OnClose func that has run", stop(), false)
			})
		})
	}
}

func TestEndingWakesASleepingLoopAndLeaksNothing(t *testing.T) {
	threads := func() uint64 {
		sample := []metrics.Sample{{Name: "/sched/threads/total:threads"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		goroutinesBefore, threadsBefore := runtime.NumGoroutine(), threads()
		pollertest.ForbidFDLeaks(t)
		for range rounds(12) {
			must(t, create(t, backend).Close())
			for _, ending := range endings {
				l := create(t, backend)
				ctx, cancel := context.WithCancel(t.Context())
				t.Cleanup(cancel)
				go func() { _ = l.Run(ctx) }()
				do(t, l, nop)
				must(t, ending.end(l, cancel))
				receive(t, l.Done())
				wantErr(t, "Err", l.Err(), ending.want)
			}
		}
		eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutinesBefore })
		// The runtime keeps idle threads, and may want one for each processor.
		if n := threads(); n > threadsBefore+10+uint64(runtime.GOMAXPROCS(0)) {
			t.Errorf("%d threads became %d", threadsBefore, n)
		}
	})
}

func TestCloseBeforeRun(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		l := create(t, backend)
		must(t, l.Post(forbidden(t, "a discarded post")))
		l.AfterFunc(0, forbidden(t, "a dropped timer"))
		waiting := make(chan error, 2)
		go func() { waiting <- l.Do(t.Context(), forbidden(t, "a discarded Do")) }()
		go func() { waiting <- l.Sleep(t.Context(), 1) }()
		eventually(t, "Do has posted", func() bool { return l.Stats().QueuedPosts == 2 })

		must(t, l.Close())
		wantEqual(t, "whether Done is closed", isClosed(l.Done()), true)
		for range 2 {
			wantErr(t, "a waiting call", receive(t, waiting), loop.ErrClosed)
		}
		wantErr(t, "Run", l.Run(t.Context()), loop.ErrClosed)
		wantClosed(t, l)
	})
}

func TestOnCloseFuncsRunEvenIfTheLoopNeverDidOrHasStopped(t *testing.T) {
	l, early, late := create(t), newSignal(), newSignal()
	l.OnClose(early.raise)
	shut(t, l)
	wantEqual(t, "whether the func ran before Done", isClosed(early.c), true)
	wantEqual(t, "stop", l.OnClose(late.raise)(), false)
	late.await(t)
}

func TestWorkGivenBeforeRunWaitsForIt(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		l := create(t, backend)
		var order []string
		must(t, l.Post(func() {
			order = append(order, "post")
			check(t, l.Close())
		}))
		l.AfterFunc(0, func() { order = append(order, "timer") })
		wantErr(t, "Err before Done", l.Err(), nil)
		must(t, l.Run(t.Context()))
		wantEqual(t, "whether Done is closed", isClosed(l.Done()), true)
		wantSlice(t, "the order", order, "timer", "post")
	})
}

func TestCloseStraightAfterStartRunsThePosts(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		for range rounds(12) {
			l, ran := start(t, backend), 0
			must(t, l.Post(func() { ran++ }))
			l.OnClose(func() { ran++ })
			shut(t, l)
			wantEqual(t, "the number run", ran, 2)
			wantErr(t, "Err", l.Err(), nil)
		}
	})
}

func TestRunWithAnEndedContext(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		l, ran := create(t, backend), false
		must(t, l.Post(func() { ran = true }))
		ctx, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		wantErr(t, "Run", l.Run(ctx), context.DeadlineExceeded)
		wantEqual(t, "whether the post ran", ran, true)
		wantClosed(t, l)
	})
}

func TestASecondRunIsRefused(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		wantErr(t, "Run", l.Run(t.Context()), loop.ErrRunning)
		do(t, l, func() { wantErr(t, "Run in a callback", l.Run(t.Context()), loop.ErrRunning) })
		settle(t, l)
		shut(t, l)
		wantErr(t, "Run after Close", l.Run(t.Context()), loop.ErrClosed)
		wantErr(t, "Err", l.Err(), nil)
	})
}

func TestCloseRacesWithRun(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		pollertest.ForbidFDLeaks(t)
		for i := range rounds(24) {
			l := create(t, backend)
			result := run(t, l)
			if i%2 == 0 {
				runtime.Gosched()
			}
			shut(t, l)
			if err := receive(t, result); err != nil {
				wantErr(t, "Run", err, loop.ErrClosed)
			}
		}
	})
}

func TestCloseInACallbackDropsTimersDueWithIt(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		l.AfterFunc(ms, func() {
			check(t, l.Close())
			wantErr(t, "Post", l.Post(nop), loop.ErrClosed)
			wantEqual(t, "Stop of a new timer", l.AfterFunc(0, forbidden(t, "a new timer")).Stop(), false)
		})
		l.AfterFunc(ms, forbidden(t, "a timer due after Close"))
		wantClosed(t, l)
	})
}

// closeChecker reports a wake-up during or after Close, when the descriptor that
// it writes to may belong to another file.
type closeChecker struct {
	poller.Poller
	poller.Blocker
	t      *testing.T
	closed atomic.Bool
}

func (p *closeChecker) Wake() {
	runtime.Gosched() // give Close every chance
	if p.Blocker.Wake(); p.closed.Load() {
		p.t.Error("Wake was called during or after Close")
	}
}

func (p *closeChecker) Close() error {
	p.closed.Store(true)
	return p.Poller.Close()
}

func TestPostsRacingWithCloseRunOrAreRefused(t *testing.T) {
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) {
		for round := range rounds(20) {
			l := start(t, loop.WithBackend(func() (poller.Poller, error) {
				p, err := b.Open()
				if blocker, ok := p.(poller.Blocker); ok {
					p = &closeChecker{Poller: p, Blocker: blocker, t: t}
				}
				return p, err
			}))
			settle(t, l)
			var accepted, ran atomic.Int64
			together(3, func(g int) {
				for i := range 20 {
					if g == 0 && i == round {
						check(t, l.Close())
					}
					l.AfterFunc(0, nop)
					var err error
					if count := func() { ran.Add(1) }; i%4 == g {
						err = l.Do(t.Context(), count)
					} else {
						err = l.Post(count)
					}
					if err != nil {
						wantErr(t, "Post or Do", err, loop.ErrClosed)
						return
					}
					accepted.Add(1)
				}
			})
			receive(t, l.Done())
			wantEqual(t, "the number run", ran.Load(), accepted.Load())
		}
	})
}

func TestBadOptionsAreRefused(t *testing.T) {
	for name, opt := range map[string]loop.Option{
		"a post limit of 0":     loop.WithPostLimit(0),
		"a negative post limit": loop.WithPostLimit(-1),
		"a negative spin":       loop.WithSpin(-1),
		"a negative slack":      loop.WithSlack(-1),
		"a negative CPU":        loop.WithPinning(-1),
	} {
		if l, err := loop.Start(opt); err == nil {
			t.Errorf("Start accepted %s", name)
			shut(t, l)
		}
		if _, err := loop.StartGroup(1, opt); err == nil {
			t.Errorf("StartGroup accepted %s", name)
		}
	}
	if _, err := loop.New(loop.WithPostLimit(0)); err == nil {
		t.Error("New accepted a post limit of 0")
	}
}

func TestWithoutPollerWatchIsUnsupported(t *testing.T) {
	l := start(t, loop.WithoutPoller())
	_, err := l.Watch(0, loop.Readable, func(loop.Events) {})
	wantErr(t, "Watch", err, errors.ErrUnsupported)
	_, err = l.NewScope().Watch(0, loop.Readable, func(loop.Events) {})
	wantErr(t, "a scope's Watch", err, errors.ErrUnsupported)
	wantEqual(t, "Watchers", l.Stats().Watchers, 0)
}
