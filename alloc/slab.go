package alloc

import (
	"fmt"
	"iter"
	"math"
)

const (
	// ChunkLen is the number of nodes that the slab gains or gives back at once.
	ChunkLen = 4096

	// MaxHeads is the number of indices set aside for list heads.
	MaxHeads = headChunks * ChunkLen

	headChunks = 8
	maxChunks  = (math.MaxUint32 + 1) / ChunkLen

	// A node whose generation wraps to zero is retired, so no ID comes twice.
	exhausted = math.MaxUint32
)

// A Slab hands out nodes. Call [Init] before use.
type Slab struct {
	Table
	tags   []*tags // by index / ChunkLen
	chunks []chunk // likewise
	spare  Index   // a node just freed, kept out of its chunk for the next Alloc; 0 if none
	used   int     // nodes in use
	usable int     // nodes that are in use or free
	open   uint32  // top of the stack of chunks that have room; 0 if none
	vacant uint32  // top of the stack of chunks given back; 0 if none
	limit  int

	newSpan func() span
}

// A chunk is the bookkeeping for ChunkLen nodes. It outlives them, to remember
// which generations they have had.
type chunk struct {
	below   uint32 // next in the open or the vacant stack
	free    Index  // list of freed nodes, through Next; 0 ends it
	floor   uint32 // the generation of nodes not yet touched
	peak    uint32 // the highest generation of a freed node, or exhausted
	touched uint16 // nodes handed out at least once; the rest cost no page yet
	taken   uint16
	retired uint16
}

func (c *chunk) room() int { return ChunkLen - int(c.taken) - int(c.retired) }

// Init prepares s to hold up to limit nodes with values of type T. The indices
// from 0 address heads, of which there may be up to MaxHeads.
func Init[T any](s *Slab, heads []Link, limit int) {
	*s = Slab{
		limit:   limit,
		newSpan: func() span { return spanOf(make([]cell[T], ChunkLen)) },
	}
	for range headChunks {
		s.addChunk()
	}
	for i := 0; i < len(heads); i += ChunkLen {
		s.Table[i/ChunkLen] = spanOf(heads[i:])
	}
}

// Len returns the number of nodes in use.
func (s *Slab) Len() int { return s.used }

// Reserve makes sure that Alloc has a node to return. It panics at the limit. The
// two are apart so that both inline.
func (s *Slab) Reserve() {
	if s.spare == 0 {
		s.spare = s.take()
	}
}

// Alloc returns the reserved node, with an ID that s has never issued before.
func (s *Slab) Alloc() (Index, *Node) {
	i := s.spare
	s.spare = 0
	s.used++
	n := s.Node(i)
	n.Generation++
	return i, n
}

// Free ends the use of n, whose index is i. It leaves the value alone. If it reports
// false the caller must call Put as well; the two are apart so that Free inlines.
func (s *Slab) Free(i Index, n *Node) (done bool) {
	s.used--
	if n.Generation++; s.spare != 0 || n.tagged || n.Generation == 0 {
		return false
	}
	s.spare = i
	return true
}

// take removes a free node from its chunk.
func (s *Slab) take() Index {
	if s.open == 0 || s.used == s.limit {
		s.Grow(1)
	}
	c := &s.chunks[s.open]
	i := c.free
	if i != 0 {
		c.free = s.Node(i).Next
	} else {
		i = Index(s.open*ChunkLen + uint32(c.touched))
		c.touched++
		s.Node(i).Generation = c.floor
	}
	if c.taken++; c.room() == 0 {
		s.open = c.below
	}
	return i
}

// Put returns a free node to its chunk.
func (s *Slab) Put(i Index) {
	n, k := s.Node(i), uint32(i/ChunkLen)
	if n.tagged {
		s.untag(i, n)
	}
	c := &s.chunks[k]
	c.peak = max(c.peak, n.Generation)
	c.taken--
	if n.Generation == 0 {
		c.peak = exhausted
		s.usable--
		if c.retired++; c.retired == ChunkLen {
			s.dropNodes(k)
		}
		return
	}
	n.Next, c.free = c.free, i
	if c.room() == 1 {
		c.below, s.open = s.open, k
	}
}

// Grow makes room for n more nodes. It panics if that is past the limit.
func (s *Slab) Grow(n int) {
	switch {
	case s.newSpan == nil:
		panic("verge: a Wheel must be made by New")
	case n > s.limit-s.Len():
		panic(fmt.Sprintf("verge: no room for %d more timers: the wheel has %d and holds at most %d", n, s.Len(), s.limit))
	}
	for s.usable-s.used < n {
		k := s.vacant
		if k != 0 {
			s.vacant = s.chunks[k].below
		} else {
			k = s.addChunk()
		}
		s.Table[k], s.tags[k] = s.newSpan(), new(tags)
		s.chunks[k].below, s.open = s.open, k
		s.usable += ChunkLen
	}
}

// addChunk returns a new chunk number, which has no nodes yet.
func (s *Slab) addChunk() uint32 {
	if len(s.chunks) == maxChunks {
		panic("verge: the wheel has issued every ID")
	}
	s.Table = append(s.Table, vacantSpan)
	s.tags = append(s.tags, &noTags)
	s.chunks = append(s.chunks, chunk{})
	return uint32(len(s.chunks) - 1)
}

func (s *Slab) dropNodes(k uint32) { s.Table[k], s.tags[k] = vacantSpan, &noTags }

// Shrink gives back every chunk that has no node in use. It touches no node
// but the spare.
func (s *Slab) Shrink() {
	if s.spare != 0 {
		s.Put(s.spare)
		s.spare = 0
	}
	// Both stacks are rebuilt with the lowest chunk on top, so that new nodes
	// gather there and the high chunks can empty.
	s.open, s.vacant, s.usable = 0, 0, s.used
	for k := uint32(len(s.chunks)); k > headChunks; {
		k--
		switch c := &s.chunks[k]; {
		case c.taken == 0:
			s.dropNodes(k)
			*c = chunk{floor: c.peak, peak: c.peak}
			if c.peak != exhausted {
				c.below, s.vacant = s.vacant, k
			}
		case c.room() > 0:
			c.below, s.open = s.open, k
			s.usable += c.room()
		}
	}
}

// All yields the nodes in use. The slab may change meanwhile: a node freed
// before its turn is skipped, and a new one may be.
func (s *Slab) All() iter.Seq2[Index, *Node] {
	return func(yield func(Index, *Node) bool) {
		for k := range s.chunks {
			for j := 0; s.chunks[k].taken > 0 && j < int(s.chunks[k].touched); j++ {
				i := Index(k)*ChunkLen + Index(j)
				if n := s.Node(i); n.Generation%2 == 1 && !yield(i, n) {
					return
				}
			}
		}
	}
}
