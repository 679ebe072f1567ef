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

	// A node that has had its last generation is retired, so no ID comes twice.
	lastGeneration = math.MaxUint32
)

// A Slab hands out nodes. Call [Init] before use.
type Slab struct {
	spans  []span  // by index / ChunkLen
	chunks []chunk // likewise
	spare  Index   // a node just freed, kept out of its chunk for the next Alloc; 0 if none
	taken  int     // nodes in use, and the spare
	room   int     // nodes to be had without a new chunk, the spare aside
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
	peak    uint32 // the highest generation freed
	touched uint16 // nodes handed out at least once; the rest cost no page yet
	taken   uint16
	retired uint16
}

func (c *chunk) room() int { return ChunkLen - int(c.taken) - int(c.retired) }

// Init prepares s to hold up to limit nodes with values of type T. The indices
// from 0 address heads, of which there may be up to MaxHeads.
func Init[T any](s *Slab, heads []Link, limit int) {
	*s = Slab{
		spans:   make([]span, headChunks),
		chunks:  make([]chunk, headChunks),
		limit:   limit,
		newSpan: func() span { return spanOf(make([]cell[T], ChunkLen)) },
	}
	for i := 0; i < len(heads); i += ChunkLen {
		s.spans[i/ChunkLen] = spanOf(heads[i:])
	}
}

// Len returns the number of nodes in use.
func (s *Slab) Len() int {
	if s.spare != 0 {
		return s.taken - 1
	}
	return s.taken
}

// Lookup returns the node that id names, or nil unless that use of it lasts.
// Any id is safe.
func (s *Slab) Lookup(id ID) *Node {
	if i := Index(id); i >= MaxHeads && int(i/ChunkLen) < len(s.spans) {
		if n := s.Node(i); n.ID == id {
			return n
		}
	}
	return nil
}

// Alloc returns a node with an ID that s has never issued before, and that ID's
// index. It panics at the limit.
func (s *Slab) Alloc() (Index, *Node) {
	i := s.spare
	if i == 0 {
		i = s.take()
	}
	s.spare = 0
	n := s.Node(i)
	n.ID += 1<<32 | ID(i)
	return i, n
}

// Free ends the use of n, whose index is i. It leaves the value alone.
func (s *Slab) Free(i Index, n *Node) {
	n.ID -= ID(i)
	if s.spare != 0 || n.ID == lastGeneration<<32 {
		s.put(i)
		return
	}
	s.spare = i
}

// take removes a free node from its chunk.
func (s *Slab) take() Index {
	if s.open == 0 || s.taken == s.limit {
		s.Grow(1)
	}
	c := &s.chunks[s.open]
	i := c.free
	if i != 0 {
		c.free = s.Node(i).Next
	} else {
		i = Index(s.open*ChunkLen + uint32(c.touched))
		c.touched++
		s.Node(i).ID = ID(c.floor) << 32
	}
	s.taken++
	s.room--
	if c.taken++; c.room() == 0 {
		s.open = c.below
	}
	return i
}

// put returns a free node to its chunk.
func (s *Slab) put(i Index) {
	n, k := s.Node(i), uint32(i/ChunkLen)
	c := &s.chunks[k]
	c.peak = max(c.peak, n.ID.generation())
	s.taken--
	c.taken--
	if n.ID.generation() == lastGeneration {
		if c.retired++; c.retired == ChunkLen {
			s.spans[k] = vacantSpan
		}
		return
	}
	n.Next, c.free = c.free, i
	s.room++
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
	for s.room+s.taken-s.Len() < n {
		k := s.vacantChunk()
		s.spans[k] = s.newSpan()
		s.chunks[k].below, s.open = s.open, k
		s.room += ChunkLen
	}
}

// vacantChunk claims a chunk number that has no nodes.
func (s *Slab) vacantChunk() uint32 {
	if k := s.vacant; k != 0 {
		s.vacant = s.chunks[k].below
		return k
	}
	if len(s.chunks) == maxChunks {
		panic("verge: the wheel has issued every ID")
	}
	s.spans = append(s.spans, vacantSpan)
	s.chunks = append(s.chunks, chunk{})
	return uint32(len(s.chunks) - 1)
}

// Shrink gives back every chunk that has no node in use. It touches no node
// but the spare.
func (s *Slab) Shrink() {
	if s.spare != 0 {
		s.put(s.spare)
		s.spare = 0
	}
	// Both stacks are rebuilt with the lowest chunk on top, so that new nodes
	// gather there and the high chunks can empty.
	s.open, s.vacant, s.room = 0, 0, 0
	for k := uint32(len(s.chunks)); k > headChunks; {
		k--
		switch c := &s.chunks[k]; {
		case c.taken == 0:
			s.spans[k] = vacantSpan
			*c = chunk{floor: c.peak, peak: c.peak}
			if c.peak != lastGeneration {
				c.below, s.vacant = s.vacant, k
			}
		case c.room() > 0:
			c.below, s.open = s.open, k
			s.room += c.room()
		}
	}
}

// All yields the nodes in use. The slab may change meanwhile: a node freed
// before its turn is skipped, and a new one may be.
func (s *Slab) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for k := range s.chunks {
			for j := 0; s.chunks[k].taken > 0 && j < int(s.chunks[k].touched); j++ {
				n := s.Node(Index(k)*ChunkLen + Index(j))
				if n.ID.Index() != 0 && !yield(n) {
					return
				}
			}
		}
	}
}
