package core

import (
	"math"

	"github.com/verge/verge/alloc"
)

const (
	// few is the most timers in a wheel that keeps them all in the run.
	few = 16

	// anySlot lets advance open a slot of any size.
	anySlot = math.MaxUint32
)

// advance takes one step towards filling the run, which must be empty. The step is a
// gather, unless the earliest slot is a crowd. A crowd that is due cascades at once. One
// that is too large to gather, and may not be within reach yet, spills into the tree.
//
// If the earliest slot has more than largest blocks, advance only raises the floor and
// reports false.
func (q *Queue) advance(largest uint32) bool {
	if q.rings == nil {
		q.gather(false)
		return true
	}
	s, start, _ := q.rings.earliest(q.cursor)
	count, top := q.rings.counts[s], q.tree.top().at
	if start > top || start == never {
		count = 0 // the tree comes first
	}
	q.floor = max(q.floor, min(start, top))
	q.advanceCursor()
	switch due := q.floor <= q.clock; {
	case count > largest:
		return false
	case due && count > s.level().crowd():
		q.cascade(s, math.MaxInt)
	case count > maxBatch:
		q.spill(q.probes[:q.rings.take(&q.slab, s, q.probes)])
	default:
		q.gather(!due && largest == anySlot)
	}
	return true
}

// gather moves the horizon forward. It takes the blocks whose bounds it passes, sorts
// their timers that are now near into the run, and files the blocks again. It
// adjusts the span to find the wanted number next time. The caller sets insist if it
// will repeat until the run is filled, though nothing is due; see narrow.
func (q *Queue) gather(insist bool) {
	last := addTime(q.floor, q.span)
	if q.Len() <= few {
		last = never
	}
	collect := (*Queue).collectSlots
	if q.rings == nil {
		collect = (*Queue).collectAll
	}
	n, horizon, floor := collect(q, last)
	batch := q.probes[:n]
	if n > 0 { // a zero Queue has no kernels
		q.kernels.Split(batch, horizon.at)
	}

	found, ok := q.extract(batch, horizon)
	switch wanted, cutShort := q.wanted(), horizon.seq != never; {
	case !ok:
		q.narrow(batch, found, insist)
		return
	case cutShort && horizon.at <= q.floor && len(found) == 0:
		q.spill(batch) // or the next gather would be the same
		return
	case len(found) > wanted:
		q.span = (horizon.at - q.floor) / uint64(len(found)) * uint64(wanted)
	case !cutShort:
		q.span = addTime(q.span, q.span/2+1)
	}
	q.horizon, q.floor, q.stalled = horizon.at, min(floor, q.refile(batch, horizon.at)), false
	q.sortRun(found)
	if q.rings != nil && len(found) > 0 {
		q.prefetch(0)
		q.prefetch(alloc.PrefetchLen)
	}
}

// narrow deals with a batch that has too many near timers for the run, given some of
// them. It files the blocks again, which takes those within reach to a finer ring, and
// shortens the span. They go to the tree instead if time can hardly tell them apart, or
// if the caller insists: their slot may be out of reach, and would only be taken again.
func (q *Queue) narrow(batch []Probe, found []item, insist bool) {
	latest := q.floor
	for _, it := range found {
		latest = max(latest, it.at)
	}
	if q.span = (latest - q.floor) / 4; q.span < level(0).width() || insist && q.rings != nil {
		q.spill(batch)
		return
	}
	for i := range batch {
		batch[i].Rest = q.slab.Header(batch[i].block).Bound
	}
	q.fileAll(batch)
	q.work += uint64(len(batch))
}

// prefetch asks for the cells of a batch of the run's timers, from a position in its array.
// The gather has just read the rest of them.
func (q *Queue) prefetch(from int) {
	var batch [alloc.PrefetchLen]alloc.Index
	for k := range batch {
		batch[k] = q.run.items[min(from+k, q.run.hi-1)].index
	}
	q.slab.Prefetch(&batch)
}

// extract lists the timers of a split batch that precede the horizon. It reports false
// if they are too many for the run.
func (q *Queue) extract(batch []Probe, horizon rank) ([]item, bool) {
	found, n := q.found, 0
	for i := range batch {
		p := &batch[i]
		if n+alloc.BlockLen > len(found) {
			return found[:n], false
		}
		for lanes := p.Near; lanes != 0; lanes &= lanes - 1 {
			i := p.block.Index(lanes.Lowest())
			it := item{p.At[i.Lane()], i}
			if it.at == horizon.at && q.seqOf(i) >= horizon.seq {
				p.Near, p.Rest = p.Near&^i.Mask(), it.at // a later tie stays far
				continue
			}
			found[n] = it
			n++
		}
	}
	return found[:n], true
}

// refile files the blocks of a batch under the timers that stay far, and returns the
// least bound. A block that keeps a timer due at the horizon itself goes to the tree,
// because only sequence numbers can say when that timer's turn comes.
func (q *Queue) refile(batch []Probe, horizon uint64) uint64 {
	floor, n := uint64(never), 0
	for i := range batch {
		p := &batch[i]
		h := q.slab.Header(p.block)
		h.Far, h.Bound, floor = p.Far&^p.Near, p.Rest, min(floor, p.Rest)
		switch {
		case h.Far == 0:
		case p.Rest == horizon:
			q.push(p.block, h, q.firstRank(p.block, h))
		default:
			batch[n].block, batch[n].Rest = p.block, p.Rest
			n++
		}
	}
	q.fileAll(batch[:n])
	q.work += uint64(len(batch))
	return floor
}

// spill puts a batch in the tree, which can give its blocks back a few at a time.
func (q *Queue) spill(batch []Probe) {
	for _, p := range batch {
		h := q.slab.Header(p.block)
		q.push(p.block, h, q.firstRank(p.block, h))
	}
	q.work += uint64(len(batch))
}

// sortRun makes a run of the timers found. It sorts them by deadline, and then each
// group of ties again, with their sequence numbers standing in for the deadline.
func (q *Queue) sortRun(found []item) {
	items := q.run.items[:len(found)]
	q.run.lo, q.run.hi, q.edits = 0, len(items), few+len(items)/2
	if !q.sorter.sort(items, found) {
		return
	}
	for i, it := range items { // a loop of its own overlaps the cache misses
		found[i] = item{q.seqOf(it.index), it.index}
	}
	for i, j := 0, 0; i < len(items); i = j {
		at := items[i].at
		for j < len(items) && items[j].at == at {
			j++
		}
		if ties := items[i:j]; len(ties) > 1 {
			q.sorter.sort(ties, found[i:j])
			for k := range ties {
				ties[k].at = at
			}
		}
	}
}
