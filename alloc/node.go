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

func (id ID) generation() uint32 { return uint32(id >> 32) }

// A Link is a place in a circular list. A list's head is a bare Link.
type Link struct{ Next, Prev Index }

// A Node is a timer. Its value follows it in memory; see [Value].
type Node struct {
	Link
	At uint64 // the deadline
	ID ID     // while the node is free, the generation alone: it matches no ID
}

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
// ends. docs/design.md has the measurements against the safe layouts.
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

func (s *Slab) address(i Index) unsafe.Pointer {
	sp := &s.spans[i/ChunkLen]
	return unsafe.Add(sp.base, uintptr(i%ChunkLen)*sp.stride)
}

// Link returns the head or node at i.
func (s *Slab) Link(i Index) *Link { return (*Link)(s.address(i)) }

// Node returns the node at i, which must not be a head.
func (s *Slab) Node(i Index) *Node { return (*Node)(s.address(i)) }

// Value returns the value stored with n. T must be the type given to [Init].
func Value[T any](n *Node) *T { return &(*cell[T])(unsafe.Pointer(n)).value }
