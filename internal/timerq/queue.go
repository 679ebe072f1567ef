// Package timerq is the queue of timers behind loop.Timer and precise.AfterFunc.
// It adds four things to a wheel: a handle that can be armed again and again (entry.go),
// resetting without a lock (lazy.go), batching of changes (batch.go), and giving memory
// back (shrink.go).
package timerq

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/budget"
	"github.com/verge/verge/internal/highwater"
	"github.com/verge/verge/internal/prefetch"
)

// A Queue holds entries in deadline order. Call Init before use. The caller
// supplies a lock for every method but Origin and Closed. The queue's driver, a loop or
// a shard, calls Collect at the time that Next gives, or at any earlier deadline that
// has been given to Arm or ArmLazy since.
//
// Each entry with a deadline has a node, which is a timer in the wheel. A newly armed
// entry's node is due exactly when the entry is. An entry that is armed while it has a
// deadline becomes lazy: its node may be due sooner, so TryReset has only to change the
// deadline in the entry. When the node comes due, the queue reads that deadline and
// refiles the node, that is, schedules it again.
type Queue[T any] struct {
	origin   verge.Time // no deadline is before this
	closed   atomic.Bool
	realTime bool     // false on a fake clock
	_        [64]byte // the fields above are read without the lock, so they get their own cache line

	wheel  *verge.Wheel[*Entry[T]]
	clock  verge.Time // the wheel's
	size   highwater.Mark
	batch  batch
	jitter uint64 // see nodeTime

	// While the queue shrinks, the nodes due from frontier on are still in old (shrink.go).
	old      *verge.Wheel[*Entry[T]]
	frontier verge.Time
}

// A Due is a collected entry.
type Due[T any] struct {
	Entry    *Entry[T]
	Deadline verge.Time
}

// Init prepares q for deadlines from now on.
func (q *Queue[T]) Init(now verge.Time, realTime bool) {
	q.origin, q.clock, q.realTime = now, now, realTime
	q.wheel = verge.New[*Entry[T]](now)
}

// Origin returns the time that was given to Init.
func (q *Queue[T]) Origin() verge.Time { return q.origin }

// Closed reports whether Close has been called.
func (q *Queue[T]) Closed() bool { return q.closed.Load() }

// Len returns the number of entries that have a deadline.
func (q *Queue[T]) Len() int {
	if q.old != nil {
		return q.wheel.Len() + q.old.Len()
	}
	return q.wheel.Len() - len(q.batch.cancels)
}

// Arm gives e a deadline, and reports whether it was armed already.
func (q *Queue[T]) Arm(e *Entry[T], now, at verge.Time) (wasArmed bool) {
	if q.closed.Load() {
		return false
	}
	if e.load().hasDeadline() {
		q.move(e, q.makeLazy(e, now, at))
		return true
	}
	if q.old == nil && q.wheel.Len() == 0 && now.Sub(q.clock) > staleClock {
		q.clock = now
		for range q.wheel.Expired(now) { // only moves the clock, as the wheel is empty
		}
	}
	q.schedule(e, at) // first, as it panics if the wheel is full

	// A collected entry may be claimed at this very moment, so its state is read again.
	return state(e.state.Swap(uint64(stateFor(q.origin, at)))) != stopped
}

// ArmLazy is Arm for a stopped entry that is likely to be reset again, and makes it lazy at
// once. The entry takes any place among its ties. The queue must not be closed.
func (q *Queue[T]) ArmLazy(e *Entry[T], now, at verge.Time) { q.schedule(e, q.makeLazy(e, now, at)) }

// Disarm stops e, and reports whether it was armed.
func (q *Queue[T]) Disarm(e *Entry[T]) (wasArmed bool) {
	old := state(e.state.Swap(uint64(stopped)))
	if q.closed.Load() {
		return false
	}
	if old.hasDeadline() {
		q.size.Note(q.Len())
		q.cancel(e)
	}
	return old != stopped
}

