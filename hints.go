package verge

import (
	"encoding/binary"
	"math/bits"

	"github.com/verge/verge/core"
)

// arrive updates the hints for a new timer in s, and reports whether its group has
// become a crowd.
func (q *queue) arrive(s core.Slot) bool {
	q.used[s/core.RingLen] = true
	q.occupied.Set(s)
	count := &q.arrivals[s/core.GroupLen]
	*count++
	return *count == 0
}

// earliestSlot returns the occupied slot that starts first, the higher of two
// that start together, with its start and the next start in any other ring.
func (q *queue) earliestSlot() (slot core.Slot, start, rival uint64, ok bool) {
	start, rival = never, never
	for level := range core.Level(core.Levels) {
		if !q.used[level] {
			continue
		}
		if s, found := q.firstSlot(level); found {
			at := s.Start(q.cursor)
			rival = min(rival, max(start, at))
			if at <= start {
				slot, start, ok = s, at, true
			}
		}
	}
	return slot, start, rival, ok
}

// firstSlot returns the first slot of a ring that has timers.
func (q *queue) firstSlot(level core.Level) (core.Slot, bool) {
	for {
		s, ok := scan(&q.occupied, level.Slot(q.cursor))
		if !ok {
			q.used[level] = false
			return 0, false
		}
		if !q.heads.Empty(s) {
			return s, true
		}
		q.sweep(s, ^uint64(0))
	}
}

// sweep brings the hints up to date for the slots in mask, which selects bits
// of the occupancy word that s is in.
func (q *queue) sweep(s core.Slot, mask uint64) {
	base, word := s&^63, q.occupied.Word(s)
	occupied := *word
	for mask &= occupied; mask != 0; mask &= mask - 1 {
		rest := occupied &^ (mask & -mask)
		if q.heads.Empty(base + core.Slot(bits.TrailingZeros64(mask))) {
			occupied = rest
		}
	}
	*word = occupied

	// A group is one byte of the word and one byte of arrivals. Zero the counts
	// of the empty groups, all eight at once.
	const low7 = 0x7f7f7f7f7f7f7f7f
	inUse := (occupied&low7 + low7 | occupied) &^ low7 >> 7 * 0xff
	counts := q.arrivals[base/core.GroupLen:]
	binary.LittleEndian.PutUint64(counts, binary.LittleEndian.Uint64(counts)&inUse)
}

// hasTimers reports whether a group has any, and brings its hints up to date.
func (q *queue) hasTimers(group core.Slot) bool {
	mask := uint64(1<<core.GroupLen-1) << (group % 64)
	q.sweep(group, mask)
	return *q.occupied.Word(group)&mask != 0
}
