// Package alloc is the slab that holds a wheel's timers. Nodes are addressed by
// index, so the collector has no links to follow. They come in chunks, so the
// slab grows without copying and can shrink again.
//
// The package serves the wheel and is outside Verge's compatibility promise.
// Nothing in it is safe for concurrent use.
package alloc

import "unsafe"

// An Index addresses a list head or a node. The heads come first.
type Index uint32

// An ID names one use of a node:
//
//	63          32 31           0
//	[ generation ][    index     ]
type ID uint64

// Index returns the index of the node that id names.
func (id ID) Index() Index { return Index(id) }

// A Link is a place in a circular list. A list's head is a bare Link.
type Link struct{ Next, Prev Index }

// A Node is a timer. Its value follows it in memory; see [Value].
type Node struct {
	Link
	At         uint64 // the deadline
	Postponed  uint16 // how far At lies beyond the deadline it was filed under
	tagged     bool   // Tag has been called in this use
	Generation uint32 // odd while the node is in use
}

// ID returns the ID of n, which is in use and whose index is i.
func (n *Node) ID(i Index) ID { return ID(n.Generation)<<32 | ID(i) }

// A cell is a node with its value. With an 8-byte value it is half a cache line.
type cell[T any] struct {
	Node
	value T
}

var _ [32]byte = [unsafe.Sizeof(cell[uint64]{})]byte{}

// A span locates the entries of one chunk.
//
// The stride is why this file uses unsafe. It lets one branch-free expression
// reach both 8-byte heads and nodes of any size, so a list needs no test for its
// ends. docs/design.md has the measurement against a layout that branches.
type span struct {
	base   unsafe.Pointer
	stride uintptr
}

func spanOf[E any](entries []E) span {
	return span{unsafe.Pointer(&entries[0]), unsafe.Sizeof(entries[0])}
}

// vacantSpan stands for a chunk that has been given back. Each of its indices
// leads to one node that matches no ID and is never written.
var vacantSpan = span{base: unsafe.Pointer(new(Node))}

// A Table turns indices into addresses. A copy is good until the slab next grows,
// and a local one saves a hot path from reloading it after every store.
type Table []span // by index / ChunkLen

func (t Table) address(i Index) unsafe.Pointer {
	sp := &t[i/ChunkLen]
	return unsafe.Add(sp.base, uintptr(i%ChunkLen)*sp.stride)
}

// Link returns the head or node at i.
func (t Table) Link(i Index) *Link { return (*Link)(t.address(i)) }

// Node returns the node at i, which must not be a head.
func (t Table) Node(i Index) *Node { return (*Node)(t.address(i)) }

// Lookup returns the node that id names, while that use of it lasts. Any id is safe.
func (t Table) Lookup(id ID) (n *Node, ok bool) {
	if Index(id) < MaxHeads || uint(Index(id)/ChunkLen) >= uint(len(t)) || id&(1<<32) == 0 {
		return nil, false
	}
	n = (*Node)(t.address(Index(id)))
	return n, n.Generation == uint32(id>>32)
}

// Value returns the value stored with n. T must be the type given to [Init].
func Value[T any](n *Node) *T { return &(*cell[T])(unsafe.Pointer(n)).value }
