package loop_test

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
	"github.com/verge/verge/loop/internal/poller"
	"github.com/verge/verge/loop/internal/pollertest"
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

// sleepSpy calls a func whenever the loop is about to block.
type sleepSpy struct {
	poller.Poller
	beforeSleep func()
}

func (p sleepSpy) Wait(now, deadline verge.Time, watched int) ([]poller.Event, error) {
	if deadline > now {
		p.beforeSleep()
	}
	return p.Poller.Wait(now, deadline, watched)
}

// A blocked system call keeps its processor for a while, and with it any
// goroutine that is waiting there.
func TestAWokenGoroutineRunsBeforeTheLoopBlocks(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	pollertest.EachKernel(t, func(t *testing.T, b pollertest.Backend) {
		var woken atomic.Bool
		var stranded atomic.Int64
		l := start(t, loop.WithBackend(func() (poller.Poller, error) {
			p, err := b.Open()
			return sleepSpy{p, func() {
				if woken.Load() {
					stranded.Add(1)
				}
			}}, err
		}))
		wake := make(chan struct{})
		l.EveryFunc(ms, func() {
			select {
			case wake <- struct{}{}: // only to a goroutine that is parked
				woken.Store(true)
			default:
			}
		}, loop.FixedDelay())
		const wakings = 10
		for range wakings {
			receive(t, wake)
			woken.Store(false)
		}
		if n := stranded.Load(); n > wakings/2 { // a yield is a hint, which the scheduler may ignore
			t.Errorf("the loop blocked ahead of the goroutine after %d of %d wakings", n, wakings)
		}
	})
}
