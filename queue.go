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
// A reset to a later time moves nothing: the timer is refiled when its old slot
// is sorted or lowered (reset.go).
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
	// one comparison covers every special case.
	guard uint64
	wake  uint64 // a pass before this has nothing to do; 0 if unknown
	floor uint64 // if not 0, the start of the first slot, which cannot be sorted yet
	front front

	journal journal
	latest  ID // from add; a second result would stop Schedule from inlining

	tidyAt uint64 // when lowering is next due

	// Hints, set as timers arrive and cleared when found out of date, so that
	// cancelling need not look at them (hints.go).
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

// add allocates and files a timer.
func (q *queue) add(deadline Time) *alloc.Node {
	q.slab.Reserve()
	t, at := q.slab.Table, deadline.key()
	i, n := q.slab.Alloc()
	n.At, n.Postponed, q.latest = at, 0, ID(n.ID(i))
	if at <= q.guard {
		q.fileEarly(i, n)
		return n
	}
	// This is file, less a call that would add 5 to 10% to churn.
	s := core.SlotFor(at, q.cursor)
	q.heads.PushBack(t, s, i, n)
	if q.arrive(s) {
		q.markCrowded(s)
	}
	return n
}

// cancel unlinks and frees a pending timer and returns it, or else nil.
func (q *queue) cancel(id ID) *alloc.Node {
	t, i := q.slab.Table, alloc.ID(id).Index()
	n, ok := t.Lookup(alloc.ID(id))
	if !ok {
		return nil
	}
	core.Join(t, n.Prev, n.Next)
	q.leaveFront(i, n)
	if !q.slab.Free(i, n) {
		q.slab.Put(i)
	}
	return n
}

// fileEarly is file for a new deadline at or before the guard.
func (q *queue) fileEarly(i alloc.Index, n *alloc.Node) {
	n.At = max(n.At, q.clock)
	if q.inPass && n.At == q.clock {
		n.Postponed = 0
		q.heads.PushBack(q.slab.Table, core.Deferred, i, n)
		return
	}
	q.forgetAfter(n.At)
	q.file(i, n)
}

// file links n, whose index is i, into the slot for its deadline.
func (q *queue) file(i alloc.Index, n *alloc.Node) {
	n.Postponed = 0
	s := core.SlotFor(n.At, q.cursor)
	q.heads.PushBack(q.slab.Table, s, i, n)
	if q.arrive(s) {
		q.markCrowded(s)
	}
}

// refile moves a postponed timer to the slot for its deadline.
func (q *queue) refile(i alloc.Index, n *alloc.Node) {
	core.Join(q.slab.Table, n.Prev, n.Next)
	q.file(i, n)
}

// forgetAfter drops whatever a new timer due at the given time makes untrue.
func (q *queue) forgetAfter(at uint64) {
	q.front.truncate(at)
	q.guard, q.wake, q.floor = at, min(q.wake, at), 0
}
