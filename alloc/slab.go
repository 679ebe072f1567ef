package alloc

import (
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"
)

const (
	// Chunk 0 has no timers. The next have 1, 1, 2, 4, ... blocks, so a small slab
	// is small, and those before firstFull add up to one full chunk.
	firstFull = 10

	maxChunks = (math.MaxUint32 + 1) / ChunkLen
)

// A Slab hands out timers. Call [Init] before use.
//
// It prefers low indices, so that after a burst new timers gather in the first
// chunks and the others can empty.
type Slab struct {
	chunks   []Chunk
	cellType cellType
	spare    Index // a free timer set aside for the next Alloc, or 0
	used     int   // timers in use
	usable   int   // timers that are in use or free
	blocks   int   // blocks that have memory
	limit    int

	open   blockSet // the blocks with a lane that is not taken
	lowest Block    // the lowest of those, or 0 if that is not known
	filled []Block  // the first block of each chunk that has memory
	vacant int      // no chunk before this is waiting for memory
}

// Init prepares s to hold up to limit timers with values of type T.
func Init[T any](s *Slab, limit int) {
	*s = Slab{chunks: []Chunk{{links: new(Link)}}, cellType: cellTypeOf[T](), limit: limit, vacant: 1}
}

// Len returns the number of timers in use.
func (s *Slab) Len() int { return s.used }

// Cap returns the number of timers that are in use or free.
func (s *Slab) Cap() int { return s.usable }

// Blocks returns the number of blocks that have memory.
func (s *Slab) Blocks() int { return s.blocks }

// Chunks returns the number of chunks, with or without memory.
func (s *Slab) Chunks() int { return len(s.chunks) }

// Spare returns the timer that Alloc will hand out, or 0 if Reserve must be called.
func (s *Slab) Spare() Index { return s.spare }

// Reserve sets the lowest free timer aside as the spare, of which there must be
// none. It grows the slab if need be, and panics at the limit.
func (s *Slab) Reserve() Index {
	if s.used == s.usable || s.used == s.limit {
		s.Grow(1)
	}
	if s.lowest == 0 {
		s.lowest = s.open.lowest()
	}
	b := s.lowest
	h := s.Header(b)
	s.spare = b.Index((^h.taken).Lowest())
	if h.taken |= s.spare.Mask(); h.taken == allLanes {
		s.open.remove(b)
		s.lowest = 0
	}
	return s.spare
}

// Alloc puts the spare to use, given its index and header, and returns an ID that s
// has never issued before.
func (s *Slab) Alloc(i Index, h *Header) ID {
	s.spare = 0
	s.used++
	tag := h.tags[i%BlockLen] + 1
	h.tags[i%BlockLen] = tag
	return ID(h.window|uint32(tag))<<32 | ID(i)
}

// TryFree is Free for the usual case, and inlines. It makes the timer the spare, because
// it is in the cache. It does nothing, and reports false, if the timer is a stray, its
// tag has run out or there is a spare. So too if its index is beyond the small chunks by
// twice the number in use: that chunk should be left to drain.
func (s *Slab) TryFree(i Index, h *Header) bool {
	tag := h.tags[i%BlockLen] + 1
	if tag <= 1 || s.spare != 0 || uint(i)/2 >= firstFull*ChunkLen/2+uint(s.used) {
		return false
	}
	h.tags[i%BlockLen], s.spare = tag, i
	s.used--
	return true
}

// Free ends the use of the timer at i, given its header, and leaves its cell alone.
func (s *Slab) Free(i Index, h *Header) {
	s.used--
	if h.tags[i%BlockLen] == lastTag {
		s.SkipTo(i.Block(), h.window+windowLen)
	}
	if h.tags[i%BlockLen] != 0 {
		h.tags[i%BlockLen]++
	} else {
		*s.Chunk(i.Block()).stray(i) = 0
	}
	if h.window == LastWindow { // the lane retires
		s.usable--
		return
	}
	s.put(i, h)
}

// put makes a free timer available to Reserve.
func (s *Slab) put(i Index, h *Header) {
	if h.taken == allLanes {
		s.open.add(i.Block())
		s.lowest = min(s.lowest, i.Block())
	}
	h.taken &^= i.Mask()
}

// Grow makes room for n more timers. It panics if that is past the limit.
func (s *Slab) Grow(n int) {
	switch {
	case s.chunks == nil:
		panic("verge: a Wheel must be made by New")
	case n > s.limit-s.used:
		panic(fmt.Sprintf("verge: no room for %d more timers: the wheel has %d and holds at most %d", n, s.used, s.limit))
	}
	for ; s.usable-s.used < n; s.vacant++ {
		if s.vacant == maxChunks {
			panic("verge: the wheel has issued every ID")
		}
		if s.vacant == len(s.chunks) {
			s.chunks = append(s.chunks, Chunk{})
			s.open.extend(len(s.chunks))
		}
		if c := &s.chunks[s.vacant]; c.len == 0 && c.firstWindow != LastWindow {
			s.fill(s.vacant)
		}
	}
}

// fill gives memory to chunk k.
func (s *Slab) fill(k int) {
	c, blocks := &s.chunks[k], max(chunkBlocks>>max(firstFull-k, 0), 1)
	c.allocate(blocks, s.cellType)
	first := Block(k) * chunkBlocks
	for b := first; b < first+Block(blocks); b++ {
		*c.Header(b) = Header{Bound: math.MaxUint64, window: c.firstWindow}
		s.open.add(b)
	}
	s.filled, s.lowest = append(s.filled, first), 0
	s.usable += int(c.len)
	s.blocks += blocks
}

// Filled returns the first block of each chunk that has memory.
func (s *Slab) Filled() []Block { return s.filled }

// Shrink gives back every chunk that has no timer in use.
func (s *Slab) Shrink() {
	if s.spare != 0 {
		s.put(s.spare, s.Header(s.spare.Block()))
	}
	s.spare, s.lowest = 0, 0
	s.filled = slices.DeleteFunc(s.filled, s.release)
}

// release gives back the chunk that begins with the given block, unless it has a timer
// in use, and reports whether it did. A chunk with a retired block is never filled again.
func (s *Slab) release(first Block) bool {
	c := s.Chunk(first)
	headers, window := c.Headers(), c.firstWindow
	for j := range headers {
		h := &headers[j]
		for lanes := h.taken; lanes != 0; lanes &= lanes - 1 {
			if c.Holds(c.ID((first+Block(j)).Index(lanes.Lowest()), h), h) {
				return false
			}
		}
		window = max(window, h.window)
	}
	for j := range headers {
		s.open.remove(first + Block(j))
		s.usable -= bits.OnesCount16(uint16(^headers[j].taken))
	}
	if window != LastWindow {
		window += windowLen
	}
	s.blocks -= len(headers)
	*c, s.vacant = Chunk{firstWindow: window}, min(s.vacant, int(first/chunkBlocks))
	return true
}

// All yields the timers in use. The slab may change meanwhile: a timer freed
// before its turn is skipped, and a new one may be.
func (s *Slab) All() iter.Seq2[ID, *Cell] {
	return func(yield func(ID, *Cell) bool) {
		for k := range s.chunks {
			for i := Index(k) * ChunkLen; uint32(i)-uint32(k)*ChunkLen < s.chunks[k].len; i++ {
				c := &s.chunks[k]
				if h := c.Header(i.Block()); h.taken == 0 {
					i |= BlockLen - 1 // skip the block
				} else if id := c.ID(i, h); id>>32%2 == 1 && !yield(id, s.Cell(c, i)) {
					return
				}
			}
		}
	}
}
