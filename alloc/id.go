// Package alloc is the slab that holds a wheel's timers. They are addressed by
// index, so the collector has no links to follow. They come in chunks, so the
// slab grows without copying and can shrink again.
//
// The package serves the wheel and is outside Verge's compatibility promise.
// Nothing in it is safe for concurrent use.
package alloc

import "math/bits"

const (
	// BlockLen is the number of timers in a block. Each has one lane of it.
	BlockLen = 16

	// ChunkLen is the number of indices that a chunk owns. All but the first few
	// chunks have that many timers.
	ChunkLen = 4096

	chunkBlocks = ChunkLen / BlockLen
)

// An ID names one use of an index. Generations in use are odd.
//
//	63      40 39 32 31     12 11     4 3    0
//	[ window ][ tag ][  chunk  ][ block ][ lane ]
//	[  generation   ][          Index           ]
type ID uint64

// An Index addresses a timer. Zero is none.
type Index uint32

// A Block addresses BlockLen neighbouring timers. Zero is none.
type Block uint32

// A Lane is a timer's place in its block.
type Lane uint32

// A Mask has a bit for each lane.
type Mask uint16

const allLanes Mask = 1<<BlockLen - 1

// Index returns the index of the timer that id names.
func (id ID) Index() Index { return Index(id) }

// Block returns the block that i belongs to.
func (i Index) Block() Block { return Block(i / BlockLen) }

// Lane returns the place of i in its block.
func (i Index) Lane() Lane { return Lane(i % BlockLen) }

// Mask returns the mask that has only the lane of i.
func (i Index) Mask() Mask { return Mask(uint32(1) << (i % BlockLen)) }

// Index returns the index of one of the block's timers.
func (b Block) Index(l Lane) Index { return Index(b)*BlockLen + Index(l) }

// Has reports whether m has the lane of i.
func (m Mask) Has(i Index) bool { return uint32(m)&(1<<(i%BlockLen)) != 0 }

// Lowest returns the lowest lane of m, which must have one.
func (m Mask) Lowest() Lane { return Lane(bits.TrailingZeros32(uint32(m)|1<<BlockLen)) % BlockLen }
