package precise_test

import (
	"context"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge/precise"
)

func liveBytes() int64 {
	runtime.GC()
	runtime.GC() // empties sync.Pools
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

// ownGoroutines counts the goroutines that are in the package's code.
func ownGoroutines() (n int) {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if strings.Contains(stack, "verge/precise.") {
			n++
		}
	}
	return n
}

func TestNoGoroutineIsLeft(t *testing.T) {
	for name, wait := range waits {
		wait(200 * us)
		eventually(t, "no goroutine was left by "+name, func() bool { return ownGoroutines() == 0 })
	}
}

func TestPendingTimersAndChildContextsNeedNoGoroutine(t *testing.T) {
	const n = 1000
	before := runtime.NumGoroutine()
	for range n {
		ctx, cancel := precise.WithTimeout(context.Background(), time.Second)
		_, cancelChild := context.WithCancel(ctx)
		timer := precise.AfterFunc(time.Hour, func() {})
		t.Cleanup(func() { cancelChild(); cancel(); timer.Stop() })
	}
	if added := runtime.NumGoroutine() - before; added > n/10 {
		t.Errorf("%d of each started %d goroutines", n, added)
	}
}

func TestAbandonedTimersAndTickersAreCollected(t *testing.T) {
	var left atomic.Int32
	watch := func(timer *precise.Timer) {
		left.Add(1)
		runtime.AddCleanup(timer, func(int) { left.Add(-1) }, 0)
	}
	watch(precise.NewTimer(time.Hour))
	stopped := precise.AfterFunc(time.Hour, func() {})
	stopped.Stop()
	watch(stopped)
	watch(precise.AfterFunc(0, func() {}))
	for range 100 {
		<-precise.NewTicker(300 * us).C
		precise.NewTicker(20 * ms)
	}
	eventually(t, "the timers and the tickers' wake-ups were gone", func() bool {
		runtime.GC()
		return left.Load() == 0 && precise.WakeUps() == 0
	})
}

func TestATickerThatIsHeldByItsChannelStaysPrecise(t *testing.T) {
	eventually(t, "no wake-up was left", func() bool { runtime.GC(); return precise.WakeUps() == 0 })
	c := precise.NewTicker(ms).C
	for range 5 {
		<-c
		runtime.GC()
	}
	if n := precise.WakeUps(); n != 1 {
		t.Errorf("%d wake-ups for one ticker", n)
	}
	<-c
}

func TestStoppingRemovesTheWakeUp(t *testing.T) {
	eventually(t, "no wake-up was left", func() bool { runtime.GC(); return precise.WakeUps() == 0 })
	timer, ticker := precise.NewTimer(time.Second), precise.NewTicker(time.Second)
	_, cancel := precise.WithTimeout(context.Background(), time.Second)
	timer.Reset(time.Second)
	ticker.Reset(time.Second)
	timer.Stop()
	ticker.Stop()
	cancel()
	if n := precise.WakeUps(); n != 0 {
		t.Errorf("%d wake-ups are left", n)
	}
}

func TestMemoryComesBackAfterABurst(t *testing.T) {
	const n, survivorEvery = 200_000, 1000
	for name, start := range map[string]func() func() bool{
		"funcs":    func() func() bool { return precise.AfterFunc(time.Hour, func() {}).Stop },
		"channels": func() func() bool { return precise.NewTimer(time.Second).Stop },
	} {
		t.Run(name, func(t *testing.T) {
			before := liveBytes()
			stops := make([]func() bool, n)
			for i := range stops {
				stops[i] = start()
			}
			peak := liveBytes() - before
			for i, stop := range stops {
				if i%survivorEvery == 0 {
					defer stop()
				} else {
					stop()
				}
			}
			eventually(t, "the memory came back", func() bool {
				start()() // a light load goes on
				time.Sleep(50 * ms)
				return liveBytes()-before < peak/20
			})
		})
	}
}
