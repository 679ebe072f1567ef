package core

import (
	"math"
	"math/bits"
)

// never is the end of time. It is also a valid deadline.
const never = math.MaxUint64

const (
	// levels is the number of rings, one for each byte of a time but the lowest.
	levels = 7

	// ringLen is the number of slots in a ring. A ring spans four slots of the one
	// above, and that overlap lets a slot cascade before it is due.
	ringLen = 1024

	// firstCoarse is the lowest level whose slots may hold crowds. They come within
	// reach 46 ms before they start; a finer slot leaves too little time to cascade.
	firstCoarse level = 2

	// maxBatch is the most blocks that are gathered at once.
	maxBatch = 1024

	// A slot's count is compared with its limits only at multiples of checkEvery, so
	// every limit must be one.
	checkEvery = maxBatch / 4

	// A crowd is allowed cascadeTime for each block, and cascadeMargin besides.
	cascadeTime   = 700       // ns
	cascadeMargin = 1_000_000 // ns

	// maxCrowd is the most blocks that are sure to cascade in 46 ms.
	maxCrowd = 64 << 10
)

// A level numbers a ring. Its slots are 256^(level+1) nanoseconds wide.
type level uint32

// A slot is level*ringLen + a position in the ring.
type slot uint32

func (l level) shift() uint32 { return (uint32(l) + 1) % 8 * 8 }

func (l level) width() uint64 { return 1 << l.shift() }

// crowd returns the count above which a slot of this level is a crowd, and cascades
// ahead of time. It is lower for the widest slots: they are gathered together with many
// finer ones, and most of their blocks are only filed again.
func (l level) crowd() uint32 {
	if l > firstCoarse {
		return checkEvery
	}
	return maxBatch
}

// capacity returns the most blocks that a slot of this level may hold. It is more than
// maxBatch only where there is time to cascade them before the slot starts.
func (l level) capacity() uint32 {
	switch {
	case l < firstCoarse:
		return maxBatch
	case l == firstCoarse:
		return maxCrowd
	}
	return math.MaxUint32
}

// slot returns the slot of this level that covers the given time.
func (l level) slot(at uint64) slot { return slot(l*ringLen) + slot(at>>l.shift())%ringLen }

// slotFor returns the slot for a time that is d after the cursor. It is in the lowest
// ring that spans more than d + d/128. That margin is more than a slot, so the time
// cannot wrap round into the slot that covers the cursor.
func slotFor(at, cursor uint64) slot {
	d := at - cursor
	return level(uint32(bits.Len64(d>>10+d>>17|1)-1) / 8).slot(at)
}

func (s slot) level() level { return level(s / ringLen) }

// start returns the first time that s covers. A ring begins with the slot that
// covers the cursor, so the result may lie before the cursor.
func (s slot) start(cursor uint64) uint64 {
	shift := s.level().shift()
	origin := cursor >> shift
	return (origin + (uint64(s)-origin)%ringLen) << shift
}

// inReachFrom returns the earliest cursor for which s counts as within reach: all of
// it fits in the ring below, where slotFor then puts its times.
func (s slot) inReachFrom(cursor uint64) uint64 {
	start, width := s.start(cursor), s.level().width()
	return start - min(start, 3*width-width/4)
}

// cascadeFrom returns the cursor from which to cascade s, if it has count blocks. In the
// finest ring with crowds that is as late as is safe, so that the blocks are still in the
// cache when they are gathered. It saves a tenth of firing among ten million timers.
func (s slot) cascadeFrom(cursor uint64, count uint32) uint64 {
	from := s.inReachFrom(cursor)
	if s.level() == firstCoarse {
		start := s.start(cursor)
		from = max(from, start-min(start, cascadeMargin+uint64(count)*cascadeTime))
	}
	return from
}

// addTime returns at+d, or never if that is out of range.
func addTime(at, d uint64) uint64 { return at + min(d, never-at) }
