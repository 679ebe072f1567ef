package wait

import (
	"sync"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/sched"
)

// probeInterval is how often a relay looks at the descriptors in a busy process.
const probeInterval = 500 * time.Microsecond

// A relay ends a park when a descriptor becomes ready. It has two means:
//
//   - A goroutine in the poller's Await. That is prompt in an idle process. In a
//     busy one it can be left in the global run queue, like any reader of a socket.
//   - A runtime timer that probes the poller, for as long as the process is busy.
//
// Where Await occupies a processor, it is begun only once the process is not busy.
type relay struct {
	poller poller.Poller
	unpark func()
	awaits sync.WaitGroup

	mu       sync.Mutex
	until    verge.Time // when the park ends, or notParked; nothing is probed from then on
	timer    *time.Timer
	gauge    sched.Gauge
	awaiting bool
	failure  error // of an Await
}

// start covers a park that lasts until the given time. It returns the error of an
// earlier Await, if that failed.
func (r *relay) start(busy bool, until verge.Time) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure == nil {
		r.until = until
		r.ensureWatching(busy)
	}
	err := r.failure
	r.failure = nil
	return err
}

func (r *relay) ensureWatching(busy bool) {
	if !r.awaiting && r.failure == nil && (!busy || r.poller.AwaitParks()) {
		r.awaiting = true
		r.awaits.Go(r.await)
	}
	// A probe that fell due after the park's own timer could take the head of the
	// run queue from the loop.
	switch {
	case !busy || verge.Now().Add(probeInterval) >= r.until:
	case r.timer == nil:
		r.timer = time.AfterFunc(probeInterval, r.probe)
	default:
		r.timer.Reset(probeInterval)
	}
}

func (r *relay) await() {
	err := r.poller.Await()
	r.mu.Lock()
	r.awaiting, r.failure = false, err
	r.mu.Unlock()
	r.unpark()
}

func (r *relay) probe() {
	r.mu.Lock()
	ready := r.until != notParked && r.poller.Ready()
	if r.until != notParked && !ready {
		r.ensureWatching(r.gauge.Read().Waiting())
	}
	r.mu.Unlock()
	if ready {
		r.unpark()
	}
}

// endPark ends the probing. An Await goes on, and serves the next park too.
func (r *relay) endPark() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.until = notParked; r.timer != nil {
		r.timer.Stop()
	}
}

// join waits for an Await that closing the poller has ended, and returns any error
// that start has not.
func (r *relay) join() error {
	r.awaits.Wait()
	return r.failure
}
