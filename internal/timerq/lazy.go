package timerq

import (
	"math/bits"
	"time"

	"github.com/verge/verge"
)

// The queue learns that a lazy entry was postponed only when its node comes up. If
// a million nodes came up together, refiling them would delay the timer behind
// them. So in a large queue each lazy node is filed ahead of its deadline, at a
// random point in a window wide enough to refile the whole queue in. An entry that
// turns out to be nearly due stops being lazy.
const (
	refileTime = 200 * time.Nanosecond // a generous allowance for one node
	smallQueue = 2048                  // refiling all of these delays nobody much
)

// TryReset gives e a new deadline without a lock, which it can if e is lazy and its node
// is due no later. If it reports false it has done nothing, and the caller must use Arm.
// The origin is that of the entry's queue, which must not be closed.
func (e *Entry[T]) TryReset(origin, at verge.Time) bool {
	old, next := e.load(), stateFor(origin, at)|lazy
	if !old.isLazy() || e.filedAfter(at) || !e.change(old, next) {
		return false
	}
	// The node may have been refiled meanwhile, for the old deadline, so the change must be
	// undone. If that fails, whoever has changed the state since has seen to the node.
	return !e.filedAfter(at) || !e.change(next, old)
}

func (e *Entry[T]) filedAfter(at verge.Time) bool { return verge.Time(e.filed.Load()) > at }

// makeLazy gives e a deadline that TryReset can change, and returns when its node must be due.
func (q *Queue[T]) makeLazy(e *Entry[T], now, at verge.Time) verge.Time {
	to := q.ahead(now, at)
	e.filed.Store(int64(to))
	e.state.Store(uint64(stateFor(q.origin, at) | lazy))
	return to
}

func (q *Queue[T]) window() time.Duration {
	if n := q.Len(); n > smallQueue {
		return time.Duration(n) * refileTime
	}
	return 0
}

// ahead returns the time at which to file the node of a lazy entry: between one
// and two windows before its deadline, and in the latter half of the wait.
func (q *Queue[T]) ahead(now, deadline verge.Time) verge.Time {
	window := min(q.window(), max(deadline.Sub(now), 0)/4)
	q.jitter += 0x9e3779b97f4a7c15 // steps of the golden ratio spread evenly
	jitter, _ := bits.Mul64(q.jitter, uint64(window))
	return deadline - verge.Time(window) - verge.Time(jitter)
}

// refile returns where a node that is due at the given time belongs. That is the
// same time if its entry is due then too.
func (q *Queue[T]) refile(e *Entry[T], at verge.Time) verge.Time {
	for {
		s := e.load()
		deadline := q.deadlineOf(s)
		switch {
		case deadline <= at:
			return at
		case deadline.Sub(at) > 3*q.window():
			// TryReset writes the state and then reads filed, so one of the two sees the other.
			to := q.ahead(at, deadline)
			if e.filed.Store(int64(to)); e.load() == s {
				return to
			}
		case e.change(s, s&^lazy):
			return deadline
		}
	}
}
