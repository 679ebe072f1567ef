//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package loop_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// eachSystem is eachKernelLoop for a test whose outcome depends on the system.
func eachSystem(t *testing.T, test func(t *testing.T, l *loop.Loop, goos string)) {
	t.Helper()
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		pollertest.ForbidFDLeaks(t)
		test(t, start(t, use(b)), b.GOOS)
	})
}

// A closing is one order of watching a pipe and closing its other end.
type closing func(t *testing.T, l *loop.Loop, near, far *pollertest.FD, ev loop.Events) *probe

var closings = map[string]closing{
	"before Watch": func(t *testing.T, l *loop.Loop, near, far *pollertest.FD, ev loop.Events) *probe {
		far.Close()
		return newProbe(t, l, near, ev)
	},
	"after Watch": func(t *testing.T, l *loop.Loop, near, far *pollertest.FD, ev loop.Events) *probe {
		p := newProbe(t, l, near, ev)
		p.take(t)
		p.from(t, far.Close)
		return p
	},
	"before Set": func(t *testing.T, l *loop.Loop, near, far *pollertest.FD, ev loop.Events) *probe {
		p := newProbe(t, l, near, 0)
		p.from(t, func() {
			far.Close()
			check(t, p.Set(ev))
		})
		return p
	},
	"reported before Set": func(t *testing.T, l *loop.Loop, near, far *pollertest.FD, ev loop.Events) *probe {
		p := newProbe(t, l, near, ev^loop.EdgeTriggered)
		far.Close()
		p.take(t)
		p.from(t, func() { check(t, p.Set(ev)) })
		return p
	},
}

// eachClosing runs test for a pipe and for a named FIFO, in every order of closing, with
// and without EdgeTriggered.
func eachClosing(t *testing.T, test func(t *testing.T, l *loop.Loop, r, w *pollertest.FD, c closing, trigger loop.Events)) {
	eachSystem(t, func(t *testing.T, l *loop.Loop, goos string) {
		for name, c := range closings {
			for _, trigger := range []loop.Events{0, loop.EdgeTriggered} {
				t.Run(fmt.Sprint("pipe/", name, "/", trigger), func(t *testing.T) {
					r, w := pollertest.Pipe(t)
					test(t, l, r, w, c, trigger)
				})
				if goos == "darwin" {
					continue
				}
				t.Run(fmt.Sprint("FIFO/", name, "/", trigger), func(t *testing.T) {
					_, ends := pollertest.FIFO(t, unix.O_RDONLY, unix.O_WRONLY)
					test(t, l, ends[0], ends[1], c, trigger)
				})
			}
		}
	})
}

// wantEnd checks that of Hangup and Error only end is reported, with at least ready,
// and as often as the trigger asks.
func (p *probe) wantEnd(t *testing.T, trigger, end, ready loop.Events) {
	t.Helper()
	calls, seen := p.take(t)
	if seen&(loop.Hangup|loop.Error|ready) != end|ready || (calls > 1) != (trigger == 0) {
		t.Errorf("got %v in %d calls, want %v", seen, calls, end|ready)
	}
	if calls, _ = p.take(t); (calls > 0) != (trigger == 0) {
		t.Errorf("then %d more calls", calls)
	}
}

func TestAPipesReaderGetsTheDataAndAHangup(t *testing.T) {
	eachClosing(t, func(t *testing.T, l *loop.Loop, r, w *pollertest.FD, c closing, trigger loop.Events) {
		w.Send()
		c(t, l, r, w, loop.Readable|trigger).wantEnd(t, trigger, loop.Hangup, loop.Readable)
		wantEqual(t, "the data left", r.Drain(), 1)
	})
}

func TestAnEmptyPipesReaderGetsAHangup(t *testing.T) {
	eachClosing(t, func(t *testing.T, l *loop.Loop, r, w *pollertest.FD, c closing, trigger loop.Events) {
		c(t, l, r, w, loop.Readable|trigger).wantEnd(t, trigger, loop.Hangup, 0)
	})
}

func TestAPipesWriterGetsAnError(t *testing.T) {
	eachClosing(t, func(t *testing.T, l *loop.Loop, r, w *pollertest.FD, c closing, trigger loop.Events) {
		c(t, l, w, r, loop.Writable|trigger).wantEnd(t, trigger, loop.Error, loop.Writable)
	})
}

func TestAFullPipesWriterGetsAnError(t *testing.T) {
	eachClosing(t, func(t *testing.T, l *loop.Loop, r, w *pollertest.FD, c closing, trigger loop.Events) {
		w.Fill()
		c(t, l, w, r, loop.Writable|trigger).wantEnd(t, trigger, loop.Error, 0)
	})
}

