package alloc

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

const lastGeneration = math.MaxUint32

// A ledger is a slab that fails the test if it issues an ID twice.
type ledger struct {
	Slab
	t      *testing.T
	issued map[ID]bool
}

func newLedger(t *testing.T, limit int) *ledger {
	l := &ledger{t: t, issued: map[ID]bool{}}
	Init[ID](&l.Slab, make([]Link, 1), limit)
	return l
}

func (l *ledger) alloc(count int) []ID {
	l.t.Helper()
	ids := make([]ID, count)
	for k := range ids {
		l.Reserve()
		i, n := l.Alloc()
		id := n.ID(i)
		if l.issued[id] || l.lookup(id) != n {
			l.t.Fatalf("issued ID %#x, which is not new or not its node's", id)
		}
		ids[k], l.issued[id], *Value[ID](n) = id, true, id
	}
	return ids
}

func (l *ledger) lookup(id ID) *Node {
	if n, ok := l.Lookup(id); ok {
		return n
	}
	return nil
}

func (l *ledger) free(ids ...ID) {
	for _, id := range ids {
		if !l.Free(id.Index(), l.lookup(id)) {
			l.Put(id.Index())
		}
	}
}

func (l *ledger) tag(ids ...ID) {
	for _, id := range ids {
		l.Tag(id.Index(), l.lookup(id))
	}
}

// age puts a node in use into a later generation, and returns its new ID.
func (l *ledger) age(id ID, generation uint32) ID {
	n := l.lookup(id)
	n.Generation = generation
	id = n.ID(id.Index())
	l.issued[id], *Value[ID](n) = true, id
	return id
}

// wantInUse checks that of all IDs ever issued, just the given ones are in use.
func (l *ledger) wantInUse(ids ...ID) {
	l.t.Helper()
	inUse := map[ID]bool{}
	for _, id := range ids {
		inUse[id] = true
	}
	for id := range l.issued {
		if n := l.lookup(id); (n != nil) != inUse[id] || n == nil && l.Tagged(id) || n != nil && *Value[ID](n) != id {
			l.t.Fatalf("Lookup(%#x) = %+v; in use: %t", id, n, inUse[id])
		}
	}
	for i, n := range l.All() {
		if !inUse[n.ID(i)] {
			l.t.Fatalf("All yielded %#x twice, or though it is free", n.ID(i))
		}
		delete(inUse, n.ID(i))
	}
	if len(inUse) > 0 || l.Len() != len(ids) {
		l.t.Fatalf("All missed %d nodes and Len is %d, of %d", len(inUse), l.Len(), len(ids))
	}
}

// wantChunks checks how many chunks have memory, for nodes or for tags.
func (l *ledger) wantChunks(want int) {
	l.t.Helper()
	got := 0
	for k := headChunks; k < len(l.Table); k++ {
		if l.Table[k] != vacantSpan || l.tags[k] != &noTags {
			got++
		}
	}
	if got != want {
		l.t.Fatalf("%d chunks have memory, want %d", got, want)
	}
}

func (l *ledger) wantPanic(text string, f func()) {
	l.t.Helper()
	defer func() {
		l.t.Helper()
		if p := recover(); !strings.Contains(fmt.Sprint(p), text) {
			l.t.Fatalf("recovered %v, want a panic with %q", p, text)
		}
	}()
	f()
}

func TestFreedNodesAreUsedBeforeTheSlabGrows(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	for range 3 {
		ids := l.alloc(2 * ChunkLen)
		l.wantInUse(ids...)
		l.free(ids...)
		l.wantInUse()
	}
	l.wantChunks(2)
}

func TestGrowMakesJustEnoughRoomAndMovesNoNode(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(2)
	node := l.lookup(ids[0])
	l.free(ids[1])
	l.Grow(3*ChunkLen - 1)
	l.wantChunks(3)
	l.alloc(3*ChunkLen - 1)
	l.wantChunks(3)
	l.Grow(1)
	l.wantChunks(4)
	if l.lookup(ids[0]) != node {
		t.Fatal("a node moved")
	}
}

