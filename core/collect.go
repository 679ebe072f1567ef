package core

import "github.com/verge/verge/alloc"

// wantedRun is the most timers that a gather aims to find.
const wantedRun = 256

// wanted returns how many timers a gather aims to find. Where each costs cache misses it
// is fewer, so that the pause is no longer.
func (q *Queue) wanted() int {
	if q.Cap() > cachedLen {
		return min(q.Len()/4, wantedRun/2)
	}
	return min(q.Len()/4, wantedRun)
}

// collectAll finds the blocks to gather in a queue without rings, by looking at every
// bound. It aims to take in every deadline up to last, and returns:
//
//	n        how many blocks it has put in the probes
//	horizon  a rank that no timer of any other block precedes. It is {last, never}
//	         unless the gather is cut short
//	floor    a time that no other block's bound is before
//
// The first block left in the tree cuts it short. The tree's blocks are taken once no
// other comes first.
func (q *Queue) collectAll(last uint64) (n int, horizon rank, floor uint64) {
	probes, floor, limit := q.probes, uint64(never), min(last, q.tree.top().at)
	for _, first := range q.slab.Filled() {
		headers := q.slab.Chunk(first).Headers()
		for j := range headers {
			b, h := first+alloc.Block(j), &headers[j]
			if h.Far == 0 || q.inTree(b, h) {
				h.Bound = never // Cancel may have left one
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
	for i := range probes[:n] {
		probes[i].load(q.slab.Chunk(probes[i].block), probes[i].block)
	}
	if n == 0 && !q.tree.empty() {
		last = min(last, max(floor-1, limit))
		n = q.collectTree(probes[:min(q.safeBatch(), len(probes))], last)
	}
	top := q.tree.top()
	if top.block != 0 && top.at <= last {
		return n, top.rank, min(floor, top.at)
	}
	return n, rank{last, never}, min(floor, top.at)
}

// collectSlots is collectAll for a queue with rings. It takes slots and the tree's
// blocks in order of time, and goes on past last to the end of any slot that it has
// taken. To bound the pause it cuts the gather short after a safe batch from the tree,
// or when it has enough: the wanted number of blocks, and room beside its largest slot
// for a quarter as many from the finer slots that overlap it.
func (q *Queue) collectSlots(last uint64) (n int, horizon rank, floor uint64) {
	r, enough, fromTree := q.rings, q.wanted(), 0
	for {
		s, start, other := r.earliest(q.cursor)
		top := q.tree.top()
		switch floor = min(start, top.at); {
		case floor > last || start == never && top.block == 0:
			return n, rank{last, never}, floor
		case start > top.at || start == never:
			room := q.probes[n:min(n+q.safeBatch()-fromTree, len(q.probes))]
			if len(room) == 0 {
				return n, top.rank, floor
			}
			taken := q.collectTree(room, min(last, max(start-1, top.at)))
			n, fromTree = n+taken, fromTree+taken
			continue
		}
		for ok := true; ok && start <= min(last, other, top.at); start = s.start(q.cursor) {
			count := int(r.counts[s])
			if n+count > len(q.probes) || n+count > enough && n > 0 && start > q.floor {
				return n, rank{start, 0}, start
			}
			n += r.take(&q.slab, s, q.probes[n:])
			enough, last = max(enough, count+count/4), max(last, start+(s.level().width()-1))
			s, ok = r.occupied.first(s, r.scan)
		}
	}
}

// safeBatch returns the most blocks whose timers are sure to fit in the run.
func (q *Queue) safeBatch() int { return len(q.found) / alloc.BlockLen }

// collectTree moves the tree's blocks that are due by last to batch, until that is full,
// and returns how many.
func (q *Queue) collectTree(batch []Probe, last uint64) (n int) {
	for ; n < len(batch) && !q.tree.empty() && q.tree.top().at <= last; n++ {
		b := q.tree.top().block
		q.unfile(b, q.slab.Header(b))
		batch[n].load(q.slab.Chunk(b), b)
	}
	return n
}
