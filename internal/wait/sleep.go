package wait

import (
	"sync/atomic"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/sched"
)

// blockers counts the Waiters that keep a processor while they sleep.
var blockers atomic.Int64

// admitBlocker counts the caller among the blockers, if that leaves a processor idle.
func admitBlocker(l sched.Load) bool {
	n := blockers.Load()
	return !l.Waiting() && !l.Full() && n+1 < l.Procs && blockers.CompareAndSwap(n, n+1)
}

// block, parkAndWatch and park each sleep until the given time, for a wait with the
// given deadline, and return the time afterwards. They may return sooner.

// block sleeps in the kernel.
func (w *Waiter) block(now, until, deadline verge.Time) (_ verge.Time, err error) {
	w.blocking.Store(true)
	if !w.woken.Load() && !w.mustWakeBefore(deadline) { // a Wake or WakeBy from before blocking was set would not end the block
		err = w.blocker.Block(now, until)
	}
	w.blocking.Store(false)
	blockers.Add(-1)
	if now = verge.Now(); now >= until {
		w.blockLead.Observe(now.Sub(until))
	}
	return now, err
}

// parkAndWatch is park, which a ready descriptor ends too.
func (w *Waiter) parkAndWatch(until, deadline verge.Time, busy bool) (verge.Time, error) {
	if w.Watched.Load() > 0 {
		defer w.relay.endPark()
		if err := w.relay.start(busy, until); err != nil {
			return verge.Now(), err
		}
	}
	return w.park(until, deadline), nil
}

// park sleeps on a channel, which frees the processor.
func (w *Waiter) park(until, deadline verge.Time) verge.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.mustWakeBefore(deadline) {
		return verge.Now()
	}
	if w.parkedUntil, w.alarmMoves = until, 0; until != poller.Forever {
		w.alarm.Set(until)
		w.alarm.BackUp(until)
	}
	w.mu.Unlock()
	<-w.signal
	now := w.beginSlice()
	w.mu.Lock()
	w.alarm.Stop()
	if now >= w.parkedUntil && w.realTime {
		w.parkLead.Observe(now.Sub(w.parkedUntil))
	}
	w.parkedUntil = notParked
	return now
}
