package loop_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

func TestABusyOrSleepingLoopSharesOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		settle(t, l)
		runtime.GC() // would hang if the wait could not be preempted
		do(t, l, func() { hogs["a timer with no delay"](l) })
		time.Sleep(ms) // the runtime's own timers must still run
		do(t, l, nop)
	})
}

// A blockSpy has a func wrap each block in the kernel.
type blockSpy struct {
	poller.Poller
	poller.Blocker
	around func(block func())
}

func (p blockSpy) Block(now, deadline verge.Time) (err error) {
	p.around(func() { err = p.Blocker.Block(now, deadline) })
	return err
}

// spyOnBlocks returns the option that selects b, with a blockSpy.
func spyOnBlocks(b pollertest.Backend, around func(block func())) loop.Option {
	return loop.WithBackend(func() (poller.Poller, error) {
		p, err := b.Open()
		blocker, _ := p.(poller.Blocker)
		return blockSpy{p, blocker, around}, err
	})
}

// A loop that blocks keeps its processor. If no other were free, goroutines that it
// had woken would wait, and nobody would read the runtime's network poller.
func TestLoopsNeverBlockOnEveryProcessor(t *testing.T) {
	for procs := 1; procs <= 2; procs++ {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
		pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
			var blocking, blocks, allBlocked, calls atomic.Int64
			for range procs {
				l := start(t, spyOnBlocks(b, func(block func()) {
					if blocks.Add(1); blocking.Add(1) == int64(procs) {
						allBlocked.Add(1)
					}
					block()
					blocking.Add(-1)
				}))
				l.EveryFunc(500*us, func() { calls.Add(1) })
			}
			eventually(t, "the repeats have run", func() bool { return calls.Load() > 100 })
			if n := allBlocked.Load(); n > 0 {
				t.Errorf("%d of %d blocks left none of %d processors free", n, blocks.Load(), procs)
			}
		})
	}
}

// Goroutines that hand over to each other leave the global run queue unread for 61
// time slices. The test compares counts, so a slow machine changes nothing.
func TestALoopKeepsUpWithPackageTimeInABusyProcess(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("the runtime does not preempt here")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		var stopped atomic.Bool
		var chains sync.WaitGroup
		defer chains.Wait()
		defer stopped.Store(true)
		for range 64 {
			chains.Go(func() {
				for done := make(chan struct{}); !stopped.Load(); <-done {
					go func() { done <- struct{}{} }()
				}
			})
		}

		// A runtime timer that fires just as any goroutine is woken sends it to the back of its
		// run queue, so about one race in a thousand is lost by chance.
		for range 3 {
			if outrunsPackageTime(t, l) {
				return
			}
		}
		t.Error("three times, package time made 100 calls before the loop made 10")
	})
}

// outrunsPackageTime reports whether a 1 ms repeat on l makes 10 calls before one of package
// time makes 100.
func outrunsPackageTime(t *testing.T, l *loop.Loop) bool {
	const enough = 10
	var own, std atomic.Int64
	finished := newSignal()
	var tick func()
	tick = func() {
		if std.Add(1) == 10*enough {
			finished.raise()
		} else if own.Load() < enough {
			time.AfterFunc(ms, tick)
		}
	}
	defer l.EveryFunc(ms, func() {
		if own.Add(1) == enough {
			finished.raise()
		}
	}, loop.FixedDelay()).Stop()
	time.AfterFunc(ms, tick)
	finished.await(t)
	return own.Load() >= enough
}
