package alloc

import (
	"reflect"
	"unsafe"

	"github.com/verge/verge/internal/prefetch"
)

// A Header has all that scheduling, resetting and cancelling read of a block. The slab
// starts Bound at the end of time. Package core owns the exported fields, here and in
// Link and Node, and explains them.
type Header struct {
	Bound  uint64
	tags   [BlockLen]uint8 // see generation.go
	window uint32
	Far    Mask
	taken  Mask // the lanes that are in use, retired, or the spare
}

// Two headers fill a cache line, and a million timers have 2 MB of them.
var _ [32]byte = [unsafe.Sizeof(Header{})]byte{}

// A Link is a block's place in a list.
type Link struct {
	Next, Prev Block
	Place      uint16
}

// A Node is part of core's tournament tree. It names the first timer beneath it.
type Node struct {
	At, Seq  uint64
	Block    Block  // zero if there is none
	Children uint16 // a bit for each child that names a timer
}

// Fanout is the number of children that a Node has room for.
const Fanout = 16

// Deadlines are those of a block's timers.
type Deadlines [BlockLen]uint64

// A Cell is the part of a timer that only scheduling and firing need: its sequence
// number. Its value follows it in memory; see [Value].
type Cell struct{ Seq uint64 }

type cell[T any] struct {
	Cell
	_ T
}

// A Value points to a timer's value. Convert it to *T, for the T that was given to
// [Init]. A generic accessor would stop the wheel's methods from inlining.
type Value unsafe.Pointer

// Value returns the value stored with c.
func (c *Cell) Value() Value { return Value(unsafe.Add(unsafe.Pointer(c), unsafe.Sizeof(*c))) }

// cellType makes and measures the cells for one type of value.
type cellType struct {
	size  uintptr
	make  func(n int) *Cell
	clear func(*Cell) // nil if the values have no pointers
}

func cellTypeOf[T any]() cellType {
	t := cellType{size: unsafe.Sizeof(cell[T]{}), make: func(n int) *Cell { return &make([]cell[T], n)[0].Cell }}
	if hasPointers(reflect.TypeFor[T]()) {
		t.clear = func(c *Cell) { *(*T)(c.Value()) = *new(T) }
	}
	return t
}

func hasPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return hasPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if hasPointers(t.Field(i).Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128 // the kinds up to it are numbers and bool
}

// A Chunk has an array for each part of its blocks, so that an operation brings only
// what it needs into the cache.
//
// This file uses unsafe because the size of a cell depends on a type that the
// slab does not know, and so that one length can stand for all the arrays.
type Chunk struct {
	headers   *Header
	links     *Link
	deadlines *Deadlines
	cells     *Cell
	strays    *strays
	nodes     *Node  // the leaves, and then the branches
	len       uint32 // in timers; 0 while the chunk has no memory

	// firstWindow is the window that its blocks start in. It follows every ID that was
	// issued before the chunk last gave its memory back.
	firstWindow uint32
}

func (c *Chunk) allocate(blocks int, cells cellType) {
	c.headers, c.links = &make([]Header, blocks)[0], &make([]Link, blocks)[0]
	c.deadlines, c.strays = &make([]Deadlines, blocks)[0], &make([]strays, blocks)[0]
	c.nodes = &make([]Node, blocks+(blocks+Fanout-1)/Fanout)[0]
	c.cells, c.len = cells.make(blocks*BlockLen), uint32(blocks*BlockLen)
}

// Headers returns the headers of all the blocks of c.
func (c *Chunk) Headers() []Header { return unsafe.Slice(c.headers, c.len/BlockLen) }

// Leaves returns a node for each block of c.
func (c *Chunk) Leaves() []Node { return unsafe.Slice(c.nodes, c.len/BlockLen) }

// Branches returns a node for each Fanout blocks of c.
func (c *Chunk) Branches() []Node {
	blocks := c.len / BlockLen
	return unsafe.Slice(c.nodes, blocks+(blocks+Fanout-1)/Fanout)[blocks:]
}

// Header returns the header of b, which must be in c.
func (c *Chunk) Header(b Block) *Header {
	return (*Header)(unsafe.Add(unsafe.Pointer(c.headers), uintptr(b%chunkBlocks)*unsafe.Sizeof(Header{})))
}

// Deadlines returns the deadlines of b, which must be in c.
func (c *Chunk) Deadlines(b Block) *Deadlines {
	return (*Deadlines)(unsafe.Add(unsafe.Pointer(c.deadlines), uintptr(b%chunkBlocks)*unsafe.Sizeof(Deadlines{})))
}

// Deadline returns the deadline at i, which must be in c.
func (c *Chunk) Deadline(i Index) *uint64 {
	return (*uint64)(unsafe.Add(unsafe.Pointer(c.deadlines), uintptr(i%ChunkLen)*8))
}

func (c *Chunk) stray(i Index) *uint32 {
	return (*uint32)(unsafe.Add(unsafe.Pointer(c.strays), uintptr(i%ChunkLen)*4))
}

// Cell returns the cell at i, which must be in c.
func (s *Slab) Cell(c *Chunk, i Index) *Cell {
	return (*Cell)(unsafe.Add(unsafe.Pointer(c.cells), uintptr(i%ChunkLen)*s.cellType.size))
}

// Chunk returns the chunk of b. The pointer is good until the slab next grows.
func (s *Slab) Chunk(b Block) *Chunk { return &s.chunks[b/chunkBlocks] }

// Header returns the header of b.
func (s *Slab) Header(b Block) *Header { return s.Chunk(b).Header(b) }

// Link returns the link of b. Block zero has one that means nothing, so a list can
// write to a neighbour without asking whether there is one.
func (s *Slab) Link(b Block) *Link {
	return (*Link)(unsafe.Add(unsafe.Pointer(s.Chunk(b).links), uintptr(b%chunkBlocks)*unsafe.Sizeof(Link{})))
}

// Find returns the chunk of the index in id, and false if that has no memory. Any id
// is safe. Ask [Chunk.Holds] whether its timer is still there.
func (s *Slab) Find(id ID) (c *Chunk, ok bool) {
	if uint(Index(id)/ChunkLen) >= uint(len(s.chunks)) {
		return
	}
	c = &s.chunks[Index(id)/ChunkLen]
	return c, uint32(id%ChunkLen) < c.len
}

// HasPointers reports whether a value can keep something alive. If not, a freed cell
// need not be cleared, which saves a call and often a cache miss.
func (s *Slab) HasPointers() bool { return s.cellType.clear != nil }

// Clear zeroes the value in a cell. The values must have pointers.
func (s *Slab) Clear(c *Cell) { s.cellType.clear(c) }

// PrefetchLen is the number of timers that are prefetched together.
const PrefetchLen = 16

// Prefetch asks for the cells of some timers.
func (s *Slab) Prefetch(batch *[PrefetchLen]Index) {
	var lines [PrefetchLen]unsafe.Pointer
	for k, i := range batch {
		lines[k] = unsafe.Pointer(s.Cell(s.Chunk(i.Block()), i))
	}
	prefetch.Lines(lines[:])
}
