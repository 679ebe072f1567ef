package timerq

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
)

// A goroutine can be preempted between reading the clock and taking the lock, so each
// call here gets a reading from some while ago.
func TestStaleReadingsLoseNothing(t *testing.T) {
	for seed := range uint64(12) {
		rng, size := rand.New(rand.NewPCG(seed, 3)), 2<<(seed*3/2)
		var q Queue[verge.Time] // each value is its entry's deadline, or 0 if that is stopped
		q.Init(0, false)
		entries, clock := make([]Entry[verge.Time], size), verge.Time(time.Hour)
		upTo := func(bits int) verge.Time { return verge.Time(rng.Int64N(1 << rng.IntN(bits))) }
		collect := func(now verge.Time) {
			for _, d := range q.Collect(now, nil) {
				if !d.Entry.Claim() || d.Deadline != d.Entry.Value || d.Deadline > now {
					t.Fatalf("seed %d: at %d, collected for %d an entry that was due at %d", seed, now, d.Deadline, d.Entry.Value)
				}
				d.Entry.Value = 0
			}
		}
		for step := range 40_000 + 4*size {
			clock += upTo(32 - 2*int(seed))
			e, now := &entries[rng.IntN(size)], clock-upTo(30)
			if rng.IntN(8) == 0 {
				collect(now)
				q.Next(now)
				q.Shrink()
				continue
			}
			var wasArmed bool
			var at verge.Time
			if emptying := step/(10_000+size)%2 == 1; emptying == (rng.IntN(16) > 0) {
				wasArmed = q.Disarm(e)
			} else {
				at = now + upTo(34)
				wasArmed = e.TryReset(0, at) || q.Arm(e, now, at)
			}
			if wasArmed != (e.Value != 0) {
				t.Fatalf("seed %d, step %d: armed is %t, and the deadline %d", seed, step, wasArmed, e.Value)
			}
			e.Value = at
		}
		for q.Len() > 0 {
			clock = max(clock, q.Next(clock))
			collect(clock)
		}
		for i := range entries {
			if at := entries[i].Value; at != 0 {
				t.Fatalf("seed %d: the entry for %d was lost", seed, at)
			}
		}
	}
}

// The driver refiles a node for a late deadline just as TryReset replaces that with an early one.
func TestTryResetRacesWithRefiling(t *testing.T) {
	const early, late = verge.Time(time.Millisecond), verge.Time(100 * time.Millisecond)
	var (
		mu     sync.Mutex
		q      Queue[int]
		e      Entry[int]
		done   atomic.Bool
		driver sync.WaitGroup
	)
	q.Init(0, false)
	q.Arm(&e, 0, early)
	driver.Go(func() {
		for n := 0; !done.Load(); n++ {
			if mu.TryLock() {
				q.Next(0)
				mu.Unlock()
			}
			if n%1024 == 0 {
				runtime.Gosched()
			}
		}
	})
	defer driver.Wait()
	defer done.Store(true)

	for step := range 200_000 {
		e.TryReset(0, late)
		for range step % 64 {
			done.Load() // varies the timing
		}
		reset := e.TryReset(0, early)
		mu.Lock()
		if !reset {
			q.Arm(&e, 0, early)
		}
		next := q.Next(0)
		mu.Unlock()
		if next != early {
			t.Fatalf("step %d: the driver sleeps until %d for a deadline of %d", step, next, early)
		}
	}
}
