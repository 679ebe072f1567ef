//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package loop_test

import (
	"context"
	"errors"
	"math"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// eachKernelLoop is like eachLoop, for the back ends that watch descriptors.
func eachKernelLoop(t *testing.T, test func(*testing.T, *loop.Loop), opts ...loop.Option) {
	t.Helper()
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		pollertest.ForbidFDLeaks(t)
		test(t, start(t, append(opts, use(b))...))
	})
}

// watch watches fd until the test ends, when it is closed after its watcher.
func watch(t *testing.T, l *loop.Loop, fd *pollertest.FD, ev loop.Events, f func(loop.Events)) *loop.Watcher {
	t.Helper()
	w, err := l.Watch(fd.N, ev, f)
	must(t, err)
	t.Cleanup(func() {
		check(t, w.Close())
		_ = l.Do(context.Background(), nop) // outlast a callback, if the loop is open
	})
	return w
}

// A probe is a watcher that keeps count of its events.
type probe struct {
	*loop.Watcher
	l     *loop.Loop
	calls int
	seen  loop.Events
}

func newProbe(t *testing.T, l *loop.Loop, fd *pollertest.FD, ev loop.Events) *probe {
	t.Helper()
	p := &probe{l: l}
	p.Watcher = watch(t, l, fd, ev, func(ev loop.Events) {
		p.calls++
		p.seen |= ev
	})
	return p
}

// take lets a few turns pass, and returns what has arrived since it was last called.
func (p *probe) take(t *testing.T) (calls int, seen loop.Events) {
	t.Helper()
	settle(t, p.l)
	do(t, p.l, func() { calls, seen, p.calls, p.seen = p.calls, p.seen, 0, 0 })
	return calls, seen
}

// from calls f on the loop, and forgets what had arrived until then.
func (p *probe) from(t *testing.T, f func()) {
	t.Helper()
	do(t, p.l, func() {
		f()
		p.calls, p.seen = 0, 0
	})
}

// wantLevel checks that exactly these conditions are now reported, turn after turn.
func (p *probe) wantLevel(t *testing.T, want loop.Events) {
	t.Helper()
	p.take(t)
	if calls, seen := p.take(t); seen != want || (calls > 1) != (want != 0) {
		t.Errorf("got %v in %d calls, want %v on every turn", seen, calls, want)
	}
}

// wantEdge checks that these conditions have been reported, and are no longer.
func (p *probe) wantEdge(t *testing.T, want loop.Events) {
	t.Helper()
	if _, seen := p.take(t); seen&want != want {
		t.Errorf("got %v, want %v", seen, want)
	}
	if calls, seen := p.take(t); calls > 0 {
		t.Errorf("got %v again", seen)
	}
}

func TestWatchesAreLevelTriggered(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, far := pollertest.Sockets(t)
		p := newProbe(t, l, near, loop.Readable|loop.Writable)
		p.wantLevel(t, loop.Writable)
		far.Send()
		p.wantLevel(t, loop.Readable|loop.Writable)
		near.Fill()
		p.wantLevel(t, loop.Readable)
		near.Drain()
		p.wantLevel(t, 0)
		far.Drain()
		p.wantLevel(t, loop.Writable)
	})
}

func TestEdgeTriggeredWatches(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, far := pollertest.Sockets(t)
		far.Send()
		p := newProbe(t, l, near, loop.Readable|loop.EdgeTriggered)
		p.wantEdge(t, loop.Readable)
		near.Drain()
		far.Send()
		p.wantEdge(t, loop.Readable)

		must(t, p.Set(loop.Readable))
		p.wantLevel(t, loop.Readable)
		do(t, l, func() { check(t, p.Set(loop.Writable|loop.EdgeTriggered)) })
		p.wantEdge(t, loop.Writable)
	})
}