func TestAPausedWatcherIsCalledOnceWhenItsPeerCloses(t *testing.T) {
	eachKernelLoop(t, func(t *testing.T, l *loop.Loop) {
		test := func(what string, near, far *pollertest.FD, interest, want loop.Events) {
			for _, paused := range []loop.Events{0, loop.Hangup | loop.Error} {
				p := newProbe(t, l, near, interest)
				p.from(t, func() {
					check(t, p.Set(paused))
					far.Close()
				})
				if calls, seen := p.take(t); calls != 1 || seen != want {
					t.Errorf("%s got %v in %d calls, want %v in one", what, seen, calls, want)
				}
				must(t, p.Set(paused))
				wantAsleep(t, l)
				if calls, _ := p.take(t); calls > 0 {
					t.Errorf("%s got %d more calls", what, calls)
				}

				must(t, p.Set(interest))
				p.wantEnd(t, 0, want, 0)
				must(t, p.Close())
			}
		}
		near, far := pollertest.Sockets(t)
		test("a socket", near, far, loop.Readable, loop.Hangup)
		r, w := pollertest.Pipe(t)
		test("a pipe's reader", r, w, loop.Readable, loop.Hangup)
		r, w = pollertest.Pipe(t)
		test("a pipe's writer", w, r, loop.Writable, loop.Error)
	})
}

func TestAPipeThatWasNeverWatchedForADirection(t *testing.T) {
	eachSystem(t, func(t *testing.T, l *loop.Loop, goos string) {
		var either loop.Events
		if slices.Contains([]string{"dragonfly", "freebsd", "openbsd"}, goos) { // the two ends are alike
			either = loop.Hangup | loop.Error
		}
		for _, when := range []string{"before Watch", "after Watch"} {
			r, w := pollertest.Pipe(t)
			closings[when](t, l, r, w, 0).wantEnd(t, loop.EdgeTriggered, loop.Hangup|either, 0)

			r, w = pollertest.Pipe(t)
			closings[when](t, l, w, r, 0).wantEnd(t, loop.EdgeTriggered, loop.Error|either, 0)

			r, w = pollertest.Pipe(t)
			w.Send()
			p := closings[when](t, l, r, w, 0)
			p.wantEnd(t, loop.EdgeTriggered, loop.Hangup, 0)
			must(t, p.Set(loop.Readable|loop.Writable))
			p.wantEnd(t, 0, loop.Hangup, loop.Readable)
			wantEqual(t, "the data left", r.Drain(), 1)
			must(t, p.Close())
		}
	})
}

func TestANamedFIFOWorksOrSaysWhyNot(t *testing.T) {
	eachSystem(t, func(t *testing.T, l *loop.Loop, goos string) {
		path, ends := pollertest.FIFO(t, unix.O_RDONLY, unix.O_WRONLY, unix.O_RDWR)
		for _, unlink := range []bool{false, true} {
			if unlink {
				must(t, os.Remove(path))
			}
			for _, end := range ends[:2] {
				w, err := l.Watch(end.N, 0, func(ev loop.Events) { t.Errorf("got %v", ev) })
				if err == nil {
					must(t, w.Close())
				}
				if refused := errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), "named FIFO"); refused != (goos == "darwin") || !refused && err != nil {
					t.Errorf("Watch returned %v", err)
				}
			}

			p := newProbe(t, l, ends[2], loop.Readable)
			ends[1].Send()
			p.wantLevel(t, loop.Readable)
			ends[2].Drain()
			p.wantLevel(t, 0)
			must(t, p.Close())
		}
	})
}

func TestADeviceWorksOrSaysWhyNot(t *testing.T) {
	eachSystem(t, func(t *testing.T, l *loop.Loop, goos string) {
		n, err := unix.Open(os.DevNull, unix.O_RDONLY, 0)
		must(t, err)
		defer func() { check(t, unix.Close(n)) }()
		w, err := l.Watch(n, loop.Readable, func(loop.Events) {})
		switch {
		case errors.Is(err, errors.ErrUnsupported) && strings.Contains(err.Error(), "this device"):
		case goos == "darwin":
			t.Errorf("Watch returned %v, want it to name the device as the cause", err)
		case err == nil:
			must(t, w.Close())
		case !strings.Contains(err.Error(), "always ready"):
			t.Errorf("Watch returned %v, which names no cause", err)
		}
		wantEqual(t, "Watchers", l.Stats().Watchers, 0)
	})
}
