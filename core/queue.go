package core

import (
	"math"

	"github.com/verge/verge/alloc"
)

const (
	// treePlace is the Link.Place of a block in the tree.
	treePlace = math.MaxUint16

	// A slab of up to about cachedLen timers stays in the cache. In one of over coldLen,
	// nearly every block is a cache miss.
	cachedLen = 1 << 19
	coldLen   = 1 << 20
)

// A Queue is a wheel's timers. Call [Init] before use. The package comment has the
// invariants of its fields.
type Queue struct {
	slab    alloc.Slab
	clock   uint64
	seq     uint64
	passSeq uint64

	run     run
	horizon uint64
	span    uint64
	edits   int

	floor     uint64
	stalled   bool
	rings     *rings
	cursor    uint64
	cascadeAt uint64
	tree      tree

	probes  []Probe
	found   []item
	sorter  sorter
	kernels Kernels
	work    uint64
}

// Init prepares q to hold up to limit timers with values of type T.
func Init[T any](q *Queue, now uint64, limit int, kernels Kernels) {
	*q = Queue{
		clock: now, seq: 1, horizon: never, span: never,
		floor: never, cursor: now, cascadeAt: never, kernels: kernels,
	}
	alloc.Init[T](&q.slab, limit)
}

// Len returns the number of pending timers.
func (q *Queue) Len() int { return q.slab.Len() }

// Work returns how many times a block has been gathered or cascaded. Tests use it to
// bound a pause without timing it.
func (q *Queue) Work() uint64 { return q.work }

// lowerBound returns a time that no deadline is before. It is exact unless the run is
// empty.
func (q *Queue) lowerBound() uint64 {
	if q.run.empty() {
		return q.floor
	}
	return q.run.first().at
}

// advanceCursor moves the cursor as far as its invariant allows.
func (q *Queue) advanceCursor() { q.cursor = max(q.cursor, min(q.clock, q.lowerBound())) }

func (q *Queue) seqOf(i alloc.Index) uint64 { return q.slab.Cell(q.slab.Chunk(i.Block()), i).Seq }

// file puts a block in the slot for its bound, or in the tree if that slot is full.
// Without rings a block needs no place.
func (q *Queue) file(b alloc.Block, h *alloc.Header) { q.fileAll([]Probe{{Rest: h.Bound, block: b}}) }

// fileAll files a batch of blocks, whose bounds are in Probe.Rest.
func (q *Queue) fileAll(batch []Probe) {
	r, fits := q.rings, false
	if r == nil {
		return
	}
	for {
		if batch = batch[r.link(&q.slab, batch, q.cursor, fits):]; len(batch) == 0 {
			return
		}
		p := &batch[0]
		s := slotFor(p.Rest, q.cursor)
		if fits = r.counts[s] < s.level().capacity(); fits {
			q.noteCrowd(s)
		} else if h := q.slab.Header(p.block); q.overflow(p.block, h) {
			batch = batch[1:]
		} else {
			p.Rest = h.Bound
		}
	}
}

// noteCrowd is called each time that s has a multiple of checkEvery blocks. It sets the
// time to cascade s, if one more block makes it a crowd. In a slab of over coldLen, any
// such coarse slot counts as one, which halves the longest pause.
func (q *Queue) noteCrowd(s slot) {
	if count := q.rings.counts[s]; count >= s.level().crowd() || s.level() >= firstCoarse && q.Cap() > coldLen {
		q.rings.crowded.add(s)
		q.cascadeAt = min(q.cascadeAt, max(s.cascadeFrom(q.cursor, count), q.clock))
	}
}

// overflow puts a block whose slot is full in the tree. But a stale block may belong in
// another slot, so then it only corrects the bound and reports false.
func (q *Queue) overflow(b alloc.Block, h *alloc.Header) bool {
	first := q.firstRank(b, h)
	if first.at != h.Bound {
		h.Bound = first.at
		return false
	}
	q.push(b, h, first)
	return true
}

// push puts a block in the tree, given the rank of its first far timer.
func (q *Queue) push(b alloc.Block, h *alloc.Header, first rank) {
	h.Bound, q.slab.Link(b).Place = never, treePlace
	q.tree.push(q.slab.Chunk(b), entry{first, b})
}

// firstRank returns the rank of a block's first far timer.
func (q *Queue) firstRank(b alloc.Block, h *alloc.Header) rank {
	c, first := q.slab.Chunk(b), rank{never, never}
	at := c.Deadlines(b)
	for lanes := h.Far; lanes != 0; lanes &= lanes - 1 {
		first.at = min(first.at, at[lanes.Lowest()])
	}
	for lanes := h.Far; lanes != 0; lanes &= lanes - 1 {
		if l := lanes.Lowest(); at[l] == first.at {
			first.seq = min(first.seq, q.slab.Cell(c, b.Index(l)).Seq)
		}
	}
	return first
}

func (q *Queue) inTree(b alloc.Block, h *alloc.Header) bool {
	return h.Bound == never && q.slab.Link(b).Place == treePlace
}

// entry returns the entry of a block in the tree.
func (q *Queue) entry(b alloc.Block) entry { return entryOf(leaf(q.slab.Chunk(b), b)) }

// unfile takes a block out of the tree or its slot.
func (q *Queue) unfile(b alloc.Block, h *alloc.Header) {
	if l := q.slab.Link(b); l.Place == treePlace {
		h.Bound, l.Place = q.entry(b).at, 0
		q.tree.remove(q.slab.Chunk(b), b)
	} else if q.rings != nil {
		q.rings.unlink(&q.slab, l)
	}
}

// addFar makes a timer that is due at the given time one of its block's far timers.
func (q *Queue) addFar(i alloc.Index, h *alloc.Header, at uint64) {
	b, filed := i.Block(), h.Far != 0
	if h.Far |= i.Mask(); filed {
		stays := at >= h.Bound
		if q.inTree(b, h) {
			stays = q.entry(b).precedes(rank{at, q.seqOf(i)})
		}
		if stays {
			return
		}
		q.unfile(b, h)
	}
	if h.Bound = at; at < q.floor {
		q.floor, q.stalled = at, false
	}
	if q.rings != nil {
		q.advanceCursor()
		q.file(b, h)
	}
}

// removeFar undoes addFar. A block in the tree is filed again when its first timer leaves.
// If it stayed, any number of stale blocks could lie before a due timer.
func (q *Queue) removeFar(i alloc.Index, h *alloc.Header) {
	b := i.Block()
	if h.Far &^= i.Mask(); h.Far == 0 {
		q.unfile(b, h)
		h.Bound = never
	} else if q.inTree(b, h) && q.entry(b).seq == q.seqOf(i) {
		q.unfile(b, h)
		q.file(b, h)
	}
}

// retreat lowers the horizon, so that only the first keep timers of the run stay near.
func (q *Queue) retreat(keep int) {
	dropped := q.run.items[q.run.lo+keep : q.run.hi]
	q.run.hi, q.edits = q.run.lo+keep, few+keep/2
	for _, it := range dropped {
		q.horizon = min(q.horizon, it.at)
		q.addFar(it.index, q.slab.Header(it.index.Block()), it.at)
	}
}
