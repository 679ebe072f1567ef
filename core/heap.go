package core

import (
	"math/bits"

	"github.com/verge/verge/alloc"
)

// A rank is a place in the firing order: a deadline, and among ties a sequence number.
type rank struct{ at, seq uint64 }

// precedes returns 1 if r fires before other, and otherwise 0. It has no branch,
// because the answer is as good as random.
func (r rank) precedes(other rank) uint {
	_, borrow := bits.Sub64(r.seq, other.seq, 0)
	_, borrow = bits.Sub64(r.at, other.at, borrow)
	return uint(borrow)
}

// An entry stands for a block in the heap, at the rank of its first far timer.
type entry struct {
	rank
	block alloc.Block
}

// A heap is a binary min-heap of blocks, each with its position in Link.Prev.
type heap []entry

// top returns the first entry, or else one with no block that follows every timer.
func (h heap) top() entry {
	if len(h) == 0 {
		return entry{rank: rank{never, never}}
	}
	return h[0]
}

// resize gives the heap room for n blocks.
func (h *heap) resize(n int) { *h = append(make(heap, 0, n), *h...) }

func (h *heap) push(slab *alloc.Slab, e entry) {
	*h = append(*h, e)
	h.up(slab, uint(len(*h)-1), e)
}

// remove deletes the entry at i. It moves the hole down to a leaf, and fills it with
// the last entry, which seldom has far to rise.
func (h *heap) remove(slab *alloc.Slab, i uint) {
	all, n := *h, uint(len(*h)-1)
	if *h = all[:n]; i == n {
		return
	}
	for child := 2*i + 1; child+1 < n; child = 2*i + 1 {
		child += all[child+1].precedes(all[child].rank)
		all.set(slab, i, all[child])
		i = child
	}
	if child := 2*i + 1; child < n {
		all.set(slab, i, all[child])
		i = child
	}
	all.up(slab, i, all[n])
}

// up puts e at i, or as far above it as it belongs.
func (h heap) up(slab *alloc.Slab, i uint, e entry) {
	for ; i > 0 && e.precedes(h[(i-1)/2].rank) != 0; i = (i - 1) / 2 {
		h.set(slab, i, h[(i-1)/2])
	}
	h.set(slab, i, e)
}

func (h heap) set(slab *alloc.Slab, i uint, e entry) {
	h[i] = e
	slab.Link(e.block).Prev = alloc.Block(i)
}
