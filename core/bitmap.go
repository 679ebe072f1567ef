package core

import "math/bits"

const ringWords = ringLen / 64

// A Bitmap has a bit for each slot of a ring.
type Bitmap [ringWords]uint64

// A slotSet has a bit for each slot of every ring.
type slotSet [levels]Bitmap

func (set *slotSet) word(s slot) *uint64 { return &set[s.level()][s/64%ringWords] }

func (set *slotSet) add(s slot)      { *set.word(s) |= 1 << (s % 64) }
func (set *slotSet) remove(s slot)   { *set.word(s) &^= 1 << (s % 64) }
func (set *slotSet) has(s slot) bool { return *set.word(s)&(1<<(s%64)) != 0 }

// first returns the first slot in the set, going round a ring from the given slot.
func (set *slotSet) first(from slot, scan func(*Bitmap) uint16) (slot, bool) {
	if rest := *set.word(from) >> (from % 64); rest != 0 {
		return from + slot(bits.TrailingZeros64(rest)), true
	}
	ring, next := &set[from.level()], int(from/64+1)
	words := bits.RotateLeft16(scan(ring), -next)
	if words == 0 {
		return 0, false
	}
	w := uint(next+bits.TrailingZeros16(words)) % ringWords
	return from&^(ringLen-1) + slot(w*64) + slot(bits.TrailingZeros64(ring[w])), true
}
