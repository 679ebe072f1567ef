package verge

import (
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
		const groupMask = 1<<core.GroupLen - 1
		if q.sweep(g, groupMask<<(g%64)); *q.occupied.Word(g)>>(g%64)&groupMask != 0 {
			return g, true
		}
		q.crowded.Clear(g)
	}
}

// lower moves about limit timers of a group, or all it has, to the ring below.
// The group must be in reach.
//
// Each link of a cold list is a cache miss that depends on the one before.
// Taking one timer from each of the group's lists in turn overlaps eight.
func (q *queue) lower(group core.Slot, limit int) {
	type lane struct{ head, last alloc.Index }
	var all [core.GroupLen]lane
	lanes := all[:0]
	for s := group; s < group+core.GroupLen; s++ {
		if !q.heads.Empty(s) {
			lanes = append(lanes, lane{s.Head(), q.heads[s].Prev})
		}
	}

	below := group.Level() - 1
	for k := 0; len(lanes) > 0 && limit > 0; limit-- {
		if k--; k < 0 {
			k = len(lanes) - 1
		}
		l := &lanes[k]
		i := l.last
		n := q.slab.Node(i)
		if l.last = n.Prev; l.last == l.head {
			core.Join(&q.slab, l.head, l.head)
			*l = lanes[len(lanes)-1]
			lanes = lanes[:len(lanes)-1]
		}
		s := below.Slot(n.At)
		q.heads.PushFront(&q.slab, s, i, n)
		if q.arrive(s) {
			q.markCrowded(s)
		}
	}

	for _, l := range lanes {
		core.Join(&q.slab, l.last, l.head)
	}
	if len(lanes) == 0 {
		q.crowded.Clear(group)
		q.sweep(group, (1<<core.GroupLen-1)<<(group%64))
	}
}
