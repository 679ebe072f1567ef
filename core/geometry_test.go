package core

import (
	"math"
	"math/bits"
	"slices"
	"testing"
)

// boundaries has the times on and beside every small multiple of a power of two,
// and the same distances from the end of time.
func boundaries() []uint64 {
	var times []uint64
	for bit := range 64 {
		for _, multiple := range []uint64{1, 3, 5, 11} {
			edge := multiple << bit
			times = append(times, edge-1, edge, edge+1, ^edge)
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// firstDistance returns the least distance from the cursor that goes to a level.
func firstDistance(l level) (d uint64) {
	for bit := uint64(1) << 63; bit > 0; bit >>= 1 {
		if levelFor(d|bit) < l {
			d |= bit
		}
	}
	return d + 1
}

// eachPlacement calls f for deadlines at every boundary of time and of distance.
func eachPlacement(f func(cursor, at uint64, s slot)) {
	times := boundaries()
	distances := slices.Clone(times)
	for l := level(1); l < levels; l++ {
		d := firstDistance(l)
		distances = append(distances, d-1, d, d+1)
	}
	for _, cursor := range times {
		for _, d := range distances {
			if at, carry := bits.Add64(cursor, d, 0); carry == 0 {
				f(cursor, at, slotFor(at, cursor))
			}
		}
	}
}

func TestLevelRisesWithDistance(t *testing.T) {
	var last level
	for _, d := range boundaries() {
		l := levelFor(d)
		if l < last || l > last+1 {
			t.Fatalf("levelFor(%#x) = %d, after %d", d, l, last)
		}
		last = l
	}
	if top := levelFor(math.MaxUint64); top != levels-1 {
		t.Errorf("the longest distance goes to level %d", top)
	}
}

func TestSlotCoversItsDeadline(t *testing.T) {
	eachPlacement(func(cursor, at uint64, s slot) {
		want := at - at%s.level().width()
		for _, later := range []uint64{cursor, cursor + (at-cursor)/2, at} {
			if got := s.start(later); got != want {
				t.Fatalf("placed from %#x, %#x is in slot %d, which from %#x starts at %#x", cursor, at, s, later, got)
			}
		}
	})
}

func TestSlotInReachFitsTheRingBelow(t *testing.T) {
	eachPlacement(func(cursor, at uint64, s slot) {
		l := s.level()
		if l == 0 {
			return
		}
		from, start := s.inReachFrom(cursor), s.start(cursor)
		last := start + (l.width() - 1)
		switch {
		case at < start || at > last:
			t.Fatalf("from %#x, %#x is outside its slot, %#x to %#x", cursor, at, start, last)
		case from <= cursor:
			t.Fatalf("from %#x, %#x goes to a slot that is cascading", cursor, at)
		case from >= start && start > 0 || levelFor(last-from) >= l:
			t.Fatalf("the slot from %#x to %#x is not ahead and in reach at %#x", start, last, from)
		}
	})
}

func levelFor(d uint64) level { return slotFor(d, 0).level() }