func TestSetChangesTheInterest(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, far := pollertest.Sockets(t)
		far.Send()
		p := newProbe(t, l, near, 0)
		for _, ev := range []loop.Events{loop.Readable, loop.Writable, loop.Readable | loop.Writable, 0} {
			must(t, p.Set(ev))
			p.wantLevel(t, ev)
		}
		wantAsleep(t, l)
	})
}

func TestAnEventWakesALoopWithADistantTimer(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		l.AfterFunc(100*year, nop)
		r, w := pollertest.Pipe(t)
		time.Sleep(200 * us)
		got := make(chan int, 1)
		watch(t, l, r, loop.Readable, func(loop.Events) { got <- r.Drain() })
		for range 2 {
			time.Sleep(200 * us)
			w.Send()
			wantEqual(t, "the number of bytes", receive(t, got), 1)
		}
	})
}

func TestHalfClose(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, far := pollertest.Sockets(t)
		p := newProbe(t, l, near, loop.Readable)
		far.Send()
		far.CloseWrite()
		p.wantLevel(t, loop.Readable|loop.Hangup)
		wantEqual(t, "the data left after the hang-up", near.Drain(), 1)

		// A writer that has read to the end must be able to wait for room.
		near.Fill()
		must(t, p.Set(loop.Writable))
		p.wantLevel(t, 0)
		far.Drain()
		p.wantLevel(t, loop.Writable)
	})
}

func TestAReadersOwnHalfCloseIsNoHangup(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, _ := pollertest.Sockets(t)
		p := newProbe(t, l, near, loop.Readable|loop.Writable)
		near.CloseWrite()
		p.wantLevel(t, loop.Writable)
	})
}

func TestHangupsAndErrorsArriveUnasked(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		test := func(what string, near, far *pollertest.FD, interest, want loop.Events) {
			p := newProbe(t, l, near, interest)
			far.Close()
			if _, seen := p.take(t); seen&(loop.Hangup|loop.Error) != want || seen&^(interest|want) != 0 {
				t.Errorf("%s watched for %v got %v, want %v", what, interest, seen, want)
			}
			must(t, p.Close())
		}
		for _, interest := range []loop.Events{0, loop.Readable, loop.Writable, loop.Readable | loop.Writable} {
			near, far := pollertest.Sockets(t)
			test("a socket", near, far, interest, loop.Hangup)
		}
		r, w := pollertest.Pipe(t)
		test("a pipe's read end", r, w, loop.Readable, loop.Hangup)
		r, w = pollertest.Pipe(t)
		test("a pipe's write end", w, r, loop.Writable, loop.Error)
	})
}

func TestWatchConnFollowsATCPConnection(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		events := make(chan loop.Events, 1)
		next := func(c syscall.Conn, cause func()) loop.Events {
			var w *loop.Watcher
			var err error
			do(t, l, func() {
				w, err = l.WatchConn(c, loop.Readable, func(ev loop.Events) {
					check(t, w.Close())
					events <- ev
				})
			})
			must(t, err)
			cause()
			return receive(t, events)
		}

		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		must(t, err)
		defer func() { check(t, listener.Close()) }()
		var client *net.TCPConn
		wantEqual(t, "the event for a connection", next(listener, func() {
			client, err = net.DialTCP("tcp4", nil, listener.Addr().(*net.TCPAddr))
			must(t, err)
		}), loop.Readable)
		server, err := listener.AcceptTCP()
		must(t, err)

		wantEqual(t, "the event for data", next(server, func() {
			_, err := client.Write([]byte{1})
			must(t, err)
		}), loop.Readable)
		_, err = server.Read(make([]byte, 1)) // package net still works
		must(t, err)

		wantEqual(t, "the event for a reset", next(server, func() {
			must(t, client.SetLinger(0))
			must(t, client.Close())
		}), loop.Readable|loop.Hangup|loop.Error)

		must(t, server.Close())
		_, err = l.WatchConn(server, loop.Readable, func(loop.Events) {})
		wantErr(t, "WatchConn of a closed connection", err, net.ErrClosed)
	})
}

