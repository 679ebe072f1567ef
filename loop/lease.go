package loop

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
)

// A Lease is one entry in an [Idle]. It expires once, or is stopped, and is never
// reused. Its methods are safe from any goroutine.
type Lease struct {
	stamp  atomic.Uint64 // the epoch of the latest Touch, or ended
	epochs atomic.Pointer[epochs]

	// Guarded by the Idle's lock.
	timeout time.Duration
	id      verge.ID
}

// ended is above every epoch, so no Touch can raise it.
const ended = math.MaxUint64

// A lessor is an Idle, whatever its type of value.
type lessor interface {
	reset(e *Lease, timeout time.Duration) bool
	stop(e *Lease) bool
}

// Touch restarts the timeout, and reports false if the lease has expired or been
// stopped. It reads no clock and takes no lock, and mostly writes nothing.
func (e *Lease) Touch() bool {
	for epoch := e.epochs.Load().current.Load(); ; {
		// Raise the stamp, never just store it: a caller that was preempted here
		// holds an old epoch.
		if stamp := e.stamp.Load(); stamp >= epoch || e.stamp.CompareAndSwap(stamp, epoch) {
			return stamp != ended
		}
	}
}

// Reset is [Lease.Touch], with a timeout of the lease's own from now on. One ≤ 0
// lets it expire as soon as the slack allows. Reset takes a lock.
func (e *Lease) Reset(timeout time.Duration) bool { return e.epochs.Load().lessor.reset(e, timeout) }

// Stop ends the lease without a call of onIdle. It reports false if the lease has
// expired or been stopped already.
func (e *Lease) Stop() bool { return e.epochs.Load().lessor.stop(e) }
