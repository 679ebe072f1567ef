package alloc

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"unsafe"
)

// A ledger is a slab that fails the test if it issues an ID twice.
type ledger struct {
	Slab
	t      *testing.T
	issued map[ID]bool
}

func newLedger(t *testing.T, limit int) *ledger {
	l := &ledger{t: t, issued: map[ID]bool{}}
	Init[ID](&l.Slab, limit)
	return l
}

func (l *ledger) alloc(count int) []ID {
	l.t.Helper()
	ids := make([]ID, count)
	for k := range ids {
		if l.Spare() == 0 {
			l.Reserve()
		}
		id := l.Alloc(l.Spare(), l.Header(l.Spare().Block()))
		if l.issued[id] || l.lookup(id) == nil {
			l.t.Fatalf("issued ID %#x, which is not new or not valid", id)
		}
		ids[k], l.issued[id], *(*ID)(l.lookup(id).Value()) = id, true, id
	}
	return ids
}

func (l *ledger) lookup(id ID) *Cell {
	if c, ok := l.Find(id); ok && c.Holds(id, c.Header(id.Index().Block())) {
		return l.Cell(c, id.Index())
	}
	return nil
}

func (l *ledger) free(ids ...ID) {
	for _, id := range ids {
		if h := l.Header(id.Index().Block()); !l.TryFree(id.Index(), h) {
			l.Free(id.Index(), h)
		}
	}
}

// reuse allocates and frees one timer so many times.
func (l *ledger) reuse(times int) {
	for range times {
		l.free(l.alloc(1)...)
	}
}

// wantInUse checks that of all IDs ever issued, just the given ones are in use.
func (l *ledger) wantInUse(ids ...ID) {
	l.t.Helper()
	inUse := map[ID]bool{}
	for _, id := range ids {
		inUse[id] = true
	}
	for id := range l.issued {
		if cell := l.lookup(id); (cell != nil) != inUse[id] || cell != nil && *(*ID)(cell.Value()) != id {
			l.t.Fatalf("ID %#x leads to %+v; in use: %t", id, cell, inUse[id])
		}
	}
	for id := range l.All() {
		if !inUse[id] {
			l.t.Fatalf("All yielded %#x twice, or though it is free", id)
		}
		delete(inUse, id)
	}
	if len(inUse) > 0 || l.Len() != len(ids) {
		l.t.Fatalf("All missed %d timers and Len is %d, of %d", len(inUse), l.Len(), len(ids))
	}
}

