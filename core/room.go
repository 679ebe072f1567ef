package core

import "github.com/verge/verge/alloc"

const (
	// ringless is the most blocks in a slab whose bounds are all read for each gather.
	// A larger one has rings.
	ringless = 256

	// The run has room for half of the slab's timers and minRun more, up to maxRun.
	minRun = 2 * few
	maxRun = 2 * slotLen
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
	blocks, probes := q.slab.Blocks(), slotLen
	if room := cap(q.heap); room < blocks {
		q.heap.resize(max(blocks, room+room/2))
	} else if room > 2*blocks {
		q.heap.resize(blocks)
	}
	if blocks <= ringless {
		q.rings, q.cascadeAt, probes = nil, never, blocks
	} else if q.rings == nil {
		q.addRings()
	}
	if probes != len(q.probes) {
		q.probes = make([]Probe, probes)
	}
	if n := min(blocks*alloc.BlockLen/2+minRun, maxRun); n != len(q.found) {
		q.resizeRun(n)
	}
}

func (q *Queue) addRings() {
	q.rings = &rings{scan: q.kernels.Scan}
	q.advanceCursor()
	for _, first := range q.slab.Filled() {
		headers := q.slab.Chunk(first).Headers()
		for j := range headers {
			if b, h := first+alloc.Block(j), &headers[j]; h.Far != 0 && !q.inHeap(b, h) {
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
