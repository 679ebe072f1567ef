// Package peer holds the timer queues that people write for themselves, each
// tuned as well as we know how, for Verge to be measured against.
//
// They are spared whatever would slow them. They know their capacity from the
// start, trust their handles, and keep no order among equal deadlines.
package peer

// Heap is an indexed 4-ary min-heap with its keys inline.
type Heap[T any] struct {
	heap   quadHeap
	places []uint32 // by handle: the timer's index in heap
	values []T      // by handle
	free   []uint32
}

// NewHeap returns a heap with room for n timers.
func NewHeap[T any](n int) *Heap[T] {
	return &Heap[T]{heap: newQuadHeap(n), places: make([]uint32, 0, n), values: make([]T, 0, n), free: make([]uint32, 0, n)}
}

// Schedule adds a timer and returns its handle.
func (h *Heap[T]) Schedule(at int64, v T) uint32 {
	var id uint32
	if last := len(h.free) - 1; last >= 0 {
		id, h.free = h.free[last], h.free[:last]
		h.values[id] = v
	} else {
		id = uint32(len(h.values))
		h.places, h.values = append(h.places, 0), append(h.values, v)
	}
	h.heap.up(h.heap.extend(), entry{at: at, id: id}, h.places)
	return id
}

// Reset moves a pending timer.
func (h *Heap[T]) Reset(id uint32, at int64) {
	h.settle(uint(h.places[id]), entry{at: at, id: id})
}

// Cancel removes a pending timer.
func (h *Heap[T]) Cancel(id uint32) {
	h.free = append(h.free, id)
	if last := h.heap.pop(); last.id != id {
		h.settle(uint(h.places[id]), last)
	}
}

// Next returns the earliest deadline, or Never.
func (h *Heap[T]) Next() int64 { return h.heap.entries[root].at }

// First returns the value of the earliest timer, which stays pending.
func (h *Heap[T]) First() T { return h.values[h.heap.entries[root].id] }

// ResetFirst moves the earliest timer.
func (h *Heap[T]) ResetFirst(at int64) { h.heap.moveRoot(at, h.places) }

// Pop removes the earliest timer and returns its value.
func (h *Heap[T]) Pop() T {
	v := h.First()
	h.free = append(h.free, h.heap.entries[root].id)
	h.heap.dropRoot(h.places)
	return v
}

// settle puts e where it belongs, starting from the hole at i.
func (h *Heap[T]) settle(i uint, e entry) {
	if e.at < h.heap.entries[parent(i)].at {
		h.heap.up(i, e, h.places)
	} else {
		h.heap.down(i, e, h.places)
	}
}
