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
		for _, multiple := range []uint64{1, 7, 9, 15} {
			edge := multiple << bit
			times = append(times, edge-1, edge, edge+1, ^edge)
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

// firstDistance returns the least distance from the cursor that goes to a level.
func firstDistance(level Level) (d uint64) {
	for bit := uint64(1) << 63; bit > 0; bit >>= 1 {
		if levelFor(d|bit) < level {
			d |= bit
		}
	}
	return d + 1
}

// eachPlacement calls f for deadlines at every boundary of time and of distance.
func eachPlacement(f func(cursor, at uint64, s Slot)) {
	times := boundaries()
	distances := slices.Clone(times)
	for level := Level(1); level < Levels; level++ {
		d := firstDistance(level)
		distances = append(distances, d-1, d, d+1)
	}
	for _, cursor := range times {
		for _, d := range distances {
			if at, carry := bits.Add64(cursor, d, 0); carry == 0 {
				f(cursor, at, SlotFor(at, cursor))
			}
		}
	}
}

func TestEachLevelIs256TimesCoarser(t *testing.T) {
	width := uint64(1)
	for level := range Level(Levels) {
		if level.Width() != width || level.Slots(width-1) != 0 || level.Slots(width) != 1 {
			t.Errorf("level %d is %d wide, want %d", level, level.Width(), width)
		}
		first := Slot(level) * RingLen
		if level.Slot(width-1) != first || level.Slot(width) != first+1 || level.Slot(width*RingLen) != first {
			t.Errorf("the slots of level %d do not go round from %d", level, first)
		}
		if first.Level() != level || (first+RingLen-1).Level() != level {
			t.Errorf("the slots of level %d do not say so", level)
		}
		width *= 256
	}
}

func TestLevelRisesWithDistance(t *testing.T) {
	var last Level
	for _, d := range boundaries() {
		level := levelFor(d)
		if level < last || level > last+1 {
			t.Fatalf("levelFor(%#x) = %d, after %d", d, level, last)
		}
		last = level
	}
	if top := levelFor(math.MaxUint64); top != Levels-1 {
		t.Errorf("the longest distance goes to level %d", top)
	}
}

func TestRingTakesWhatIsInReachAndNeverLapsItself(t *testing.T) {
	for level := Level(1); level < Levels; level++ {
		limit := firstDistance(level)
		if limit < reach*level.Width() {
			t.Errorf("level %d begins at %d, within the reach of the one below", level, limit)
		}
		if (level-1).Slots(limit)+GroupLen >= RingLen {
			t.Errorf("level %d takes timers %d away, which is more than a lap", level-1, limit)
		}
	}
}

func TestSlotCoversItsDeadline(t *testing.T) {
	eachPlacement(func(cursor, at uint64, s Slot) {
		want := at - at%s.Level().Width()
		for _, later := range []uint64{cursor, cursor + (at-cursor)/2, at} {
			if got := s.Start(later); got != want || s >= Deferred {
				t.Fatalf("placed from %#x, %#x is in slot %d, which from %#x starts at %#x", cursor, at, s, later, got)
			}
		}
	})
}

func TestGroupInReachFitsTheRingBelow(t *testing.T) {
	eachPlacement(func(cursor, at uint64, s Slot) {
		level := s.Level()
		if level == 0 {
			return
		}
		from, start := s.InReachFrom(cursor), s.Group().Start(cursor)
		last := start + (GroupLen*level.Width() - 1)
		switch {
		case at < start || at > last:
			t.Fatalf("from %#x, %#x is outside its group, %#x to %#x", cursor, at, start, last)
		case from <= cursor:
			t.Fatalf("from %#x, %#x goes to a group that is being lowered", cursor, at)
		case from >= start || levelFor(last-from) >= level:
			t.Fatalf("the group from %#x to %#x is not ahead and in reach at %#x", start, last, from)
		}
	})
}

func levelFor(d uint64) Level { return SlotFor(d, 0).Level() }
