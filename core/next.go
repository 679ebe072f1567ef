package core

import "github.com/verge/verge/alloc"

const (
	// exactLen is the most timers for which Next is always the earliest deadline.
	exactLen = 256

	// With more, Next advances at most lookAheadSteps times, and opens no slot of more
	// than lookAheadSlot blocks: their timers may well be cancelled before they are due.
	lookAheadSteps = 2
	lookAheadSlot  = 64
)

// Next returns when the next pass is due. The queue must not be empty.
func (q *Queue) Next() uint64 {
	if q.run.empty() && (!q.stalled || q.Len() <= exactLen) {
		q.lookAhead()
	}
	if at := q.lowerBound(); at <= q.cascadeAt || q.Len() <= exactLen {
		return at
	}
	return q.cascadeAt
}

// lookAhead tries to fill the run before it is due. Once it has failed it does not try
// again until the floor has moved, so that Next repeats its answer and Peek agrees.
func (q *Queue) lookAhead() {
	if q.Len() <= exactLen {
		q.Earliest()
		return
	}
	for range lookAheadSteps {
		if !q.advance(lookAheadSlot) || !q.run.empty() {
			break
		}
	}
	q.stalled = q.run.empty()
}

// Peek returns the timer that is due at Next and fires first, or else a nil value.
func (q *Queue) Peek() (alloc.ID, alloc.Value) {
	if q.Len() == 0 || q.Next() != q.lowerBound() || q.run.empty() {
		return 0, nil
	}
	i := q.run.first().index
	c := q.slab.Chunk(i.Block())
	return c.ID(i, c.Header(i.Block())), q.slab.Cell(c, i).Value()
}

// Earliest returns the earliest deadline. The queue must not be empty.
func (q *Queue) Earliest() uint64 {
	for q.run.empty() {
		q.advance(anySlot)
	}
	return q.run.first().at
}