func TestWatchErrorsNameTheCause(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		never := func(loop.Events) { t.Error("a refused watcher was called") }
		file, err := os.CreateTemp(t.TempDir(), "")
		must(t, err)
		defer func() { check(t, file.Close()) }()
		r, w := pollertest.Pipe(t)
		p := newProbe(t, l, r, loop.Readable)
		closed := r.Dup()
		closed.Close()

		for _, c := range []struct {
			fd    int
			want  error
			cause string
		}{
			{-1, unix.EBADF, "descriptor"},
			{math.MaxInt32, unix.EBADF, "descriptor"},
			{math.MinInt + w.N, unix.EBADF, "descriptor"}, // its low bits name an open one
			{closed.N, unix.EBADF, "closed"},
			{int(file.Fd()), unix.EPERM, "regular file"},
			{r.N, loop.ErrWatched, "already"},
		} {
			if _, err := l.Watch(c.fd, loop.Readable, never); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("Watch(%d) returned %v, want %q and %q", c.fd, err, c.cause, c.want)
			}
		}
		_, err = l.Watch(w.N, 0x80, never)
		if err == nil || p.Set(0x80) == nil {
			t.Error("an unknown event was accepted")
		}
		wantPanic(t, "Watch with a nil func", func() { _, _ = l.Watch(w.N, loop.Writable, nil) })
		w.Send()
		p.wantLevel(t, loop.Readable)
		wantEqual(t, "Watchers", l.Stats().Watchers, 1)

		shut(t, l)
		_, err = l.Watch(w.N, loop.Writable, never)
		wantErr(t, "Watch on a closed loop", err, loop.ErrClosed)
		wantErr(t, "Set on a closed loop", p.Set(loop.Writable), loop.ErrClosed)
		wantEqual(t, "the data in a descriptor that is still the caller's", r.Drain(), 1)
	})
}

func TestAClosedWatcherCannotTouchItsSuccessor(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		r, w := pollertest.Pipe(t)
		w.Send()
		old := newProbe(t, l, r, loop.Readable)
		must(t, old.Close())
		old.wantLevel(t, 0)
		wantEqual(t, "Watchers", l.Stats().Watchers, 0)

		successor := newProbe(t, l, r, loop.Readable)
		wantErr(t, "Set", old.Set(0), loop.ErrClosed)
		must(t, old.Close())
		successor.wantLevel(t, loop.Readable)
	})
}

// twoReady makes two watched pipes ready for the same turn. The first callback to
// run is handed the other's descriptor and watcher, and neither may run after it.
func twoReady(t *testing.T, l *loop.Loop, first func(*pollertest.FD, *loop.Watcher)) {
	t.Helper()
	var fds [2]*pollertest.FD
	var watchers [2]*loop.Watcher
	calls, resume := 0, stall(t, l)
	for i := range fds {
		var w *pollertest.FD
		fds[i], w = pollertest.Pipe(t)
		w.Send()
		watchers[i] = watch(t, l, fds[i], loop.Readable, func(loop.Events) {
			if calls++; calls == 1 {
				fds[i].Drain()
				first(fds[1-i], watchers[1-i])
			}
		})
	}
	resume()
	settle(t, l)
	do(t, l, func() { wantEqual(t, "the number of calls", calls, 1) })
}

func TestAnEventAlreadyFetchedReachesNobodyAfterClose(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		empty, _ := pollertest.Pipe(t)
		var successor *loop.Watcher
		twoReady(t, l, func(fd *pollertest.FD, w *loop.Watcher) {
			check(t, w.Close())
			fd.Become(empty)
			var err error
			successor, err = l.Watch(fd.N, loop.Readable, func(ev loop.Events) { t.Errorf("the new watcher got %v", ev) })
			check(t, err)
		})
		must(t, successor.Close())
	})
}

