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
// turns out to be due within three windows stops being lazy, and its node is made exact.
const (
	refileTime = 200 * time.Nanosecond // a generous allowance for one node
	smallQueue = 2048                  // refiling all of these delays nobody much
)

// TryReset gives e a new deadline without a lock, which it can if e is lazy and the deadline
// is not before its floor. If it reports false it has done nothing, and the caller must use
// Arm. The origin is that of the entry's queue, which must not be closed.
//
// TryReset moves no node and wakes nobody. So the floor is a time by which the node is due,
// and by which the queue's driver will have called Collect.
func (e *Entry[T]) TryReset(origin, at verge.Time) bool {
	old, next := e.load(), stateFor(origin, at)|lazy
	if !old.isLazy() || e.belowFloor(at) || !e.change(old, next) {
		return false
	}
	// If the floor has risen meanwhile, the node was refiled for the old deadline, so undo the
	// change. If that fails, a later call has replaced the deadline, or the entry has fired.
	return !e.belowFloor(at) || !e.change(next, old)
}

func (e *Entry[T]) belowFloor(at verge.Time) bool { return at < verge.Time(e.floor.Load()) }

// makeLazy gives e a deadline that TryReset can change, and returns when its node must be due.
// The node may be due sooner, but the floor is the deadline: the caller wakes the driver only for that.
func (q *Queue[T]) makeLazy(e *Entry[T], now, at verge.Time) verge.Time {
	e.floor.Store(int64(at))
	e.state.Store(uint64(stateFor(q.origin, at) | lazy))
	return q.nodeTime(now, at)
}

// window returns the time allowed for refiling every node, or 0 for a small queue.
func (q *Queue[T]) window() time.Duration {
	if n := q.Len(); n > smallQueue {
		return time.Duration(n) * refileTime
	}
	return 0
}

// nodeTime returns when the node of a lazy entry should be due: between one and two
// windows before its deadline, and in the latter half of the wait.
func (q *Queue[T]) nodeTime(now, deadline verge.Time) verge.Time {
	window := min(q.window(), max(deadline.Sub(now), 0)/4)
	q.jitter += 0x9e3779b97f4a7c15 // steps of the golden ratio spread evenly
	jitter, _ := bits.Mul64(q.jitter, uint64(window))
	return deadline - verge.Time(window) - verge.Time(jitter)
}

// refile returns a new time for the node of e, which is due at the given time, or that same
// time if e is due by then. It updates e to match, and the caller must move the node.
func (q *Queue[T]) refile(e *Entry[T], at verge.Time) verge.Time {
	for {
		s := e.load()
		deadline := q.deadlineOf(s)
		switch {
		case deadline <= at:
			return at
		case deadline.Sub(at) > 3*q.window():
			// This writes the floor and then reads the state. TryReset does the reverse, so at
			// least one of the two sees the other.
			to := q.nodeTime(at, deadline)
			if e.floor.Store(int64(to)); e.load() == s {
				return to
			}
		case e.change(s, s&^lazy):
			return deadline
		}
	}
}
