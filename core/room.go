package core

import "github.com/verge/verge/alloc"

const (
	// ringless is the most blocks in a slab whose bounds are all read for each gather.
	// A larger one has rings.
	ringless = maxBatch

	// maxRun is the room in the run of a queue with rings: a full slot, and to spare.
	maxRun = 2 * maxBatch
)

// reserve sets a timer aside for Add.
func (q *Queue) reserve() alloc.Index {
	blocks := q.slab.Blocks()
	i := q.slab.Reserve()
	if q.slab.Blocks() != blocks {
		q.matchSlab()
	}
	return i
}

// Cap returns how many timers the slab has room for.
func (q *Queue) Cap() int { return q.slab.Cap() }

// Grow makes room for n more timers. It panics if that is past the limit.
func (q *Queue) Grow(n int) {
	q.slab.Grow(n)
	q.matchSlab()
}

// Shrink gives back the chunks that have no timer, and the room that they needed in
// the other structures.
func (q *Queue) Shrink() {
	q.slab.Shrink()
	clear(q.probes) // they point into chunks
	q.matchSlab()
}

// matchSlab sizes every other structure for the slab, so that nothing is allocated
// until that grows.
func (q *Queue) matchSlab() {
	blocks, runLen := q.slab.Blocks(), maxRun
	if blocks > 0 {
		q.tree.extend(q.slab.Chunks())
	}
	if blocks <= ringless {
		q.rings, q.cascadeAt = nil, never
		runLen = 2*min(blocks*alloc.BlockLen/4, wantedRun) + 2*few
	} else if q.rings == nil {
		q.addRings()
	}
	if n := min(blocks, maxBatch); n != len(q.probes) {
		q.probes = make([]Probe, n)
	}
	if runLen != len(q.found) {
		q.resizeRun(runLen)
	}
}

func (q *Queue) addRings() {
	q.rings = &rings{scan: q.kernels.Scan}
	q.advanceCursor()
	for _, first := range q.slab.Filled() {
		headers := q.slab.Chunk(first).Headers()
		for j := range headers {
			if b, h := first+alloc.Block(j), &headers[j]; h.Far == 0 {
				h.Bound = never
			} else if !q.inTree(b, h) {
				q.file(b, h)
			}
		}
	}
}

func (q *Queue) resizeRun(n int) {
	q.retreat(min(q.run.len(), n))
	items := make([]item, 2*n)
	q.run = run{items: items[:n], hi: copy(items, q.run.items[q.run.lo:q.run.hi])}
	q.found, q.sorter = items[n:], make(sorter, 2*n)
}
