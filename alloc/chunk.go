package alloc

import "unsafe"

// A Header has all that scheduling, resetting and cancelling read of a block. The slab
// starts Bound at the end of time. Package core owns the exported fields, here and in
// Link, and explains them.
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

// Deadlines are those of a block's timers.
type Deadlines [BlockLen]uint64

// A Cell is the rest of a timer. Its value follows it in memory; see [Value].
type Cell struct{ Seq uint64 }

type cell[T any] struct {
	Cell
	value T
}

// Value returns the value stored with c. T must be the type given to [Init].
func Value[T any](c *Cell) *T { return &(*cell[T])(unsafe.Pointer(c)).value }

// cellType makes and measures the cells for one type of value.
type cellType struct {
	size uintptr
	make func(n int) *Cell
}

func cellTypeOf[T any]() cellType {
	return cellType{unsafe.Sizeof(cell[T]{}), func(n int) *Cell { return &make([]cell[T], n)[0].Cell }}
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
	len       uint32 // in timers; 0 while the chunk has no memory
	floor     uint32 // a window after every ID from its earlier memory
}

func (c *Chunk) allocate(blocks int, cells cellType) {
	c.headers, c.links = &make([]Header, blocks)[0], &make([]Link, blocks)[0]
	c.deadlines, c.strays = &make([]Deadlines, blocks)[0], &make([]strays, blocks)[0]
	c.cells, c.len = cells.make(blocks*BlockLen), uint32(blocks*BlockLen)
}

// Headers returns the headers of all the blocks of c.
func (c *Chunk) Headers() []Header { return unsafe.Slice(c.headers, c.len/BlockLen) }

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
