package precise

import (
	"iter"

	"github.com/verge/verge"
)

// An index is a hash table from a key's hash to its node in a wheel, with linear
// probing. The keys stay in the wheel, so it takes about half the memory of a map, and
// a key is hashed once to find both its shard and its slot.
type index struct {
	slots []indexSlot
	len   int
}

// An indexSlot is empty if its ID is zero. The ID is split to keep it to 12 bytes.
type indexSlot struct{ hash, idLow, idHigh uint32 }

func (s indexSlot) id() verge.ID { return verge.ID(s.idHigh)<<32 | verge.ID(s.idLow) }

func (x *index) id(slot int) verge.ID { return x.slots[slot].id() }

// home returns the slot at which the search for a hash starts.
func (x *index) home(hash uint32) int { return int(uint64(hash) * uint64(len(x.slots)) >> 32) }

func (x *index) after(slot int) int {
	if slot++; slot == len(x.slots) {
		return 0
	}
	return slot
}

// matches returns the slots that have the given hash.
func (x *index) matches(hash uint32) iter.Seq[int] {
	return func(yield func(int) bool) {
		if x.len == 0 {
			return
		}
		for i := x.home(hash); x.id(i) != 0; i = x.after(i) {
			if x.slots[i].hash == hash && !yield(i) {
				return
			}
		}
	}
}

// add inserts an ID. An index that would be over three quarters full grows to be half full.
func (x *index) add(hash uint32, id verge.ID) {
	if x.len++; x.len > len(x.slots)/4*3 {
		old := x.slots
		x.slots = make([]indexSlot, max(2*x.len, 4))
		for _, s := range old {
			if s.id() != 0 {
				x.place(s)
			}
		}
	}
	x.place(indexSlot{hash, uint32(id), uint32(id >> 32)})
}

func (x *index) place(s indexSlot) {
	i := x.home(s.hash)
	for x.id(i) != 0 {
		i = x.after(i)
	}
	x.slots[i] = s
}

// remove empties a slot. It leaves no tombstone: later slots whose search passes through
// the gap move back to fill it.
func (x *index) remove(gap int) {
	for i := x.after(gap); x.id(i) != 0; i = x.after(i) {
		if x.distance(x.home(x.slots[i].hash), i) >= x.distance(gap, i) {
			x.slots[gap], gap = x.slots[i], i
		}
	}
	x.slots[gap] = indexSlot{}
	x.len--
}

func (x *index) distance(from, to int) int {
	if to < from {
		to += len(x.slots)
	}
	return to - from
}

// sparse reports whether the index has grown far larger than n entries need.
func (x *index) sparse(n int) bool { return len(x.slots) > 64 && n < len(x.slots)/16 }
