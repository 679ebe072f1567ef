package verge

import (
	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// skipTo raises the clock to now, unless that takes a pass.
func (q *queue) skipTo(now uint64) bool {
	if now >= q.wake || now < q.clock {
		return false
	}
	q.clock, q.cursor = now, now
	return true
}

func (q *queue) beginPass(now uint64) {
	if q.inPass {
		panic("verge: Expired called inside a pass over the same Wheel")
	}
	q.settle()
	q.inPass, q.wake = true, 0
	q.clock = max(q.clock, now)
	q.guard = max(q.guard, q.clock)
}

// pop unlinks and frees the earliest timer and returns it if it is due, or else nil.
func (q *queue) pop() (alloc.ID, *alloc.Node) {
	q.settle()
	if q.front.spent() {
		q.refill(true)
	}
	e := q.front.first()
	if q.front.spent() || e.at > q.clock {
		return 0, nil
	}
	q.front.lo++
	q.cursor = e.at

	t, i := q.slab.Table, e.id.Index()
	n := t.Node(i)
	core.Join(t, n.Prev, n.Next)
	if !q.slab.Free(i, n) {
		q.slab.Put(i)
	}
	return e.id, n
}

// nothingDue reports whether pop would plainly return nil.
func (q *queue) nothingDue() bool { return !q.front.spent() && q.front.first().at > q.clock }

// endPass admits the timers that the pass deferred, and does a little
// housekeeping now that nobody is kept waiting by it.
func (q *queue) endPass() {
	q.settle()
	q.inPass = false
	bound := q.front.first().at
	if q.front.spent() {
		bound = q.refill(false)
	}
	q.cursor = max(q.cursor, min(bound, q.clock))
	if !q.heads.Empty(core.Deferred) {
		s := core.SlotFor(q.clock, q.cursor)
		q.heads.Splice(q.slab.Table, s, core.Deferred)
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

// next returns when the next pass is due.
func (q *queue) next() (Time, bool) {
	timers := q.slab.Len()
	if timers == 0 {
		return 0, false
	}
	q.settle()
	at := q.front.first().at
	if q.front.spent() {
		at = q.refill(false)
	}
	if timers >= crowd {
		at = min(at, max(q.tidyAt, q.clock))
	}
	if !q.heads.Empty(core.Deferred) {
		at = min(at, q.clock)
	}
	return timeOf(at), true
}

// earliest returns the earliest deadline.
func (q *queue) earliest() uint64 {
	q.settle()
	at := uint64(never)
	if !q.heads.Empty(core.Deferred) {
		at = q.clock
	}
	if q.front.spent() {
		q.refill(false)
	}
	if !q.front.spent() {
		return min(at, q.front.first().at)
	}
	for level := range core.Level(core.Levels) {
		// A slot whose timers were all postponed is left empty, and the next is tried.
		for s, ok := q.firstSlot(level); ok; s, ok = q.firstSlot(level) {
			start := s.Start(q.cursor)
			for i := q.heads[s].Next; i != s.Head() && at > start; {
				n := q.slab.Node(i)
				next := n.Next
				at = min(at, n.At)
				if n.At-start >= level.Width() {
					q.refile(i, n)
				}
				i = next
			}
			if !q.heads.Empty(s) {
				break
			}
		}
	}
	return at
}
