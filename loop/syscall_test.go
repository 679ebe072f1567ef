//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package loop_test

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// A fault makes the nth system call fail, and if it lasts, later ones of that name.
type fault struct {
	errno unix.Errno
	lasts bool
	nth   int

	mu    sync.Mutex
	calls int
	name  string // of the call that failed
}

func (f *fault) intercept(name string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls++
	if f.calls == f.nth || f.lasts && name == f.name {
		f.name = name
		return f.errno
	}
	return nil
}

// mayPassUnreported reports whether the loop is right to carry on in silence.
func (f *fault) mayPassUnreported() bool {
	switch f.name {
	case "epoll_ctl", "kevent": // a deletion that finds the descriptor closed
		return f.errno == unix.EBADF || f.errno == unix.EPERM
	case "write": // a wake-up that the loop turned out not to need
		return true
	case "poll", "ppoll": // a probe, whose failure just makes the loop look for itself
		return true
	}
	return false
}

// liveALife takes a loop through every system call that it has, and returns the
// errors that it was given. Whatever the loop accepts must happen, unless the
// loop stops and says why.
func liveALife(t *testing.T, backend loop.Option) (errs []error) {
	opts := []loop.Option{backend}
	if runtime.GOOS == "linux" {
		opts = append(opts, loop.WithPinning())
	}
	l, err := loop.Start(opts...)
	if err != nil {
		return []error{err}
	}
	await := func(s signal) {
		select {
		case <-s.c:
		case <-l.Done():
			if l.Err() == nil {
				t.Error("the loop stopped without an error")
			}
		case <-time.After(hangGuard):
			t.Fatal("the loop hangs")
		}
	}
	sleep := func() {
		fired := newSignal()
		l.AfterFunc(50*us, fired.raise)
		await(fired)
	}

	near, far := pollertest.Sockets(t)
	duplicate := near.Dup()
	defer duplicate.Close()
	defer far.Close()
	defer near.Close()

	sleep()
	ready := newSignal()
	w, err := l.Watch(near.N, loop.Writable|loop.EdgeTriggered, func(loop.Events) { ready.raise() })
	errs = append(errs, err)
	if err == nil {
		await(ready)
		errs = append(errs, w.Set(loop.Readable), w.Close())
	}
	if w, err = l.Watch(near.N, loop.Readable, func(loop.Events) {}); err == nil {
		near.Close() // too soon, which epoll has to clean up after
		err = w.Close()
	}
	errs = append(errs, err)
	far.Send()
	sleep()
	sleep()

	ran := false
	accepted := l.Post(func() {
		ran = true
		check(t, l.Close())
	}) == nil
	receive(t, l.Done())
	wantEqual(t, "whether the post ran", ran, accepted)
	return slices.DeleteFunc(append(errs, l.Err()), func(err error) bool {
		return err == nil || l.Err() != nil && errors.Is(err, loop.ErrClosed)
	})
}

func TestEverySystemCallFailsInTurn(t *testing.T) {
	kinds := []*fault{
		{errno: unix.ENOMEM}, {errno: unix.EBADF}, {errno: unix.EINTR}, {errno: unix.EMFILE}, {errno: unix.EPERM},
		{errno: unix.ENOMEM, lasts: true},
	}
	if quick() {
		kinds = kinds[:2]
	}
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		pollertest.ForbidFDLeaks(t)
		backend := use(b)
		for _, kind := range kinds {
			for nth := 1; ; nth++ {
				f := &fault{errno: kind.errno, lasts: kind.lasts, nth: nth}
				restore := poller.Intercept(f.intercept)
				errs := liveALife(t, backend)
				restore()

				for _, err := range errs {
					if f.errno == unix.EINTR || !errors.Is(err, f.errno) || !strings.Contains(err.Error(), f.name) {
						t.Errorf("%q from %s, call %d, gave %v", f.errno, f.name, nth, err)
					}
				}
				if f.name == "" {
					break
				}
				if len(errs) == 0 && f.errno != unix.EINTR && !f.mayPassUnreported() {
					t.Errorf("%q from %s, call %d, went unreported", f.errno, f.name, nth)
				}
				if f.calls > 200 {
					t.Fatalf("%q from %s, call %d, led to %d calls", f.errno, f.name, nth, f.calls)
				}
			}
		}
	})
}

func TestAWakeUpThatCannotBeSentLosesNoPost(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		pollertest.FailCalls(t, "write", unix.ENOMEM)
		for range 100 {
			do(t, l, nop)
		}
	})
}

func TestAWatcherOutlivesAFailureToCheckItsDescriptor(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, _ := pollertest.Sockets(t)
		p := newProbe(t, l, near, loop.Writable)
		do(t, l, func() {
			defer poller.Intercept(func(name string) error {
				if name == "epoll_ctl" || name == "kevent" {
					return unix.ENOMEM
				}
				return nil
			})()
			_, err := l.Watch(near.N, loop.Readable, func(loop.Events) {})
			wantErr(t, "a second Watch", err, unix.ENOMEM)
		})
		p.wantLevel(t, loop.Writable)
	})
}

func TestAScopeClosesEvenIfItsWatchersFailTo(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		_, w := pollertest.Pipe(t)
		scope := l.NewScope()
		do(t, l, func() {
			_, err := scope.Watch(w.N, loop.Writable, func(loop.Events) { t.Error("a closed watcher was called") })
			check(t, err)
			defer poller.Intercept(func(string) error { return unix.ENOMEM })()
			wantErr(t, "Close", scope.Close(), unix.ENOMEM)
		})
		wantAsleep(t, l)
	})
}

func TestTimersCostNoSystemCallsInABusyLoop(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		calls, done := pollertest.CountCalls(t), newSignal()
		do(t, l, func() {
			for i := range time.Duration(1000) {
				l.AfterFunc(time.Hour-i*time.Second, nop).Reset(0)
				l.AfterFunc(time.Minute-i*ms, nop).Stop()
			}
			l.AfterFunc(0, done.raise)
		})
		done.await(t)
		if n := calls.Load(); n > 50 {
			t.Errorf("%d system calls for 2,000 timers", n)
		}
	})
}