func TestAnEventAlreadyFetchedRespectsANewInterest(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		twoReady(t, l, func(_ *pollertest.FD, w *loop.Watcher) { check(t, w.Set(0)) })
	})
}

func TestADescriptorClosedBeforeItsWatcher(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		bystanderR, bystanderW := pollertest.Pipe(t)
		bystander := newProbe(t, l, bystanderR, loop.Readable)
		r, w := pollertest.Pipe(t)
		reusedR, reusedW := pollertest.Pipe(t)
		other, _ := pollertest.Pipe(t)
		closed, replaced := newProbe(t, l, r, loop.Readable), newProbe(t, l, reusedR, loop.Readable)

		// Duplicates keep both files open, and epoll goes on watching them.
		r.Dup()
		reusedR.Dup()
		reusedR.Become(other)
		r.Close()
		for _, p := range []*probe{closed, replaced} {
			if err := p.Set(loop.Writable); err == nil || !strings.Contains(err.Error(), "closed") {
				t.Errorf("Set returned %v", err)
			}
			must(t, p.Close())
		}
		successor := newProbe(t, l, reusedR, loop.Readable)
		w.Send()
		reusedW.Send()

		wantAsleep(t, l)
		for _, p := range []*probe{closed, replaced, successor} {
			if calls, seen := p.take(t); calls > 0 {
				t.Errorf("another file's %v was delivered", seen)
			}
		}
		bystanderW.Send()
		bystander.wantLevel(t, loop.Readable)
	})
}

func TestWatchClosesTheWatcherOfAClosedDescriptorWithTheSameNumber(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		for _, duplicated := range []bool{false, true} {
			for _, pair := range []func(*testing.T) (a, b *pollertest.FD){pollertest.Sockets, pollertest.Pipe} {
				near, far := pair(t)
				scope := l.NewScope()
				old, err := scope.Watch(near.N, loop.Readable, func(ev loop.Events) { t.Errorf("the old watcher got %v", ev) })
				must(t, err)
				if duplicated { // epoll goes on watching the old file
					near.Dup()
				}
				next, nextFar := pollertest.Sockets(t)
				near.Become(next)

				p := newProbe(t, l, near, loop.Readable)
				wantEqual(t, "Watchers", l.Stats().Watchers, 1)
				wantErr(t, "Set on the old watcher", old.Set(0), loop.ErrClosed)
				must(t, errors.Join(old.Close(), scope.Close()))
				_, err = l.Watch(near.N, loop.Readable, func(loop.Events) {})
				wantErr(t, "a second Watch of the new socket", err, loop.ErrWatched)

				if duplicated {
					far.Send()
				}
				wantAsleep(t, l)
				p.wantLevel(t, 0)
				nextFar.Send()
				p.wantLevel(t, loop.Readable)
				must(t, p.Close())
			}
		}
	})
}

func TestWatchOfAClosedDescriptorSaysSoEvenIfItHasAWatcher(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, _ := pollertest.Sockets(t)
		newProbe(t, l, near, loop.Readable)
		near.Close()
		_, err := l.Watch(near.N, loop.Readable, func(loop.Events) {})
		wantErr(t, "Watch", err, unix.EBADF)
		wantEqual(t, "Watchers", l.Stats().Watchers, 0)
	})
}

func TestARefusedWatchRepeatsAnEdgeOnlyOnKqueue(t *testing.T) {
	eachSystem(t, func(t *testing.T, l *loop.Loop, goos string) {
		near, _ := pollertest.Sockets(t)
		p := newProbe(t, l, near, loop.Writable|loop.EdgeTriggered)
		p.wantEdge(t, loop.Writable)
		_, err := l.Watch(near.N, loop.Readable, func(loop.Events) {})
		wantErr(t, "a second Watch", err, loop.ErrWatched)
		if calls, _ := p.take(t); calls > 1 || calls == 1 && goos == "linux" {
			t.Errorf("the first watcher got %d more calls", calls)
		}
	})
}

