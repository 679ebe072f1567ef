package core

import "github.com/verge/verge/alloc"

// Lists are circular and doubly linked through a head, and a head's index is
// its slot's number. No operation branches, so cache misses on the neighbours
// overlap with whatever the caller does next.

// Heads has the head of every list.
type Heads [Deferred + 1]alloc.Link

// Init empties every list.
func (h *Heads) Init() {
	for s := range h {
		h.clear(Slot(s))
	}
}

func (h *Heads) clear(s Slot) { h[s] = alloc.Link{Next: s.Head(), Prev: s.Head()} }

// Empty reports whether the list of s has no node.
func (h *Heads) Empty(s Slot) bool { return h[s].Next == s.Head() }

// PushBack appends n, whose index is i, to the list of s.
func (h *Heads) PushBack(t alloc.Table, s Slot, i alloc.Index, n *alloc.Node) {
	last := h[s].Prev
	n.Next, n.Prev = alloc.Index(s), last
	h[s].Prev = i
	t.Link(last).Next = i
}

// PushFront prepends n, whose index is i, to the list of s.
func (h *Heads) PushFront(t alloc.Table, s Slot, i alloc.Index, n *alloc.Node) {
	first := h[s].Next
	n.Next, n.Prev = first, alloc.Index(s)
	h[s].Next = i
	t.Link(first).Prev = i
}

// Splice moves the whole list of from, which must not be empty, to the end of
// the list of to.
func (h *Heads) Splice(t alloc.Table, to, from Slot) {
	Join(t, h[to].Prev, h[from].Next)
	Join(t, h[from].Prev, to.Head())
	h.clear(from)
}

// Join makes next follow prev, which cuts out whatever lay between them.
func Join(t alloc.Table, prev, next alloc.Index) {
	t.Link(prev).Next = next
	t.Link(next).Prev = prev
}
