package peer

// LazyHeap is a 4-ary min-heap with lazy deletion, as in trantor: a cancelled
// or moved timer leaves a stale entry, which is dropped when it reaches the top.
//
// Left at that, a thousand busy timers would sit in a heap of millions. So this
// one also sweeps out its stale entries once they outnumber its timers, which
// is cheap on average and a long pause when it happens.
type LazyHeap[T any] struct {
	heap     quadHeap
	limit    int
	versions []uint32 // by handle: an entry with any other version is stale
	values   []T      // by handle
	free     []uint32
}

// NewLazyHeap returns a heap with room for n timers.
func NewLazyHeap[T any](n int) *LazyHeap[T] {
	limit := 2*n + n/32
	return &LazyHeap[T]{heap: newQuadHeap(limit), limit: limit, versions: make([]uint32, 0, n), values: make([]T, 0, n)}
}

// Schedule adds a timer and returns its handle.
func (h *LazyHeap[T]) Schedule(at int64, v T) uint32 {
	var id uint32
	if last := len(h.free) - 1; last >= 0 {
		id, h.free = h.free[last], h.free[:last]
		h.values[id] = v
	} else {
		id = uint32(len(h.values))
		h.versions, h.values = append(h.versions, 0), append(h.values, v)
	}
	h.Reset(id, at)
	return id
}

// Reset moves a pending timer.
func (h *LazyHeap[T]) Reset(id uint32, at int64) {
	h.versions[id]++
	if h.heap.len() == h.limit {
		h.sweep()
	}
	h.heap.up(h.heap.extend(), entry{at: at, id: id, version: h.versions[id]}, nil)
}

// Cancel removes a pending timer.
func (h *LazyHeap[T]) Cancel(id uint32) {
	h.versions[id]++
	h.free = append(h.free, id)
}

// Next returns a time no later than the earliest deadline.
func (h *LazyHeap[T]) Next() int64 { return h.heap.entries[root].at }

// First returns the value of the entry at the top, which stays pending. If that
// entry is stale, First drops it and reports false.
func (h *LazyHeap[T]) First() (v T, ok bool) {
	first := h.heap.entries[root]
	if first.version == h.versions[first.id] {
		return h.values[first.id], true
	}
	h.heap.dropRoot(nil)
	return v, false
}

// ResetFirst moves the timer that First returned, and leaves no stale entry.
func (h *LazyHeap[T]) ResetFirst(at int64) { h.heap.moveRoot(at, nil) }

// sweep drops every stale entry, without a branch on the versions so that their
// cache misses overlap, and restores the heap's order.
func (h *LazyHeap[T]) sweep() {
	q, versions := &h.heap, h.versions
	entries, kept := q.entries, uint(root)
	for _, e := range entries[root:q.end] {
		entries[kept] = e
		kept += bit(e.version == versions[e.id])
	}
	for q.end > kept {
		q.pop()
	}
	for i := parent(q.end - 1); i >= root; i-- {
		q.down(i, entries[i], nil)
	}
}
