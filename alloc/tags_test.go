package alloc

import (
	"math"
	"testing"
)

func (l *ledger) wantTagged(want bool, ids ...ID) {
	l.t.Helper()
	for _, id := range ids {
		if l.Tagged(id) != want {
			l.t.Fatalf("Tagged(%#x) = %t", id, !want)
		}
	}
}

func TestTagVouchesForOneUseOnly(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	for range 300 { // long enough for the tag's byte to come round twice
		id := l.alloc(1)[0]
		l.wantTagged(false, id)
		l.tag(id)
		l.wantTagged(true, id)
		l.wantTagged(false, id+1<<32, id+256<<32, id+1)
		l.wantInUse(id)
		l.free(id)
		l.wantInUse()
	}
}

func TestTagSlowsOnlyTheFreeThatEndsItsUse(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	first := l.alloc(1)[0]
	l.tag(first)
	l.free(first)
	if id := l.alloc(1)[0]; id.Index() != first.Index() || !l.Free(id.Index(), l.lookup(id)) {
		t.Fatalf("ID %#x is not from the node of %#x, or is still freed as if tagged", id, first)
	}
}

func TestBusyNodeDoesNotRobItsBlockOfTags(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(blockLen)
	l.tag(ids[1:]...)
	busy := l.age(ids[0], 1001)
	l.tag(busy)
	l.wantTagged(false, busy)
	l.wantTagged(true, ids[1:]...)
}

func TestBlockFollowsItsWindow(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(blockLen)
	l.tag(ids[1])
	busy := l.age(ids[0], 1001)
	l.tag(busy)
	l.tag(ids[1:]...)
	l.wantTagged(true, busy)
	l.wantTagged(false, ids[1:]...)
	l.wantTagged(false, ids[1]+768<<32) // its old tag, read in the new window

	l.free(ids[1:]...)
	ids = l.alloc(blockLen - 1)
	l.tag(ids...)
	l.wantTagged(true, ids...)
	l.wantInUse(append(ids, busy)...)
}

func TestTaggedNodeIsStillRetired(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	last := l.age(l.alloc(1)[0], lastGeneration)
	l.tag(last)
	l.free(last)
	if id := l.alloc(1)[0]; id.Index() == last.Index() {
		t.Fatalf("ID %#x is from the node of the retired %#x", id, last)
	}
}
