package verge

import (
	"encoding/binary"
	"math/bits"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// smallSlot is the most timers in a slot that is sorted and not lowered.
const smallSlot = 32

// The front lists the first few timers in firing order. It is only a cache: the
// timers stay in their slots, and an entry whose timer has since been removed
// or moved is skipped when its turn comes.
type front struct {
	lo, hi  uint // entries[lo:hi] remain
	entries [2 * smallSlot]entry

	// The slots that the entries came from, as bits of one occupancy word.
	source core.Slot
	mask   uint64
}

type entry struct {
	at uint64
	id alloc.ID
}

// truncate drops the entries due after at.
func (f *front) truncate(at uint64) {
	for f.hi > f.lo && f.entries[f.hi-1].at > at {
		f.hi--
	}
}

// forget drops the entry for id, if there is one.
func (f *front) forget(id alloc.ID) {
	for i := f.lo; i < f.hi; i++ {
		if f.entries[i].id == id {
			f.entries[i].id = 0
		}
	}
}

// sort orders the entries by deadline, and keeps ties as they stand. They arrive
// slot by slot, so none is far from its place.
func (f *front) sort() {
	es := f.entries[:f.hi]
	for i := 1; i < len(es); i++ {
		e, j := es[i], i
		for ; j > 0 && es[j-1].at > e.at; j-- {
			es[j] = es[j-1]
		}
		es[j] = e
	}
}

// first returns the earliest timer, or nil if the front has run out.
func (q *queue) first() *alloc.Node {
	for f := &q.front; f.lo < f.hi; f.lo++ {
		e := &f.entries[f.lo%uint(len(f.entries))]
		if n := q.slab.Lookup(e.id); n != nil && n.At == e.at {
			return n
		}
	}
	return nil
}

// refill fills the spent front and reports true, or else sets the floor. It
// does bounded work, unless it is urgent and has to dig out timers that are due.
func (q *queue) refill(urgent bool) bool {
	if q.floor > q.clock && q.slab.Len() >= crowd {
		return false
	}
	q.floor = 0
	q.sweep(q.front.source, q.front.mask)
	q.front.mask = 0
	for {
		s, start, rival, ok := q.earliestSlot()
		if !ok {
			q.floor, q.guard = never, never
			return false
		}
		crowded := q.crowded.Has(s.Group()) && q.slab.Len() >= crowd
		switch {
		case !crowded && q.gather(s, start, rival):
			return true
		case urgent && start <= q.clock:
			q.cursor = max(q.cursor, start)
		case crowded || q.cursor < s.InReachFrom(q.cursor):
			q.floor, q.guard = start, max(q.guard, start)
			return false
		}
		q.lower(s.Group(), MaxTimers)
	}
}

// gather sorts s, which starts at the given time, and a few slots after it into
// the front. It reports false if s is too large, or reaches rival, the time from
// which another ring has timers.
func (q *queue) gather(s core.Slot, start, rival uint64) bool {
	f := &q.front
	level, base := s.Level(), s&^63
	slots := *q.occupied.Word(s) >> (s % 64)
	if rival != never {
		slots &= 1<<level.Slots(rival-start) - 1
	}
	slots <<= s % 64

	var count uint
	for ; slots != 0 && count <= smallSlot; slots &= slots - 1 {
		s := base + core.Slot(bits.TrailingZeros64(slots))
		i, end := q.heads[s].Next, count
		for ; i != s.Head() && end < count+smallSlot; end++ {
			n := q.slab.Node(i)
			f.entries[end%uint(len(f.entries))] = entry{n.At, n.ID}
			i = n.Next
		}
		f.mask |= slots & -slots
		if i != s.Head() {
			if level == 0 {
				count = end // all are ties, so any leading part is in order
			}
			break
		}
		count = end
	}
	f.lo, f.hi, f.source = 0, count, base
	if count == 0 {
		return false
	}
	f.sort()
	q.guard = max(q.guard, f.entries[count-1].at)
	return true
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
