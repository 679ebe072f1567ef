// Package core has the parts that the wheel is built from: the geometry of its
// slots, their lists, and their occupancy bitmaps. Times here are unsigned
// nanoseconds.
//
// The package serves the wheel and is outside Verge's compatibility promise.
// Nothing in it is safe for concurrent use.
package core

import (
	"math/bits"

	"github.com/verge/verge/alloc"
)

const (
	// Levels is the number of rings, one for each byte of a time.
	Levels = 8

	// RingLen is the number of slots in a ring. It spans 16 slots of the ring
	// above, which is the overlap that lets timers move down early.
	RingLen = 4096

	// GroupLen is the number of neighbouring slots that move down together.
	GroupLen = 8

	// Deferred follows the 256 slots that the top ring needs. It is a list that
	// belongs to no ring.
	Deferred Slot = (Levels-1)*RingLen + 256

	// A ring takes timers up to 8/9 of its span from the cursor, which covers
	// this many whole slots of the ring above.
	reach = 14
)

// A Level numbers a ring. Its slots are 256^level nanoseconds wide.
type Level uint32

// A Slot numbers a list: level*RingLen + the position in the ring.
type Slot uint32

func (l Level) shift() uint32 { return uint32(l) % Levels * 8 }

// Width returns the span of one of the level's slots.
func (l Level) Width() uint64 { return 1 << l.shift() }

// Slots returns how many whole slots of this level fit in d.
func (l Level) Slots(d uint64) uint64 { return d >> l.shift() }

// Slot returns the slot of this level that holds the deadline at.
func (l Level) Slot(at uint64) Slot { return Slot(l*RingLen) + Slot(l.Slots(at))%RingLen }

// SlotFor returns the slot for a new timer. If that is d after the cursor, it is
// in the lowest ring whose span is more than d + d/8.
func SlotFor(at, cursor uint64) Slot {
	d := at - cursor
	shift := uint32(bits.Len64(d>>4+d>>7|1)-1) & 56
	return Slot(shift*(RingLen/8)) | Slot(at>>shift)%RingLen
}

// Head returns the index of the slot's list head.
func (s Slot) Head() alloc.Index { return alloc.Index(s) }

// Level returns the level that s belongs to.
func (s Slot) Level() Level { return Level(s/RingLen) % Levels }

// Group returns the first slot of the group that s belongs to.
func (s Slot) Group() Slot { return s &^ (GroupLen - 1) }

// Start returns the first time that s covers. A ring begins with the group that
// holds the cursor, so the result may lie before the cursor.
func (s Slot) Start(cursor uint64) uint64 {
	shift := s.Level().shift()
	origin := cursor >> shift &^ (GroupLen - 1)
	return (origin + (uint64(s)-origin)%RingLen) << shift
}

// InReachFrom returns the earliest cursor for which all of the group of s fits
// in the ring below. From then on SlotFor puts no new timer in the group.
func (s Slot) InReachFrom(cursor uint64) uint64 {
	start := s.Group().Start(cursor)
	return start - min(start, (reach-GroupLen)*s.Level().Width())
}