func TestABrokenPipeIsStillWatched(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		r, w := pollertest.Pipe(t)
		p := newProbe(t, l, w, loop.Writable)
		r.Close()
		p.take(t)
		_, err := l.Watch(w.N, loop.Writable, func(loop.Events) {})
		wantErr(t, "a second Watch", err, loop.ErrWatched)
		p.wantLevel(t, loop.Writable|loop.Error)
	})
}

func TestAZeroWatcherNamesItsConstructor(t *testing.T) {
	for _, w := range []*loop.Watcher{nil, {}} {
		for name, method := range map[string]func() error{"Set": func() error { return w.Set(0) }, "Close": w.Close} {
			func() {
				defer func() {
					if p, _ := recover().(string); !strings.Contains(p, "made by Watch") {
						t.Errorf("%s panicked with %q", name, p)
					}
				}()
				_ = method()
			}()
		}
	}
}

func TestNoEdgeIsLostAmongManyWatchers(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		const n = 100
		var calls atomic.Int64
		_, w := pollertest.Pipe(t)
		resume := stall(t, l)
		for range n {
			watch(t, l, w.Dup(), loop.Writable|loop.EdgeTriggered, func(loop.Events) { calls.Add(1) })
		}
		resume()
		settle(t, l)
		wantEqual(t, "the number of calls", calls.Load(), n)
		wantEqual(t, "Watchers", l.Stats().Watchers, n)
	})
}

func TestWatchersChangeFromManyGoroutinesUntilClose(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		var fds [3]*pollertest.FD
		for i := range fds {
			fds[i], _ = pollertest.Sockets(t)
		}
		together(len(fds), func(g int) {
			for i := range 50 {
				if g == 0 && i == 40 {
					check(t, l.Close())
				}
				var late atomic.Int32
				var closed atomic.Bool
				w, err := l.Watch(fds[g].N, loop.Writable, func(loop.Events) {
					if closed.Load() && late.Add(1) > 1 {
						t.Error("a second callback started after Close")
					}
				})
				if err == nil {
					err = errors.Join(w.Set(loop.Readable|loop.Writable), w.Close())
					closed.Store(true)
				}
				if err != nil {
					wantErr(t, "Watch or Set", err, loop.ErrClosed)
				}
			}
		})
		wantClosed(t, l)
	})
}

func TestAPanickingWatcherLosesNoOtherEvent(t *testing.T) {
	handled := make(chan struct{}, 3)
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		_, w := pollertest.Pipe(t)
		resume := stall(t, l)
		for range cap(handled) {
			watch(t, l, w.Dup(), loop.Writable|loop.EdgeTriggered, func(loop.Events) { panic("watcher") })
		}
		resume()
		for range cap(handled) {
			receive(t, handled)
		}
	}, loop.WithPanicHandler(func(any) { handled <- struct{}{} }))
}

func TestClosingAScopeStopsItsWatchers(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		near, _ := pollertest.Sockets(t)
		r, w, err := os.Pipe()
		must(t, err)
		defer func() { check(t, errors.Join(r.Close(), w.Close())) }()
		scope, calls := l.NewScope(), 0
		closeScope := func(loop.Events) {
			calls++
			check(t, scope.Close())
		}
		resume := stall(t, l)
		watcher, err := scope.Watch(near.N, loop.Writable, closeScope)
		must(t, err)
		_, err = scope.WatchConn(w, loop.Writable, closeScope)
		must(t, err)
		resume()

		wantAsleep(t, l)
		wantEqual(t, "the number of calls", calls, 1)
		wantEqual(t, "Watchers", l.Stats().Watchers, 0)
		wantErr(t, "Set", watcher.Set(loop.Writable), loop.ErrClosed)
		_, err = scope.Watch(near.N, loop.Writable, closeScope)
		wantErr(t, "Watch in a closed scope", err, loop.ErrClosed)
		newProbe(t, l, near, loop.Writable).wantLevel(t, loop.Writable)
	})
}
