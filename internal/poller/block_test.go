//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller_test

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
)

// block is one Block, and the Poll that must follow it.
func block(t *testing.T, p poller.Poller, now, deadline verge.Time) {
	t.Helper()
	must(t, p.(poller.Blocker).Block(now, deadline))
	_, err := p.Poll(0)
	must(t, err)
}

func wake(p poller.Poller) { p.(poller.Blocker).Wake() }

// sleep blocks until d has passed, and returns how many calls that took.
func sleep(t *testing.T, p poller.Poller, d time.Duration) (blocks int) {
	t.Helper()
	deadline := verge.Now().Add(d)
	for now := deadline.Add(-d); now < deadline; now = verge.Now() {
		block(t, p, now, deadline)
		blocks++
	}
	return blocks
}

func TestBlockEndsAtTheDeadline(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		for _, d := range []time.Duration{1, time.Microsecond, 3 * time.Millisecond, 100 * time.Microsecond} {
			if blocks := sleep(t, p, d); blocks > 8 {
				t.Errorf("%v took %d calls", d, blocks)
			}
		}
	})
}

func TestWakesCoalesceAndEndTheNextBlock(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		for range 100 {
			wake(p)
		}
		now := verge.Now()
		block(t, p, now, now.Add(time.Hour))
		if blocks := sleep(t, p, 2*time.Millisecond); blocks > 8 {
			t.Errorf("the wake-ups ended %d more calls", blocks)
		}
	})
}

func TestBlockAndWakeDoNotAllocate(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		if n := testing.AllocsPerRun(20, func() {
			wake(p)
			sleep(t, p, 50*time.Microsecond)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestKernelTimerIsSetOnlyWhenItWouldBeLate(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p, now := open(t, b), verge.Now()
		calls := pollertest.CountCalls(t, "timerfd_settime", "kevent")
		for i := range time.Duration(100) {
			wake(p)
			block(t, p, now, now.Add(time.Hour+i))
		}
		if n := calls.Load(); n > 201 || b.Name == "epoll" && n > 1 { // kevent also blocks and polls
			t.Errorf("100 receding deadlines took %d calls", n)
		}
		sleep(t, p, time.Millisecond) // an earlier one must still be met
		sleep(t, p, time.Millisecond) // and so must one after the timer has rung
	})
}

func TestAFailedWakeLeavesBlockToItsDeadline(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		pollertest.FailCalls(t, "write", unix.ENOMEM)
		wake(p)
		if blocks := sleep(t, p, time.Millisecond); blocks > 8 {
			t.Errorf("%d calls", blocks)
		}
	})
}

func TestAwaitEndsWithAnEventOrClose(t *testing.T) {
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		pollertest.ForbidFDLeaks(t)
		p, err := b.Open()
		must(t, err)
		r, w := pollertest.Pipe(t)
		k, ended := add(t, p, r, poller.Readable), make(chan error)
		await := func() { ended <- p.Await() }

		if p.Ready() {
			t.Error("ready with no event")
		}
		for !p.Ready() {
			go await()
			w.Send()
			must(t, <-ended)
		}
		expect(t, p, report{k: poller.Readable}) // neither call took the event

		must(t, p.Remove(k))
		go await()
		time.Sleep(time.Millisecond)
		must(t, p.Close())
		must(t, <-ended)
		must(t, p.Await())
	})
}