// wantRoom checks how many timers have memory.
func (l *ledger) wantRoom(want int) {
	l.t.Helper()
	got := 0
	for _, c := range l.chunks {
		got += int(c.len)
	}
	if got != want || l.Blocks()*BlockLen != want {
		l.t.Fatalf("%d timers have memory and %d blocks are counted, want %d timers", got, l.Blocks(), want)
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

func TestSlabDoublesAndThenGrowsByChunks(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	l.wantRoom(0)
	for room := BlockLen; room <= 4*ChunkLen; room += min(room, ChunkLen) {
		l.alloc(1)
		l.wantRoom(room)
		l.alloc(room - l.Len())
		l.wantRoom(room)
	}
}

func TestFreedTimersAreUsedBeforeTheSlabGrows(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	for range 3 {
		ids := l.alloc(2 * ChunkLen)
		l.wantInUse(ids...)
		l.free(ids...)
		l.wantInUse()
	}
	l.wantRoom(2 * ChunkLen)
}

func TestGrowMakesJustEnoughRoomAndMovesNoTimer(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(2)
	cell := l.lookup(ids[0])
	l.free(ids[1])
	l.Grow(3*ChunkLen - 1)
	l.wantRoom(3 * ChunkLen)
	l.alloc(3*ChunkLen - 1)
	l.wantRoom(3 * ChunkLen)
	l.Grow(1)
	l.wantRoom(4 * ChunkLen)
	if l.lookup(ids[0]) != cell {
		t.Fatal("a timer moved")
	}
}

func TestNoIDThatWasNeverIssuedIsHeld(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	kept := l.alloc(1)[0]
	l.reuse(200)
	first := ID(kept.Index())
	for _, index := range []ID{0, 1, first, first + 1, first + 2, first + BlockLen, first + ChunkLen, math.MaxUint32} {
		for generation := range ID(3 * windowLen) {
			if id := generation<<32 | index; (l.lookup(id) != nil) != (id == kept) {
				t.Errorf("ID %#x is held, or is %#x and is not", id, kept)
			}
		}
	}
}

func TestTimersOutliveManyWindows(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	var ids []ID
	for range BlockLen - 1 {
		ids = append(ids, l.alloc(1)...)
		l.reuse(100)
		l.wantInUse(ids...)
	}
	l.free(ids...)
	l.wantInUse(l.alloc(BlockLen)...)
	l.wantRoom(BlockLen)
}

func TestShrinkGivesBackOnlyUnusedChunks(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	ids := l.alloc(3 * ChunkLen)
	kept := ids[ChunkLen]
	l.free(ids[:ChunkLen]...)
	l.free(ids[ChunkLen+1:]...)
	l.Shrink()
	l.wantRoom(ChunkLen)
	l.wantInUse(kept)

	ids = l.alloc(ChunkLen - 1)
	l.wantRoom(ChunkLen)
	l.free(append(ids, kept)...)
	l.Shrink()
	l.wantRoom(0)
	l.wantInUse()
}

func TestGenerationsOutliveShrink(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	for round := range 6 {
		ids := l.alloc(ChunkLen + 1 - round%2*ChunkLen)
		l.reuse(100 * round) // one block runs ahead of its chunk
		l.free(ids...)
		l.Shrink()
		l.Grow(1) // a chunk that goes again untouched must remember too
		l.Shrink()
		l.wantInUse()
	}
	if got := len(l.chunks); got != firstFull+1 {
		t.Fatalf("%d chunk numbers were used, want the same %d each time", got, firstFull+1)
	}
}

func TestBlockIsRetiredAfterItsLastWindow(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	kept := l.alloc(1)[0]
	worn := kept.Index().Block()
	l.SkipTo(worn, LastWindow-windowLen)
	l.reuse(windowLen / 2)
	l.wantRoom(BlockLen)
	l.Shrink()
	l.wantInUse(kept)

	l.free(kept)
	l.reuse(1)
	l.wantRoom(2 * BlockLen)
	l.Shrink()
	l.wantRoom(0)
	for _, id := range l.alloc(100) {
		if id.Index().Block() == worn {
			t.Fatalf("ID %#x is from the retired block", id)
		}
	}
}

func TestLimitIsExact(t *testing.T) {
	for _, limit := range []int{1, ChunkLen - 1, ChunkLen, ChunkLen + 1} {
		l := newLedger(t, limit)
		message := fmt.Sprint("at most ", limit)
		l.wantPanic(message, func() { l.Grow(limit + 1) })
		l.wantRoom(0)

		ids := l.alloc(limit)
		l.wantPanic(message, func() { l.alloc(1) })
		l.free(ids[0])
		l.Grow(1)
		ids[0] = l.alloc(1)[0]
		l.wantPanic(message, func() { l.alloc(1) })
		l.wantInUse(ids...)
	}
}

func TestSlabOutOfIndicesSaysSo(t *testing.T) {
	l := newLedger(t, math.MaxInt)
	l.vacant = maxChunks
	l.wantPanic("every ID", func() { l.alloc(1) })
}

func TestEveryKindOfPointerIsNoticed(t *testing.T) {
	for want, values := range map[bool][]any{
		false: {true, 1, uintptr(1), 1.5, 1i, [2][3]byte{}, struct{}{}, struct{ a, b [2]int }{}},
		true: {
			"", []int{}, new(int), map[int]int{}, make(chan int), func() {}, unsafe.Pointer(nil),
			[1]any{}, struct{ a, b error }{}, [2]struct{ a, b [1]string }{},
		},
	} {
		for _, v := range values {
			if hasPointers(reflect.TypeOf(v)) != want {
				t.Errorf("hasPointers(%T) = %t", v, !want)
			}
		}
	}
}
