package timerq

import (
	"github.com/verge/verge"
	"github.com/verge/verge/internal/budget"
)

// A few survivors of a burst can pin the whole of a wheel's slab, so the queue
// shrinks by moving to a new wheel. It moves the nodes in deadline order, one
// budget for each Collect. New nodes go to whichever side of the frontier they
// belong on, so ties keep their order.

// Oversized reports whether the queue has memory worth giving back, or still points
// to a stopped entry.
func (q *Queue[T]) Oversized() bool { return len(q.batch.cancels) > 0 || q.size.Fallen(q.Len()) }

// Shrink lets go of stopped entries, and begins to give that memory back.
func (q *Queue[T]) Shrink() {
	if q.flush(); q.old == nil && q.Oversized() {
		q.size.Reset(q.Len())
		q.old, q.wheel, q.frontier = q.wheel, verge.New[*Entry[T]](q.clock), ASAP
	}
}

// migrate moves some nodes to the new wheel, and returns the time up to which
// they have all moved.
func (q *Queue[T]) migrate() verge.Time {
	b := budget.Start(q.realTime)
	Drain(q.old, Never, &b, func(at verge.Time, _ verge.ID, e *Entry[T]) bool {
		e.node = q.wheel.Schedule(at, e)
		return true
	})
	if q.frontier = NextPass(q.old); q.old.Len() == 0 {
		q.old = nil
	}
	return q.frontier
}

// wheelFor returns the wheel for a node that is due at the given time.
func (q *Queue[T]) wheelFor(at verge.Time) *verge.Wheel[*Entry[T]] {
	if q.old != nil && at >= q.frontier {
		return q.old
	}
	return q.wheel
}

// wheelOf returns the wheel that has the node of e.
func (q *Queue[T]) wheelOf(e *Entry[T]) *verge.Wheel[*Entry[T]] {
	if q.old != nil {
		if found, _ := q.old.Value(e.node); found == e {
			return q.old
		}
	}
	return q.wheel
}