func TestLookupRefusesWhatWasNeverIssued(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(2)
	l.free(ids[1])
	for _, index := range []ID{0, 1, ChunkLen, MaxHeads - 1, MaxHeads + 1, MaxHeads + 2, MaxHeads + ChunkLen, math.MaxUint32} {
		for _, generation := range []ID{0, 1, 2, lastGeneration} {
			if id := generation<<32 | index; l.lookup(id) != nil || l.Tagged(id) {
				t.Errorf("Lookup(%#x) found a node", id)
			}
		}
	}
}

func TestHeadsAreAddressedLikeNodes(t *testing.T) {
	var s Slab
	heads := make([]Link, MaxHeads)
	Init[[5]uint64](&s, heads, 1)
	for i := range heads {
		if s.Link(Index(i)) != &heads[i] {
			t.Fatalf("Link(%d) is not that head", i)
		}
	}
	s.Reserve()
	if i, n := s.Alloc(); s.Link(i) != &n.Link || s.Node(i) != n {
		t.Fatalf("index %d does not lead to its node", i)
	}
}

func TestShrinkGivesBackOnlyUnusedChunks(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(3 * ChunkLen)
	kept := ids[ChunkLen]
	l.free(ids[:ChunkLen]...)
	l.free(ids[ChunkLen+1:]...)
	l.Shrink()
	l.wantChunks(1)
	l.wantInUse(kept)

	ids = l.alloc(ChunkLen - 1)
	l.wantChunks(1)
	l.free(append(ids, kept)...)
	l.Shrink()
	l.wantChunks(0)
	l.wantInUse()
}

func TestGenerationsOutliveShrink(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	for round := range 6 {
		ids := l.alloc(ChunkLen + 1 - round%2*ChunkLen)
		for range round { // one node runs ahead of its chunk
			l.free(ids[0])
			ids[0] = l.alloc(1)[0]
		}
		l.free(ids...)
		l.Shrink()
		l.Grow(1) // a chunk that goes again untouched must remember too
		l.Shrink()
		l.wantInUse()
	}
	if got := len(l.chunks) - headChunks; got != 2 {
		t.Fatalf("%d chunk numbers were used, want the same 2 each time", got)
	}
}

func TestNodeIsRetiredAfterItsLastGeneration(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	l.free(l.age(l.alloc(1)[0], lastGeneration-2))
	last := l.alloc(1)[0]
	if last>>32 != lastGeneration {
		t.Fatalf("ID %#x is not the node's last", last)
	}
	l.free(last)
	l.wantInUse()

	ids := l.alloc(ChunkLen - 1)
	l.wantChunks(1)
	ids = append(ids, l.alloc(1)...)
	l.wantChunks(2)
	l.wantInUse(ids...)
}

func TestChunkWithARetiredNodeIsNotRevivedAfterShrink(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	worn := l.age(l.alloc(1)[0], lastGeneration)
	l.free(worn)
	l.Shrink()
	l.wantChunks(0)
	if id := l.alloc(1)[0]; id.Index()/ChunkLen == worn.Index()/ChunkLen {
		t.Fatalf("ID %#x is from the chunk of the retired %#x", id, worn)
	}
}

func TestWhollyRetiredChunkIsGivenBack(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	for _, id := range l.alloc(ChunkLen) {
		l.free(l.age(id, lastGeneration))
	}
	l.wantChunks(0)
	l.wantInUse()

	ids := l.alloc(ChunkLen)
	l.Shrink()
	ids = append(ids, l.alloc(1)...)
	l.wantChunks(2)
	l.wantInUse(ids...)
}

func TestLimitIsExact(t *testing.T) {
	for _, limit := range []int{1, ChunkLen - 1, ChunkLen, ChunkLen + 1} {
		l := newLedger(t, limit)
		message := fmt.Sprint("at most ", limit)
		l.wantPanic(message, func() { l.Grow(limit + 1) })
		l.wantChunks(0)

		ids := l.alloc(limit)
		l.wantPanic(message, l.Reserve)
		l.free(ids[0])
		l.Grow(1)
		ids[0] = l.alloc(1)[0]
		l.wantPanic(message, l.Reserve)
		l.wantInUse(ids...)
	}
}

func TestSlabOutOfIndicesSaysSo(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	l.chunks = make([]chunk, maxChunks)
	l.wantPanic("every ID", l.Reserve)
}