// Deadline returns the deadline of e, and false if it is stopped or running.
func (q *Queue[T]) Deadline(e *Entry[T]) (verge.Time, bool) {
	switch s := e.load(); {
	case q.closed.Load():
	case s.hasDeadline():
		return q.deadlineOf(s), true
	case s == collected:
		return verge.Time(e.node), true
	}
	return 0, false
}

func (q *Queue[T]) schedule(e *Entry[T], at verge.Time) { e.node = q.wheelFor(at).Schedule(at, e) }

// WakeTime returns when to wake up for a deadline: at a near one, and a while before a
// distant one. A crowd of entries may be armed meanwhile for just after it, which wakes
// nobody, and the wheel needs time to sort them.
func WakeTime(now, deadline verge.Time) verge.Time {
	const headStart = 125 * time.Millisecond
	if deadline != Never && deadline.Sub(now) > 2*headStart {
		return deadline.Add(-headStart)
	}
	return deadline
}

// Next returns when to call Collect, which is ASAP while there is housekeeping left.
//
// While the first node is near and its entry has been postponed, Next refiles it, so
// that the caller does not wake for nothing.
func (q *Queue[T]) Next(now verge.Time) verge.Time {
	if q.old != nil {
		return ASAP
	}
	q.flush()
	for range budget.Units {
		at := NextPass(q.wheel)
		if wake := WakeTime(now, at); wake < at {
			return wake
		}
		node, e, ok := q.wheel.Peek()
		if !ok {
			return at
		}
		to := q.refile(e, at)
		if to == at {
			return at
		}
		q.wheel.Reset(node, to)
	}
	return ASAP
}

// Collect appends one budget of the entries that are due by now to due, in order.
// They stay armed until they are claimed. The caller may have read now long ago.
func (q *Queue[T]) Collect(now verge.Time, due []Due[T]) []Due[T] {
	q.flush()
	q.size.Note(q.Len())
	if q.old != nil {
		now = min(now, q.migrate())
	}

	// The entries are only prefetched at first, so that their cache misses overlap.
	first, b := len(due), budget.Start(q.realTime)
	reached := Drain(q.wheel, now, &b, func(at verge.Time, _ verge.ID, e *Entry[T]) bool {
		prefetch.Line(e)
		due = append(due, Due[T]{e, at})
		return true
	})
	q.clock = max(q.clock, reached)

	// A lazy entry may be due later than its node was, and so be out of order or not yet due.
	kept, inOrder := due[:first], true
	for _, d := range due[first:] {
		if deadline, ok := q.collectOrRefile(d.Entry, reached); ok {
			kept, inOrder = append(kept, Due[T]{d.Entry, deadline}), inOrder && deadline == d.Deadline
		}
	}
	clear(due[len(kept):])
	if !inOrder {
		slices.SortStableFunc(kept[first:], func(a, b Due[T]) int { return cmp.Compare(a.Deadline, b.Deadline) })
	}
	return kept
}

// collectOrRefile is given an entry whose node has left the wheel. It collects the entry if
// that is due by the given time, and otherwise gives it a new node.
func (q *Queue[T]) collectOrRefile(e *Entry[T], by verge.Time) (deadline verge.Time, ok bool) {
	for {
		s := e.load()
		if deadline = q.deadlineOf(s); deadline > by {
			q.schedule(e, q.refile(e, by))
			return 0, false
		}
		if e.change(s, collected) {
			e.node = verge.ID(deadline)
			return deadline, true
		}
	}
}

// staleClock is how far an empty wheel's clock may fall behind. The further it does,
// the more often new nodes must be sorted before they are due.
const staleClock = 100 * time.Millisecond

// Close stops every entry for good, in constant time.
func (q *Queue[T]) Close() {
	q.closed.Store(true)
	q.wheel, q.old, q.batch = verge.New[*Entry[T]](q.clock), nil, batch{}
}
