package verge

import (
	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
	"github.com/verge/verge/internal/prefetch"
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
		if q.hasTimers(g) {
			return g, true
		}
		q.crowded.Clear(g)
	}
}

// lower moves up to limit timers from the tails of a group, which must be in reach,
// to the ring below. One that was postponed goes wherever it now belongs.
//
// Each link of a cold list is a cache miss that depends on the one before. Taking
// one timer from each list in turn, and prefetching the next, overlaps eight.
func (q *queue) lower(group core.Slot, limit int) {
	type lane struct {
		slot core.Slot
		tail alloc.Index // what follows it has moved, and is cut off at the end
	}
	var all [core.GroupLen]lane
	lanes := all[:0]
	for s := group; s < group+core.GroupLen; s++ {
		if !q.heads.Empty(s) {
			lanes = append(lanes, lane{s, q.heads[s].Prev})
		}
	}

	t, level, start := q.slab.Table, group.Level(), group.Start(q.cursor)
	for k := 0; len(lanes) > 0 && limit > 0; k, limit = k+1, limit-1 {
		if k >= len(lanes) {
			k = 0
		}
		l := &lanes[k]
		i, n := l.tail, t.Node(l.tail)
		l.tail = n.Prev
		prefetch.Line(t.Link(l.tail))

		if level.Slots(n.At-start) == uint64(l.slot-group) {
			to := (level - 1).Slot(n.At)
			n.Postponed = 0
			q.heads.PushFront(t, to, i, n)
			if q.arrive(to) {
				q.markCrowded(to)
			}
		} else {
			q.file(i, n)
		}
		if l.tail == l.slot.Head() {
			core.Join(t, l.tail, l.tail)
			*l, lanes = lanes[len(lanes)-1], lanes[:len(lanes)-1]
		}
	}
	for _, l := range lanes {
		core.Join(t, l.tail, l.slot.Head())
	}
	if !q.hasTimers(group) {
		q.crowded.Clear(group)
	}
}
