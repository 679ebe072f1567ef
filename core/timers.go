package core

import (
	"iter"

	"github.com/verge/verge/alloc"
)

// Add schedules a timer, and returns its ID and the cell for its value.
func (q *Queue) Add(at uint64) (alloc.ID, *alloc.Cell) {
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
	if at > h.Bound {
		h.Far |= i.Mask()
		return id, cell
	}
	q.enter(id, h, at)
	return id, cell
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
		q.move(id, at)
	}
	return true
}

// move is Reset for a timer whose block or place in the run is affected.
func (q *Queue) move(id alloc.ID, at uint64) {
	i := id.Index()
	c := q.slab.Chunk(i.Block())
	h := c.Header(i.Block())
	q.leave(id, h)
	if at <= q.clock {
		// A new sequence number keeps it out of a pass in progress.
		at, q.slab.Cell(c, i).Seq = q.clock, q.seq
		q.seq++
	}
	*c.Deadline(i) = at
	q.enter(id, h, at)
}

// Cancel removes a pending timer and returns its cell, or else nil.
func (q *Queue) Cancel(id alloc.ID) *alloc.Cell {
	c, ok := q.slab.Find(id)
	if !ok {
		return nil
	}
	i := id.Index()
	h, cell := c.Header(i.Block()), q.slab.Cell(c, i)
	if !c.Holds(id, h) {
		return nil
	}
	if rest := h.Far &^ i.Mask(); rest != h.Far && rest != 0 && h.Bound != never {
		h.Far = rest
	} else {
		q.leave(id, h)
	}
	if !q.slab.TryFree(i, h) {
		q.slab.Free(i, h)
	}
	return cell
}

// enter makes a timer near or far, as its deadline requires.
func (q *Queue) enter(id alloc.ID, h *alloc.Header, at uint64) {
	if at < q.horizon && (q.run.atEnd() || q.Len() > few) {
		q.noteEdit()
	}
	if at < q.horizon {
		q.run.insert(item{at, id})
	} else {
		q.addFar(id.Index(), h, at)
	}
}

// leave undoes enter.
func (q *Queue) leave(id alloc.ID, h *alloc.Header) {
	switch i := id.Index(); {
	case h.Far.Has(i):
		q.removeFar(i, h)
	case q.run.first().id == id:
		q.run.lo++
	default:
		q.run.remove(item{*q.slab.Chunk(i.Block()).Deadline(i), id})
		q.edits++
	}
}

// noteEdit makes room to insert a timer in the run. It halves a run that is too long,
// or is edited so often that keeping it sorted costs more than gathering it again.
func (q *Queue) noteEdit() {
	q.edits++
	if n := q.run.len(); q.run.atEnd() && n > len(q.run.items)/2 || q.edits > n+few && n > 2 && q.Len() > few {
		q.retreat(n / 2)
		q.span = q.horizon - q.run.first().at
	}
	if q.run.atEnd() {
		q.run.compact()
	}
}

// Lookup returns the deadline and the cell of a pending timer, or else a nil cell.
func (q *Queue) Lookup(id alloc.ID) (uint64, *alloc.Cell) {
	c, ok := q.slab.Find(id)
	i := id.Index()
	if !ok || !c.Holds(id, c.Header(i.Block())) {
		return 0, nil
	}
	return *c.Deadline(i), q.slab.Cell(c, i)
}

// All yields the pending timers, as [alloc.Slab.All] does.
func (q *Queue) All() iter.Seq2[alloc.ID, *alloc.Cell] { return q.slab.All() }
