package core

import "github.com/verge/verge/alloc"

// BeginPass raises the clock to now. If it reports true there may be work to do, and
// the caller must call Pop while a timer is Due and it wants more, and then EndPass.
func (q *Queue) BeginPass(now uint64) bool {
	if q.passSeq != 0 {
		panic("verge: Expired called inside a pass over the same Wheel")
	}
	if q.clock = max(q.clock, now); q.clock < min(q.lowerBound(), q.cascadeAt) {
		return false
	}
	q.passSeq = q.seq
	return true
}

// Due reports whether a timer may be due.
func (q *Queue) Due() bool { return q.lowerBound() <= q.clock }

// Pop removes the earliest timer and returns it, if it is due and older than the
// pass. Otherwise the cell is nil.
func (q *Queue) Pop() (alloc.ID, *alloc.Cell) {
	if q.run.empty() && !q.gatherDue() {
		return 0, nil
	}
	i := q.run.first().index
	c := q.slab.Chunk(i.Block())
	h, cell := c.Header(i.Block()), q.slab.Cell(c, i)
	if cell.Seq >= q.passSeq {
		return 0, nil
	}
	id := c.ID(i, h)
	if q.run.lo++; q.rings != nil && q.run.lo%alloc.PrefetchLen == 0 {
		q.prefetch(q.run.lo + alloc.PrefetchLen)
	}
	if !q.slab.TryFree(i, h) {
		q.slab.Free(i, h)
	}
	return id, cell
}

// gatherDue fills the empty run, and reports whether its first timer is due.
func (q *Queue) gatherDue() bool {
	for q.run.empty() && q.floor <= q.clock {
		if q.advance(anySlot); q.Len() == 0 {
			return false
		}
	}
	q.stalled = false
	return q.Due()
}

// EndPass does a little housekeeping, now that no timer is kept waiting by it.
func (q *Queue) EndPass() {
	if q.passSeq = 0; q.clock >= q.cascadeAt {
		q.cascadeAhead()
	}
}
