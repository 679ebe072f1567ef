package verge

import (
	"math"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// A queue is a Wheel without its values: everything that does not depend on T.
//
// There is a ring of 4,096 slots for each byte of a deadline, and a slot is an
// unsorted list. A timer goes to the finest ring that reaches its deadline, which
// takes a few stores and no search.
//
//	level 4   4.3 s slots   |###############################| ... 4.3 h
//	level 3    17 ms slots  |#######################| 61 s
//	level 2    66 µs slots  |###############| 239 ms
//	level 1   256 ns slots  |#######| 932 µs
//	level 0     1 ns slots  |###| 3.6 µs
//	                        ^ cursor
//
// Order is found late, when most timers have been cancelled anyway. The first
// few small slots are sorted into a short array, the front (front.go). A large
// slot is dealt out to the ring below instead. The rings overlap, so that can be
// done ahead of time and in small steps, before anyone waits for it (lower.go).
//
// Ties need no sequence number. Among equal deadlines, those in a higher ring
// are older, and each list is oldest first. New timers join at the tail, and
// lowering moves them from a tail to a head, so both facts stay true.
type queue struct {
	slab alloc.Slab

	clock  uint64
	cursor uint64 // where the rings begin: at most the clock and every deadline
	inPass bool

	// What has been worked out about the earliest timers. A new deadline can
	// upset it only by being at most guard, which is never before the clock, so
	// one comparison covers every special case in place.
	guard uint64
	wake  uint64 // a pass before this has nothing to do
	floor uint64 // if not 0, the start of the first slot, which cannot be sorted yet
	front front

	tidyAt uint64 // when lowering is next due

	// Hints, set as timers arrive and cleared when found out of date, so that
	// cancelling need not look at them.
	used     [core.Levels]bool                                 // the ring may have timers
	occupied core.Bitmaps                                      // the slot may have timers
	arrivals [core.Levels * core.RingLen / core.GroupLen]uint8 // timers added to the group since it was empty
	crowded  core.Bitmaps                                      // arrivals has overflowed; by the group's first slot

	heads core.Heads
}

const never = math.MaxUint64

func (q *queue) init(now uint64) {
	q.clock, q.cursor = now, now
	q.guard, q.wake, q.tidyAt = never, never, never
	q.heads.Init()
}

// place links n, whose index is i, into the slot for the given deadline.
func (q *queue) place(i alloc.Index, n *alloc.Node, at uint64) {
	if at <= q.guard {
		at = max(at, q.clock)
		if q.inPass && at == q.clock {
			n.At = at
			q.front.forget(n.ID)
			q.heads.PushBack(&q.slab, core.Deferred, i, n)
			return
		}
		q.forgetAfter(at)
	}
	n.At = at
	s := core.LevelFor(at - q.cursor).Slot(at)
	q.heads.PushBack(&q.slab, s, i, n)
	if q.arrive(s) {
		q.markCrowded(s)
	}
}

// arrive updates the hints for a new timer in s, and reports whether its group
// has become a crowd.
func (q *queue) arrive(s core.Slot) bool {
	q.used[s.Level()] = true
	q.occupied.Set(s)
	count := &q.arrivals[s/core.GroupLen]
	*count++
	return *count == 0
}

// forgetAfter drops whatever a new timer due at the given time makes untrue.
func (q *queue) forgetAfter(at uint64) {
	q.front.truncate(at)
	q.guard, q.wake, q.floor = at, min(q.wake, at), 0
}

// move gives a pending timer a new deadline and returns it, or else nil.
func (q *queue) move(id alloc.ID, at uint64) *alloc.Node {
	n := q.slab.Lookup(id)
	if n != nil {
		core.Join(&q.slab, n.Prev, n.Next)
		q.place(id.Index(), n, at)
	}
	return n
}

// remove unlinks and frees n, whose index is i.
func (q *queue) remove(i alloc.Index, n *alloc.Node) {
	core.Join(&q.slab, n.Prev, n.Next)
	q.slab.Free(i, n)
}

// advance raises the clock to now, unless a pass is needed to do so.
func (q *queue) advance(now uint64) (needsPass bool) {
	if q.inPass {
		panic("verge: Expired called inside a pass over the same Wheel")
	}
	q.clock = max(q.clock, now)
	if q.clock >= q.wake {
		return true
	}
	q.cursor = q.clock
	return false
}

func (q *queue) beginPass() {
	q.inPass = true
	q.guard = max(q.guard, q.clock)
}

// due returns the earliest timer if it is due, or else nil.
func (q *queue) due() *alloc.Node {
	n := q.first()
	if n == nil {
		if !q.refill(true) {
			return nil
		}
		n = q.first()
	}
	if n.At > q.clock {
		return nil
	}
	q.cursor = n.At
	return n
}

// endPass admits the timers that the pass deferred, and does a little
// housekeeping now that nobody is kept waiting by it.
func (q *queue) endPass() {
	q.inPass = false
	bound := q.bound()
	q.cursor = max(q.cursor, min(bound, q.clock))
	if !q.heads.Empty(core.Deferred) {
		s := core.LevelFor(q.clock - q.cursor).Slot(q.clock)
		q.heads.Splice(&q.slab, s, core.Deferred)
		q.arrive(s)
		q.markCrowded(s) // nobody counted them
		q.forgetAfter(q.clock)
		bound = min(bound, q.clock)
	}
	if q.clock >= q.tidyAt {
		q.tidy()
	}
	q.wake = min(bound, q.tidyAt)
}

// bound returns the earliest deadline in the rings, or a time before it.
func (q *queue) bound() uint64 {
	if n := q.first(); n != nil {
		return n.At
	}
	if q.refill(false) {
		return q.first().At
	}
	return max(q.floor, q.cursor)
}

// next returns when the next pass is due.
func (q *queue) next() uint64 {
	at := q.bound()
	if q.slab.Len() >= crowd {
		at = min(at, max(q.tidyAt, q.clock))
	}
	if q.inPass && !q.heads.Empty(core.Deferred) {
		at = min(at, q.clock)
	}
	return at
}

// earliest returns the earliest deadline.
func (q *queue) earliest() uint64 {
	at := uint64(never)
	if !q.heads.Empty(core.Deferred) {
		at = q.clock
	}
	if bound := q.bound(); q.first() != nil {
		return min(at, bound)
	}
	for level := range core.Level(core.Levels) {
		s, ok := q.firstSlot(level)
		if !ok {
			continue
		}
		for i, start := q.heads[s].Next, s.Start(q.cursor); i != s.Head() && at > start; {
			n := q.slab.Node(i)
			at, i = min(at, n.At), n.Next
		}
	}
	return at
}
