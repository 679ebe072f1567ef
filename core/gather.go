package core

import (
	"math"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/internal/prefetch"
)

const (
	// few is the most timers in a wheel that keeps them all in the run.
	few = 16

	// A gather looks for a quarter of the timers, up to this many.
	wantedRun = 256
)

// advance takes one step towards filling the run, which must be empty. It reports
// false, having at most raised the floor, if that would mean opening a slot that has
// more than the given number of blocks.
func (q *Queue) advance(largest uint32) bool {
	if r := q.rings; r != nil {
		s, start, _ := r.earliest(q.cursor)
		top := q.heap.top().at
		q.floor = max(q.floor, min(start, top))
		q.advanceCursor()
		switch count := r.counts[s]; {
		case start > top || start == never:
		case count > largest:
			return false
		case count > slotLen && q.floor <= q.clock:
			q.cascade(s, math.MaxInt)
			return true
		case count > slotLen:
			q.spill(q.probes[:r.take(&q.slab, s, q.probes)])
			return true
		}
	}
	q.gather()
	return true
}

// gather moves the horizon forward. It takes the blocks whose bounds it passes, sorts
// their timers that are now near into the run, and files the blocks again.
func (q *Queue) gather() {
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
	for i := range batch {
		p := &batch[i]
		c := q.slab.Chunk(p.block)
		p.At, p.Far = c.Deadlines(p.block), c.Header(p.block).Far
	}
	q.kernels.Split(batch, horizon.at)

	found, ok := q.extract(batch, horizon)
	switch {
	case !ok:
		q.span = min(q.span, horizon.at-q.floor) / 4
		fallthrough
	case len(found) == 0 && horizon.at <= q.floor && horizon.seq != never:
		q.spill(batch)
		return
	case len(found) < min(q.Len()/4, wantedRun):
		q.span = addTime(q.span, q.span/2+1)
	default:
		q.span = min(q.span, horizon.at-q.floor)
		q.span -= q.span / 4
	}
	q.horizon, q.floor, q.edits, q.stalled = horizon.at, min(floor, q.refile(batch, horizon.at)), 0, false
	q.sortRun(found)
}

// collectAll finds the blocks to gather in a queue without rings, by looking at every
// bound. It puts n of them in the probes: all that can have a timer before horizon.
// No other block has one before floor.
func (q *Queue) collectAll(last uint64) (n int, horizon rank, floor uint64) {
	probes, floor, limit := q.probes, uint64(never), min(last, q.heap.top().at)
	for _, first := range q.slab.Filled() {
		headers := q.slab.Chunk(first).Headers()
		for j := range headers {
			b, h := first+alloc.Block(j), &headers[j]
			if h.Far == 0 || q.inHeap(b, h) {
				continue
			}
			probes[n].block = b
			bound, taken := h.Bound, 0
			if bound <= limit {
				bound, taken = never, 1
			}
			n, floor = n+taken, min(floor, bound)
		}
	}
	if n == 0 && len(q.heap) > 0 {
		last = min(last, max(floor-1, limit))
		n = q.collectHeap(0, last)
	}
	top := q.heap.top()
	if top.block != 0 && top.at <= last {
		return n, top.rank, min(floor, top.at)
	}
	return n, rank{last, never}, min(floor, top.at)
}

// collectSlots is collectAll for a queue with rings. It takes slots and the heap's
// blocks in order of time. It goes on past last to the end of any slot that it has
// taken, and stops short when the probes have no room.
func (q *Queue) collectSlots(last uint64) (n int, horizon rank, floor uint64) {
	r, room := q.rings, len(q.probes)
	for {
		s, start, other := r.earliest(q.cursor)
		top := q.heap.top()
		switch floor = min(start, top.at); {
		case floor > last || start == never && top.block == 0:
			return n, rank{last, never}, floor
		case start > top.at || start == never:
			if room = q.safeBatch(); n >= room {
				return n, top.rank, floor
			}
			if start == never {
				n = q.collectHeap(n, last)
			} else {
				n = q.collectHeap(n, min(last, start-1))
			}
			continue
		}
		for ok := true; ok && start <= min(last, other, top.at); start = s.start(q.cursor) {
			if int(r.counts[s]) > room-n {
				return n, rank{start, 0}, start
			}
			n += r.take(&q.slab, s, q.probes[n:])
			last = max(last, start+(s.level().width()-1))
			s, ok = r.occupied.first(s, r.scan)
		}
	}
}

// safeBatch returns the most blocks whose timers are sure to fit in the run.
func (q *Queue) safeBatch() int { return len(q.found) / alloc.BlockLen }

// collectHeap adds the heap's blocks up to last to the n probes, for as long as the
// batch is safe, and returns the new number.
func (q *Queue) collectHeap(n int, last uint64) int {
	for ; n < q.safeBatch() && len(q.heap) > 0 && q.heap[0].at <= last; n++ {
		b := q.heap[0].block
		q.unfile(b, q.slab.Header(b))
		q.probes[n].block = b
	}
	return n
}

// extract lists the timers of a split batch that precede the horizon. It reports false
// if they are too many for the run.
func (q *Queue) extract(batch []Probe, horizon rank) ([]item, bool) {
	found, n, large := q.found, 0, q.rings != nil
	for i := range batch {
		p := &batch[i]
		if n+alloc.BlockLen > len(found) {
			return nil, false
		}
		c := q.slab.Chunk(p.block)
		h := c.Header(p.block)
		for lanes := p.Near; lanes != 0; lanes &= lanes - 1 {
			i := p.block.Index(lanes.Lowest())
			it := item{p.At[i.Lane()], c.ID(i, h)}
			if it.at == horizon.at && q.seqOf(i) >= horizon.seq {
				p.Near, p.Rest = p.Near&^i.Mask(), it.at
				continue
			}
			if large {
				prefetch.Line(q.slab.Cell(c, i))
			}
			found[n] = it
			n++
		}
	}
	return found[:n], true
}

// refile files the blocks of a batch under the timers that stay far, and returns the
// least bound. A block that has a tie of the run's last timer goes to the heap.
func (q *Queue) refile(batch []Probe, horizon uint64) (floor uint64) {
	floor = never
	for i := range batch {
		p := &batch[i]
		h := q.slab.Header(p.block)
		h.Far, h.Bound, floor = p.Far&^p.Near, p.Rest, min(floor, p.Rest)
		switch {
		case h.Far == 0:
		case p.Rest == horizon:
			q.push(p.block, h, q.firstRank(p.block, h))
		case q.rings != nil:
			q.file(p.block, h)
		}
	}
	q.work += uint64(len(batch))
	return floor
}

// spill puts a batch in the heap, which can give its blocks back a few at a time.
func (q *Queue) spill(batch []Probe) {
	for _, p := range batch {
		h := q.slab.Header(p.block)
		q.push(p.block, h, q.firstRank(p.block, h))
	}
	q.work += uint64(len(batch))
}

// sortRun makes a run of the timers found.
func (q *Queue) sortRun(found []item) {
	items := q.run.items[:len(found)]
	q.run.lo, q.run.hi = 0, len(items)
	if !q.sorter.sort(items, found) {
		return
	}
	for i, j := 0, 0; i < len(items); i = j {
		at := items[i].at
		for j < len(items) && items[j].at == at {
			j++
		}
		if ties := items[i:j]; len(ties) > 1 {
			for k, it := range ties {
				found[k] = item{q.seqOf(it.id.Index()), it.id}
			}
			q.sorter.sort(ties, found[:len(ties)])
			for k := range ties {
				ties[k].at = at
			}
		}
	}
}
