package loop

import (
	"math"
	"sync/atomic"
	"time"
)

// A Lease is one entry in an [Idle]. It expires once, or is stopped, and is never
// reused. Its methods are safe from any goroutine.
type Lease struct {
	stamp atomic.Int64 // the epoch of the latest Touch, or ended
	clock atomic.Pointer[leaseClock]

	// Guarded by the Idle's lock.
	timeout time.Duration
	index   uint32 // its place in its level
	level   uint8
	mark    bool // see snapshot
}

// ended is above every epoch, so no Touch can raise it.
const ended = math.MaxInt64

// A leaseOwner is an Idle, whatever its type of value.
type leaseOwner interface {
	reset(e *Lease, timeout time.Duration) bool
	stop(e *Lease) bool
}

func (e *Lease) loadClock() *leaseClock {
	c := e.clock.Load()
	if c == nil {
		panic("loop: a Lease must be made by Idle.Add")
	}
	return c
}

func (e *Lease) live() bool { return e.stamp.Load() != ended && e.clock.Load().epoch.Load() != ended }

// Touch restarts the timeout, and reports false if the lease has expired or been
// stopped. It reads no clock and takes no lock, and mostly writes nothing.
func (e *Lease) Touch() bool {
	for epoch := e.loadClock().epoch.Load(); ; {
		// Raise the stamp, never just store it: a caller that was preempted here
		// holds an old epoch.
		if stamp := e.stamp.Load(); stamp >= epoch || e.stamp.CompareAndSwap(stamp, epoch) {
			return max(stamp, epoch) != ended
		}
	}
}

// Reset is [Lease.Touch], with a timeout of the lease's own from now on. One ≤ 0
// lets it expire as soon as the slack allows. Reset takes a lock.
func (e *Lease) Reset(timeout time.Duration) bool { return e.loadClock().idle.reset(e, timeout) }

// Stop ends the lease without a call of onIdle. It reports false if the lease has
// expired or been stopped already.
func (e *Lease) Stop() bool { return e.loadClock().idle.stop(e) }
