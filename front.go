package verge

import (
	"math/bits"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// smallSlot is the most timers in a slot that is sorted and not lowered.
const smallSlot = 32

// maxTries bounds the rounds of a refill that nothing is waiting for.
const maxTries = 6

// The front lists the first few timers in firing order. It is only a cache: the
// timers stay in their slots, so any part of it can be dropped from the end.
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

// drop removes the entry for a node, if there is one.
func (f *front) drop(i alloc.Index) {
	es := f.entries[f.lo:f.hi]
	for k := range es {
		if es[k].id.Index() == i {
			for ; k > 0; k-- {
				es[k] = es[k-1]
			}
			f.lo++
			return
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

func (f *front) spent() bool { return f.lo == f.hi }

func (f *front) first() entry { return f.entries[f.lo%uint(len(f.entries))] }

// leaveFront makes the front forget a timer that is about to go or to move.
func (q *queue) leaveFront(i alloc.Index, n *alloc.Node) {
	if n.At <= q.guard {
		q.front.drop(i)
	}
}

// refill fills the spent front and returns its first deadline, or else sets the
// floor and returns a time before every deadline. It does bounded work, unless it
// is urgent and has to dig out timers that are due.
func (q *queue) refill(urgent bool) uint64 {
	many := q.slab.Len() >= crowd
	if many && q.floor > q.clock {
		return q.floor
	}
	q.floor = 0
	for tries := 0; ; tries++ {
		q.sweep(q.front.source, q.front.mask)
		q.front.mask = 0
		s, start, rival, ok := q.earliestSlot()
		due := ok && urgent && start <= q.clock
		if due {
			q.cursor = max(q.cursor, start)
		}
		// Neither a crowd nor a long run of postponed timers is worth starting on
		// before it is due.
		easy := ok && tries < maxTries && (!many || !q.crowded.Has(s.Group()))
		switch {
		case easy && q.gather(s, start, rival):
			if !q.front.spent() {
				return q.front.first().at
			}
		case due:
			if s.Level() > 0 {
				q.lower(s.Group(), MaxTimers)
			}
			tries = 0
		case easy && q.cursor >= s.InReachFrom(q.cursor):
			q.lower(s.Group(), MaxTimers)
		default:
			q.floor, q.guard = start, max(q.guard, start)
			return max(start, q.cursor)
		}
	}
}

// gather sorts s, which starts at the given time, and a few slots after it into
// the front, and refiles the postponed timers that it meets. It reports false if s
// is too large, or reaches rival, the time from which another ring has timers.
func (q *queue) gather(s core.Slot, start, rival uint64) bool {
	f, t := &q.front, q.slab.Table
	level, base := s.Level(), s&^63
	slots := *q.occupied.Word(s) >> (s % 64)
	if rival != never {
		slots &= 1<<level.Slots(rival-start) - 1
	}
	slots <<= s % 64
	if length := uint(q.arrivals[s/core.GroupLen]) / core.GroupLen; length > 0 && base != f.source && q.slab.Len() > cached {
		q.warm(base, slots, min(length/2+2, smallSlot/2)) // the first group's lists stand for all
	}

	width := level.Width()
	origin := start - uint64(s%64)*width
	var count, refiled uint
	last := uint64(never) // entries after this may have been overtaken by a refiled timer
	for ; slots != 0 && count+refiled <= smallSlot; slots &= slots - 1 {
		bit := bits.TrailingZeros64(slots)
		head, start := (base + core.Slot(bit)).Head(), origin+uint64(bit)*width
		i, end := q.heads[head].Next, count
		for left := smallSlot; i != head && left > 0; left-- {
			n := t.Node(i)
			next := n.Next
			if n.At-start < width {
				f.entries[end%uint(len(f.entries))] = entry{n.At, n.ID(i)}
				end++
			} else {
				q.refile(i, n)
				refiled++
				last = min(last, n.At-1)
			}
			i = next
		}
		f.mask |= slots & -slots
		if i != head {
			if level == 0 {
				count = end // all are ties, so any leading part is in order
			} else if count == 0 {
				refiled = 0 // s is too large, whatever has left it
			}
			break
		}
		count = end
	}
	f.lo, f.hi, f.source = 0, count, base
	f.sort()
	if f.truncate(last); !f.spent() {
		q.guard = max(q.guard, f.entries[f.hi-1].at)
	}
	return count+refiled > 0
}

// warm pulls in the nodes within depth of either end of some lists, which are
// given as bits of the word that begins with base.
//
// Each link of a cold list is a cache miss that depends on the one before. Walking
// many lists in step overlaps them. It takes a loop of its own, with no branch on
// what it loads and no store to an address that it loads: either would put the
// misses back in single file. A short list is simply walked round again.
func (q *queue) warm(base core.Slot, slots uint64, depth uint) {
	var all [64]alloc.Link
	ends := all[:0]
	for ; slots != 0; slots &= slots - 1 {
		ends = append(ends, q.heads[base+core.Slot(bits.TrailingZeros64(slots))])
	}
	t := q.slab.Table
	for range depth {
		for k, end := range ends {
			ends[k] = alloc.Link{Next: t.Link(end.Next).Next, Prev: t.Link(end.Prev).Prev}
		}
	}
}
