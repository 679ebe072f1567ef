package core

import (
	"iter"

	"github.com/verge/verge/alloc"
)

// Add schedules a timer, and returns its ID and the place for its value.
func (q *Queue) Add(at uint64) (alloc.ID, alloc.Value) {
	i := q.slab.Spare()
	if i == 0 {
		i = q.reserve()
	}
	c := q.slab.Chunk(i.Block())
	h, cell := c.Header(i.Block()), q.slab.Cell(c, i)
	at = max(at, q.clock)
	*c.Deadline(i), cell.Seq = at, q.seq
	q.seq++
	id := q.slab.Alloc(i, h)
	switch {
	case at > h.Bound:
		h.Far |= i.Mask()
	case at < q.horizon && q.Len() <= few && q.passSeq != 0 && !q.run.atEnd():
		// A few timers that fire and are scheduled again are best left in the run, so
		// this does not count as an edit.
		q.run.insertFromBack(item{at, i})
	default:
		q.enter(i, h, at)
	}
	return id, cell.Value()
}

// Reset gives a timer a new deadline if it is pending, and reports whether it is.
func (q *Queue) Reset(id alloc.ID, at uint64) bool {
	c, ok := q.slab.Find(id)
	if !ok {
		return false
	}
	h := c.Header(id.Index().Block())
	if !c.Holds(id, h) {
		return false
	}
	if at > max(h.Bound, q.clock) && h.Far.Has(id.Index()) {
		*c.Deadline(id.Index()) = at
	} else {
		q.move(id.Index(), at)
	}
	return true
}

// move is Reset for a timer whose block or place in the run is affected.
func (q *Queue) move(i alloc.Index, at uint64) {
	c := q.slab.Chunk(i.Block())
	h := c.Header(i.Block())
	q.leave(i, h)
	if at <= q.clock {
		// A new sequence number keeps it out of a pass in progress.
		at, q.slab.Cell(c, i).Seq = q.clock, q.seq
		q.seq++
	}
	*c.Deadline(i) = at
	q.enter(i, h, at)
}

// Cancel removes a timer and reports whether it was pending.
func (q *Queue) Cancel(id alloc.ID) bool {
	c, ok := q.slab.Find(id)
	if !ok {
		return false
	}
	i := id.Index()
	h := c.Header(i.Block())
	if !c.Holds(id, h) {
		return false
	}
	if q.slab.HasPointers() {
		q.slab.Clear(q.slab.Cell(c, i))
	}
	// Clearing a far timer's bit is enough, unless its block may be in the tree or must
	// leave its slot.
	if rest := h.Far &^ i.Mask(); rest != h.Far && h.Bound != never && (rest != 0 || q.rings == nil) {
		h.Far = rest
	} else {
		q.leave(i, h)
	}
	if !q.slab.TryFree(i, h) {
		q.slab.Free(i, h)
	}
	return true
}

// enter makes a timer near or far, as its deadline requires.
func (q *Queue) enter(i alloc.Index, h *alloc.Header, at uint64) {
	if at < q.horizon {
		q.makeRoom(at)
	}
	if at < q.horizon {
		q.run.insert(item{at, i})
	} else {
		q.addFar(i, h, at)
	}
}

// leave undoes enter.
func (q *Queue) leave(i alloc.Index, h *alloc.Header) {
	switch {
	case h.Far.Has(i):
		q.removeFar(i, h)
	case q.run.first().index == i:
		q.run.lo++
	default:
		q.run.remove(item{*q.slab.Chunk(i.Block()).Deadline(i), i})
		q.edits--
	}
}

// makeRoom prepares to insert a deadline in the run. It halves a run that is too long, or
// is edited so often that keeping it sorted costs more than gathering it again. That
// lowers the horizon, so the deadline may no longer be near.
func (q *Queue) makeRoom(at uint64) {
	q.edits--
	if n := q.run.len(); q.edits < 0 || q.run.atEnd() && n > len(q.run.items)/2 {
		if q.retreat(n / 2); q.run.empty() {
			q.horizon = min(q.horizon, at)
		} else {
			q.span = q.horizon - q.run.first().at
		}
	}
	if q.run.atEnd() {
		q.run.compact()
	}
}

// Deadline returns the deadline of a pending timer.
func (q *Queue) Deadline(id alloc.ID) (uint64, bool) {
	if c, ok := q.slab.Find(id); ok && c.Holds(id, c.Header(id.Index().Block())) {
		return *c.Deadline(id.Index()), true
	}
	return 0, false
}

// Value returns the value of a pending timer, or else nil.
func (q *Queue) Value(id alloc.ID) alloc.Value {
	if c, ok := q.slab.Find(id); ok && c.Holds(id, c.Header(id.Index().Block())) {
		return q.slab.Cell(c, id.Index()).Value()
	}
	return nil
}

// All yields the pending timers, as [alloc.Slab.All] does.
func (q *Queue) All() iter.Seq2[alloc.ID, *alloc.Cell] { return q.slab.All() }
