package loop

import (
	"sync"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/timerq"
)

// timers holds a loop's Timers.
type timers struct {
	plain owner // shared by the timers that neither repeat nor have a scope
	queue timerq.Queue[action]
	mu    sync.Mutex // guards queue, and every owner's changing fields

	_     [64]byte
	due   []timerq.Due[action] // collected; for the loop's goroutine only
	fired int                  // how many of those have been called or skipped
}

func (ts *timers) len() int {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.queue.Len()
}

// arm sets the deadline of e and reports whether it was armed. It needs the lock.
func (ts *timers) arm(e *entry, now, at verge.Time) bool {
	o := e.Value.owner
	if o.loop.closing.Load() || o.scope != nil && o.scope.closed.Load() {
		return ts.disarm(e)
	}
	wasArmed := ts.queue.Arm(e, now, at)
	if !wasArmed && o.scope != nil {
		o.scope.link(e)
	}
	return wasArmed
}

// disarm stops e and reports whether it was armed. It needs the lock.
func (ts *timers) disarm(e *entry) bool {
	o := e.Value.owner
	if !ts.queue.Disarm(e) {
		return false
	}
	if o.scope != nil {
		o.scope.unlink(e)
	}
	if ts.queue.Oversized() {
		o.loop.wantShrink()
	}
	return true
}

// next returns when the loop must next attend to its Timers. It needs the lock.
func (ts *timers) next(now verge.Time) verge.Time {
	if ts.fired < len(ts.due) {
		return asap
	}
	return ts.queue.Next(now)
}

// fireTimers calls one budget of the timers that are due. A timer stays pending up
// to the moment of its call, so an earlier callback can still stop it.
func (l *Loop) fireTimers() {
	ts := &l.timers
	if ts.fired == len(ts.due) && !l.collectTimers() {
		return
	}
	for b := l.newBudget(); ts.fired < len(ts.due) && !l.closing.Load(); {
		e, late := ts.due[ts.fired].Entry, b.Now().Sub(ts.due[ts.fired].Deadline)
		ts.due[ts.fired].Entry = nil
		ts.fired++
		if e.Value.owner != &ts.plain {
			l.fireOwned(e, late)
		} else if e.Claim() {
			l.countFiring(late)
			l.call(e.Value.f)
		}
		if !b.Spend() {
			return
		}
	}
}

// collectTimers fills the list of due timers, and reports whether there are any.
func (l *Loop) collectTimers() bool {
	ts := &l.timers
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.due, ts.fired = ts.queue.Collect(l.TurnStart(), ts.due[:0]), 0
	if ts.queue.Oversized() {
		l.wantShrink()
	}
	return len(ts.due) > 0
}

// fireOwned fires a repeat or a scope's timer. Unlike a plain timer, that takes the lock.
func (l *Loop) fireOwned(e *entry, late time.Duration) {
	ts, o := &l.timers, e.Value.owner
	ts.mu.Lock()
	if !e.Collected() || o.scope != nil && o.scope.closed.Load() {
		ts.mu.Unlock()
		return
	}
	switch {
	case !o.repeats:
		ts.disarm(e)
	case o.fixedDelay:
		e.Run()
	default:
		now := verge.Now()
		ts.arm(e, now, o.advance(now))
	}
	ts.mu.Unlock()

	l.countFiring(late)
	l.call(e.Value.f)

	if o.fixedDelay {
		ts.mu.Lock()
		if now := verge.Now(); e.Running() {
			ts.arm(e, now, now.Add(o.period))
		}
		ts.mu.Unlock()
	}
}

// close stops every timer.
func (ts *timers) close() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.queue.Close()
	ts.due, ts.fired = nil, 0
}
