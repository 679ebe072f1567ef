package alloc

import "math/bits"

// A generation is kept in two parts, so that checking an ID reads only the header. The
// low byte is the lane's tag, which rises by one when the lane is taken and by one
// when it is freed. The other three bytes are the window, which a block's lanes share.
//
// When a tag runs out, the block moves to the next window and all its tags start again
// from zero. The timers in use at that moment become strays: each keeps its whole
// generation in a separate array, until it is freed.
type strays [BlockLen]uint32

const (
	windowLen = 1 << 8
	lastTag   = windowLen - 1

	// LastWindow is the window of a retired block, which issues no more IDs.
	LastWindow = 1<<32 - windowLen
)

// Holds reports whether id, whose index is in c and whose header is h, names a timer
// in use: its generation is odd, and is either the lane's or a stray's.
func (c *Chunk) Holds(id ID, h *Header) bool {
	return id&(1<<32) != 0 &&
		(h.window|uint32(h.tags[id%BlockLen]) == uint32(id>>32) || *c.stray(Index(id)) == uint32(id>>32))
}

// ID returns the ID of the timer at i, given its header. If the timer is free, that is
// an ID which c does not hold.
func (c *Chunk) ID(i Index, h *Header) ID {
	if tag := h.tags[i%BlockLen]; tag != 0 {
		return ID(h.window|uint32(tag))<<32 | ID(i)
	}
	return ID(*c.stray(i))<<32 | ID(i)
}

// SkipTo moves b on to a later window, and makes strays of its timers. Free moves it on
// by one; tests go further, to reach the last.
func (s *Slab) SkipTo(b Block, window uint32) {
	c, inUse := s.Chunk(b), Mask(0)
	h := c.Header(b)
	for lanes := h.taken; lanes != 0; lanes &= lanes - 1 {
		i := b.Index(lanes.Lowest())
		if id := c.ID(i, h); c.Holds(id, h) {
			*c.stray(i) = uint32(id >> 32)
			inUse |= i.Mask()
		}
	}
	if h.window, h.tags = window, [BlockLen]uint8{}; window != LastWindow {
		return
	}
	if s.spare.Block() == b {
		s.spare = 0
	}
	h.taken, s.lowest = allLanes, 0
	s.open.remove(b)
	s.usable -= bits.OnesCount16(uint16(^inUse))
}
