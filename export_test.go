package verge

import (
	"math"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// Cached is the most timers in a wheel that does not journal its resets.
const Cached = cached

// Journalled reports whether a reset is waiting in the journal.
func Journalled[T any](w *Wheel[T]) bool { return w.q.journal.len > 0 }

// Postponed reports whether a timer is still filed under a much earlier deadline.
func Postponed[T any](w *Wheel[T], id ID) bool {
	n, ok := w.q.slab.Lookup(alloc.ID(id))
	return ok && n.Postponed != 0
}

// NewLimited is New with a limit that a test can afford to reach.
func NewLimited[T any](now Time, limit int) *Wheel[T] {
	w := New[T](now)
	alloc.Init[T](&w.q.slab, w.q.heads[:], limit)
	return w
}

// WearOut leaves the node of a pending timer only so many more uses, and returns
// the timer's new ID.
func WearOut[T any](w *Wheel[T], id ID, uses uint32) ID {
	w.q.settle()
	n, _ := w.q.slab.Lookup(alloc.ID(id))
	w.q.forgetAfter(w.q.clock)
	n.Generation = math.MaxUint32 - 2*uses
	return ID(n.ID(alloc.ID(id).Index()))
}

// CrowdDetector returns a func that reports whether a pass at the given time
// would enter a crowded group, and so have to lower all of it at once. It counts
// the timers themselves, and trusts none of the wheel's hints.
func CrowdDetector[T any](w *Wheel[T]) func(at Time) bool {
	var entered [core.Levels]uint64
	return func(at Time) bool {
		for level := core.Level(1); level < core.Levels; level++ {
			span := level.Slots(at.key()) / core.GroupLen
			if span == entered[level] {
				continue
			}
			entered[level] = span
			if w.q.countGroup(level.Slot(at.key()).Group()) >= crowd {
				return true
			}
		}
		return false
	}
}

func (q *queue) countGroup(group core.Slot) (timers int) {
	for s := group; s < group+core.GroupLen; s++ {
		for i := q.heads[s].Next; i != s.Head(); i = q.slab.Node(i).Next {
			timers++
		}
	}
	return timers
}

// InLowestRing counts the timers that are linked in level 0.
func InLowestRing[T any](w *Wheel[T]) (timers int) {
	for group := core.Slot(0); group < core.RingLen; group += core.GroupLen {
		timers += w.q.countGroup(group)
	}
	return timers
}
