package verge

import (
	"math/bits"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

const (
	// crowd is the number of arrivals that overflows a group's count. A smaller
	// group is lowered when it is needed; a crowd is lowered ahead of time.
	crowd = 256

	// Lowering ahead of time moves one step of timers per pace of clock time.
	// That is ten million a second, or a million in the 100 ms by which a group
	// of level 3 comes into reach before it starts.
	step = 256
	pace = 25_000 // ns

	// maxSteps bounds how much of that a caller with a coarse tick makes up in
	// one pass.
	maxSteps = 16
)

// markCrowded puts the group of s on the list for lowering ahead of time.
func (q *queue) markCrowded(s core.Slot) {
	if s.Level() == 0 {
		return // each slot has one deadline, and is sorted already
	}
	q.crowded.Set(s.Group())
	q.tidyAt = min(q.tidyAt, max(s.InReachFrom(q.cursor), q.clock))
	q.wake = min(q.wake, q.tidyAt)
}

// tidy lowers part of the most pressing crowd, and sets the time to go on.
func (q *queue) tidy() {
	if group, _, ok := q.surveyCrowds(); ok {
		steps := min(1+(q.clock-q.tidyAt)/pace, maxSteps)
		q.lower(group, int(steps)*step)
	}
	_, q.tidyAt, _ = q.surveyCrowds()
}

// surveyCrowds returns the crowded group in reach that starts first, if there is
// one, and the time for the next step. Steps are paced, so that the clock moves
// on and other timers fire between them. But the time stays short of a crowd's
// start, so a caller that follows Next never has to wait for a whole crowd.
func (q *queue) surveyCrowds() (group core.Slot, tidyAt uint64, ok bool) {
	first, tidyAt := uint64(never), uint64(never)
	for level := core.Level(1); level < core.Levels; level++ {
		g, found := q.firstCrowd(level)
		if !found {
			continue
		}
		at := g.InReachFrom(q.cursor)
		if at <= q.cursor {
			start := max(g.Start(q.cursor), 1)
			at = min(q.clock+min(pace, never-q.clock), start-1)
			if start < first {
				group, first, ok = g, start, true
			}
		}
		tidyAt = min(tidyAt, max(at, q.clock))
	}
	return group, tidyAt, ok
}

// firstCrowd returns the first crowded group of a ring that still has timers.
func (q *queue) firstCrowd(level core.Level) (core.Slot, bool) {
	for {
		g, ok := scan(&q.crowded, level.Slot(q.cursor).Group())
		if !ok {
			return 0, false
		}
		if q.occupiedIn(g) != 0 {
			return g, true
		}
		q.crowded.Clear(g)
	}
}

// lower moves about limit timers of a group, or all it has, to the ring below.
// The group must be in reach.
func (q *queue) lower(group core.Slot, limit int) {
	base, level := group&^63, group.Level()
	start := group.Start(q.cursor)
	for {
		slots := q.occupiedIn(group)
		if slots == 0 {
			q.crowded.Clear(group)
		}
		if slots == 0 || limit <= 0 {
			return
		}
		lists := bits.OnesCount64(slots)
		each := step / lists
		if lists > 1 && q.slab.Len() > cached {
			q.warm(base, slots, uint(each))
		}
		for ; slots != 0; slots &= slots - 1 {
			s := base + core.Slot(bits.TrailingZeros64(slots))
			q.lowerList(s, start+uint64(s-group)*level.Width(), each)
		}
		limit -= step
	}
}

// lowerList moves up to limit timers from the tail of s, which starts at the given
// time, to the ring below. One that was postponed goes wherever it now belongs.
func (q *queue) lowerList(s core.Slot, start uint64, limit int) {
	t, width, below := q.slab.Table, s.Level().Width(), s.Level()-1
	i := q.heads[s].Prev
	for ; i != s.Head() && limit > 0; limit-- {
		n := t.Node(i)
		prev := n.Prev
		if n.At-start < width {
			to := below.Slot(n.At)
			n.Postponed = 0
			q.heads.PushFront(t, to, i, n)
			if q.arrive(to) {
				q.markCrowded(to)
			}
		} else {
			q.file(i, n)
		}
		i = prev
	}
	core.Join(t, i, s.Head())
}

// occupiedIn returns the slots of a group that have timers, as bits of its word.
func (q *queue) occupiedIn(group core.Slot) uint64 {
	mask := uint64(1<<core.GroupLen-1) << (group % 64)
	q.sweep(group, mask)
	return *q.occupied.Word(group) & mask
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
