package wait

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/poller"
)

// newWaiter returns a Waiter that can only park or spin, as on Windows.
func newWaiter(t *testing.T, spin time.Duration) *Waiter {
	t.Helper()
	p, _ := poller.OpenPortable() // it cannot fail
	w, err := New(p, Config{Spin: spin, Watched: new(atomic.Int32)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}

// fillProcessor leaves the test one processor, for which goroutines always wait. They
// hand over to each other, so the global run queue is seldom read.
func fillProcessor(t *testing.T) {
	if runtime.GOARCH == "wasm" {
		t.Skip("the runtime does not preempt here")
	}
	procs := runtime.GOMAXPROCS(1)
	var stopped atomic.Bool
	var chains sync.WaitGroup
	for range 8 {
		chains.Go(func() {
			for done := make(chan struct{}); !stopped.Load(); <-done {
				go func() { done <- struct{}{} }()
			}
		})
	}
	t.Cleanup(func() {
		stopped.Store(true)
		chains.Wait()
		runtime.GOMAXPROCS(procs)
	})
}

func TestSpinsThroughTheEndOfEveryWait(t *testing.T) {
	const spinFor = time.Millisecond
	w := newWaiter(t, spinFor)
	for i := range 300 {
		now := verge.Now()
		if p := w.plan(now, now, now.Add(spinFor)); p.way != spin {
			t.Fatalf("wait %d would sleep through its end", i)
		}
		if p := w.plan(now, now, now.Add(3*spinFor)); p.way != park || p.until != now.Add(2*spinFor) {
			t.Fatalf("wait %d would sleep for %v, want %v", i, p.until.Sub(now), 2*spinFor)
		}
		deadline := now.Add(20 * time.Microsecond)
		if _, _, err := w.Wait(deadline); err != nil || verge.Now() < deadline {
			t.Fatalf("wait %d ended early, with %v", i, err)
		}
	}
}

func TestALongLeadIsCutShortInABusyProcess(t *testing.T) {
	fillProcessor(t)
	w, now := newWaiter(t, 0), verge.Now()
	w.parkLead = alarm.Lead(time.Millisecond)
	deadline := now.Add(time.Second)
	if lead := deadline.Sub(w.plan(now, now, deadline).until); lead != time.Duration(maxBusyLead) {
		t.Errorf("the lead is %v, want %v", lead, time.Duration(maxBusyLead))
	}
}

func TestPollsOnlyAfterAQuickEvent(t *testing.T) {
	for name, spoil := range map[string]func(*testing.T, *Waiter){
		"a slow event":   func(_ *testing.T, w *Waiter) { w.eventGap = maxPoll },
		"no descriptors": func(_ *testing.T, w *Waiter) { w.Watched.Store(0) },
		"slack":          func(_ *testing.T, w *Waiter) { w.Slack = 1 },
		"a fake clock":   func(_ *testing.T, w *Waiter) { w.realTime = false },
		"a busy process": func(t *testing.T, _ *Waiter) { fillProcessor(t) },
		"a wait with no event": func(t *testing.T, w *Waiter) {
			w.Watched.Store(0) // this poller cannot wait for descriptors
			if _, _, err := w.Wait(verge.Now().Add(100 * time.Millisecond)); err != nil {
				t.Fatal(err)
			}
			w.Watched.Store(1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			if runtime.GOMAXPROCS(0) == 1 {
				t.Skip("no processor is ever idle")
			}
			w := newWaiter(t, 0)
			w.Watched.Store(1)
			for w.eventGap = 0; w.pollTime(0, 1) != maxPoll; { // until the runtime's own goroutines rest
				runtime.Gosched()
			}
			if spoil(t, w); w.pollTime(0, 1) != 0 {
				t.Error("it still polls")
			}
		})
	}
}

// A pollHook calls a func in each poll.
type pollHook struct {
	poller.Poller
	during func()
}

func (p pollHook) Poll(int) ([]poller.Event, error) {
	p.during()
	return nil, nil
}

func TestAWaitThatIsWokenEndsWithATimeAfterTheWake(t *testing.T) {
	w := newWaiter(t, time.Hour)
	var wokenAt verge.Time
	w.Watched.Store(1)
	w.poller = pollHook{w.poller, sync.OnceFunc(func() {
		for wokenAt = verge.Now().Add(time.Microsecond); verge.Now() < wokenAt; {
		}
		w.Wake()
	})}
	if now, _, err := w.Wait(verge.Now().Add(time.Minute)); err != nil || now < wokenAt {
		t.Errorf("it ended %v after the Wake, with %v", now.Sub(wokenAt), err)
	}
}

func TestYieldMarkersDoNotPileUp(t *testing.T) {
	fillProcessor(t)
	w := newWaiter(t, 0)
	for range 20 {
		w.yieldAt = 0
		w.yield(verge.Now(), poller.Forever)
	}
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	// One may be about to end when the next starts.
	if n := strings.Count(string(stacks), "(*Waiter).yield in goroutine"); n > 2 {
		t.Errorf("%d markers are waiting", n)
	}
}
