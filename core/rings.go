package core

import "github.com/verge/verge/alloc"

// ways is the number of lists in a slot. Each link of a cold list is a cache miss
// that depends on the one before, and walking several lists in turn overlaps them.
const ways = 8

// The rings hold blocks in unsorted slots. A slot's lists are doubly linked through
// Link.Next and Link.Prev and end in zero. Link.Place is an index into heads.
type rings struct {
	heads    [levels * ringLen * ways]alloc.Block
	counts   [levels * ringLen]uint32
	occupied slotSet      // the slots whose count is not zero
	crowded  slotSet      // the slots that have held a crowd since they were empty
	used     [levels]bool // the ring may have blocks
	scan     func(*Bitmap) uint16
}

// link adds blocks to the slots for their bounds, and returns how many it added. It stops
// before a block whose slot may have reached a limit. The caller checks that slot, and
// sets firstFits to go on. The loop makes no calls, so that its cache misses overlap.
func (r *rings) link(slab *alloc.Slab, batch []Probe, cursor uint64, firstFits bool) int {
	for i := range batch {
		b, s := batch[i].block, slotFor(batch[i].Rest, cursor)
		count := r.counts[s]
		if count%checkEvery == 0 {
			if count != 0 && (i > 0 || !firstFits) {
				return i
			}
			r.occupied.add(s)
			r.used[s.level()] = true
		}
		list := uint32(s)*ways + count%ways
		next, l := r.heads[list], slab.Link(b)
		l.Next, l.Prev, l.Place = next, 0, uint16(list)
		r.heads[list], r.counts[s] = b, count+1
		slab.Link(next).Prev = b
	}
	return len(batch)
}

// unlink removes the block whose link is l.
func (r *rings) unlink(slab *alloc.Slab, l *alloc.Link) {
	if l.Prev == 0 {
		r.heads[l.Place] = l.Next
	}
	slab.Link(l.Prev).Next = l.Next
	slab.Link(l.Next).Prev = l.Prev
	r.discount(slot(l.Place/ways), 1)
}

// take moves blocks from s to batch, until s is empty or batch is full, and returns
// how many.
func (r *rings) take(slab *alloc.Slab, s slot, batch []Probe) int {
	heads := (*[ways]alloc.Block)(r.heads[s*ways:])
	batch = batch[:min(int(r.counts[s]), len(batch))]
	for way, n := uint(0), 0; n < len(batch); way++ {
		if b := heads[way%ways]; b != 0 {
			heads[way%ways] = slab.Link(b).Next
			batch[n].load(slab.Chunk(b), b)
			n++
		}
	}
	if r.discount(s, uint32(len(batch))); r.counts[s] > 0 {
		for _, b := range heads {
			slab.Link(b).Prev = 0
		}
	}
	return len(batch)
}

func (r *rings) discount(s slot, n uint32) {
	if r.counts[s] -= n; r.counts[s] == 0 {
		r.occupied.remove(s)
		r.crowded.remove(s)
	}
}

// earliest returns the slot that starts first, its start, and the first start in any
// other ring. Both times are never if there is no such slot; no slot starts then.
func (r *rings) earliest(cursor uint64) (first slot, start, other uint64) {
	start, other = never, never
	for l := range level(levels) {
		if !r.used[l] {
			continue
		}
		var s slot
		if s, r.used[l] = r.occupied.first(l.slot(cursor), r.scan); r.used[l] {
			at := s.start(cursor)
			other = min(other, max(start, at))
			if at <= start {
				first, start = s, at
			}
		}
	}
	return first, start, other
}
