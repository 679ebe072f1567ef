package core

import "github.com/verge/verge/alloc"

// shortWalk is the most items for which a loop beats a binary search and a copy.
const shortWalk = 16

// An item stands for a near timer.
type item struct {
	at    uint64
	index alloc.Index
}

// A run is an array of items in firing order.
type run struct {
	items  []item
	lo, hi int // items[lo:hi] are in use
}

func (r *run) len() int    { return r.hi - r.lo }
func (r *run) empty() bool { return r.lo == r.hi }
func (r *run) first() item { return r.items[r.lo] }

// atEnd reports whether the run must be compacted before it can grow.
func (r *run) atEnd() bool { return r.hi == len(r.items) }

func (r *run) compact() { r.lo, r.hi = 0, copy(r.items, r.items[r.lo:r.hi]) }

// insert adds an item after its ties. The run must not be at its end.
func (r *run) insert(it item) {
	items, lo, hi := r.items, r.lo, r.hi
	if hi-lo <= shortWalk || it.at >= items[hi-shortWalk].at {
		r.insertFromBack(it)
		return
	}
	if i := lo + countBefore(items[lo:hi], it.at+1); lo > 0 && i-lo < hi-i {
		copy(items[lo-1:], items[lo:i])
		items[i-1], r.lo = it, lo-1
	} else {
		copy(items[i+1:], items[i:hi])
		items[i], r.hi = it, hi+1
	}
}

// insertFromBack is insert for an item that belongs near the back. It inlines.
func (r *run) insertFromBack(it item) {
	items, lo, i := r.items, r.lo, r.hi
	for r.hi++; i > lo && items[i-1].at > it.at; i-- {
		items[i] = items[i-1]
	}
	items[i] = it
}

// remove deletes an item, which must be there.
func (r *run) remove(it item) {
	items, i := r.items[r.lo:r.hi], 0
	if len(items) > shortWalk {
		i = countBefore(items, it.at)
	}
	for items[i].index != it.index {
		i++
	}
	if i < len(items)/2 {
		copy(items[1:], items[:i])
		r.lo++
	} else {
		copy(items[i:], items[i+1:])
		r.hi--
	}
}

// countBefore returns how many of some sorted items are before the given time.
func countBefore(items []item, at uint64) (n int) {
	for left := len(items); left > 0; left /= 2 {
		next := n + (left+1)/2
		if items[next-1].at < at {
			n = next
		}
	}
	return n
}
