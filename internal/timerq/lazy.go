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

// Postpone moves the deadline of e to a later time, without a lock. If it reports
// false it has done nothing, and the caller must use Arm.
func (q *Queue[T]) Postpone(e *Entry[T], at verge.Time) bool {
	old, next := e.load(), q.stateFor(at)|lazy
	return old.isLazy() && next >= old && !q.closed.Load() && e.change(old, next)
}

func (q *Queue[T]) window() time.Duration {
	if n := q.Len(); n > smallQueue {
		return time.Duration(n) * refileTime
	}
	return 0
}

// ahead returns the time at which to file the node of a lazy entry: between one
// and two windows before its deadline, and in the latter half of the wait.
func (q *Queue[T]) ahead(e *Entry[T], now, deadline verge.Time) verge.Time {
	window := min(q.window(), max(deadline.Sub(now), 0)/4)
	jitter, _ := bits.Mul64(uint64(e.node)*0x9e3779b97f4a7c15, uint64(window))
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
			return q.ahead(e, at, deadline)
		case e.change(s, s&^lazy):
			return deadline
		}
	}
}
