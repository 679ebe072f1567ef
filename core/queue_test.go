package core

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/verge/verge/alloc"
)

func newQueue() *Queue {
	q := new(Queue)
	Init[struct{}](q, 0, 1<<30, Portable())
	return q
}

// shuffledTies returns a queue of n timers with one deadline, and their IDs in the
// order scheduled. That order is unrelated to their places in the slab.
func shuffledTies(n int, at uint64) (*Queue, []alloc.ID) {
	q, ids := newQueue(), make([]alloc.ID, n)
	for i := range ids {
		ids[i], _ = q.Add(at)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for i, id := range ids {
		q.Cancel(id)
		ids[i], _ = q.Add(at)
	}
	return q, ids
}

func verify(t *testing.T, q *Queue) {
	t.Helper()
	if err := q.Verify(); err != nil {
		t.Fatal(err)
	}
}

// wantDrain follows Next until q is empty, and must meet the given timers.
func wantDrain(t *testing.T, q *Queue, want []alloc.ID) {
	t.Helper()
	var got []alloc.ID
	for verify(t, q); q.Len() > 0; q.EndPass() {
		for due := q.BeginPass(q.Next()); due && q.Due(); {
			id, cell := q.Pop()
			if cell == nil {
				break
			}
			got = append(got, id)
		}
	}
	if verify(t, q); !slices.Equal(got, want) {
		t.Fatalf("%d timers fired, which are not the %d wanted, in order", len(got), len(want))
	}
}

func TestScatteredTiesFireInTheOrderScheduled(t *testing.T) {
	for _, blocks := range []int{1, 2, 20, 200, ringless, ringless + 1, 2 * maxBatch} {
		for _, at := range []uint64{0, 1000, 1e9, never} {
			q, ids := shuffledTies(blocks*alloc.BlockLen, at)
			wantDrain(t, q, ids)
		}
	}
}

// Halving the run returns timers to blocks that are in the tree under later ties.
func TestTiesReturnedFromTheRunKeepTheirPlaces(t *testing.T) {
	q, ids := shuffledTies(40*alloc.BlockLen, 1000)
	for q.Len() > 0 {
		q.Earliest()
		q.retreat(1)
		verify(t, q)
		if id, _ := q.Peek(); id != ids[0] {
			t.Fatalf("the first of %d ties is %#x, want %#x", q.Len(), id, ids[0])
		}
		q.Cancel(ids[0])
		ids = ids[1:]
	}
}

func TestCrowdTooLargeToCascadeInTimeGoesToTheTree(t *testing.T) {
	const extra = 10
	q, ids := newQueue(), make([]alloc.ID, (maxCrowd+extra)*alloc.BlockLen)
	for i := range ids {
		ids[i], _ = q.Add(1e9)
	}
	overflowed := 0
	for i := 0; i < len(ids); i += alloc.BlockLen {
		if b := ids[i].Index().Block(); q.inTree(b, q.slab.Header(b)) {
			overflowed++
		}
	}
	if overflowed == 0 || overflowed > extra {
		t.Fatalf("the tree has %d blocks, want from 1 to %d", overflowed, extra)
	}
	wantDrain(t, q, ids)
}

func TestTimersOutliveTheirBlocksLastWindow(t *testing.T) {
	q, ids := shuffledTies(100, 1000)
	for _, id := range ids[:5] {
		if b := id.Index().Block(); q.slab.Header(b).Far != 0 {
			q.slab.SkipTo(b, alloc.LastWindow)
			break
		}
	}
	for range 1000 { // takes another block through several windows
		id, _ := q.Add(0)
		q.Cancel(id)
	}
	wantDrain(t, q, ids)
}

func TestVerifyFindsDamage(t *testing.T) {
	for name, damage := range map[string]func(*Queue, alloc.Block){
		"bound":    func(q *Queue, b alloc.Block) { q.slab.Header(b).Bound++ },
		"far":      func(q *Queue, b alloc.Block) { q.slab.Header(b).Far-- },
		"link":     func(q *Queue, b alloc.Block) { q.slab.Link(b).Prev++ },
		"floor":    func(q *Queue, _ alloc.Block) { q.floor = never },
		"tree":     func(q *Queue, b alloc.Block) { q.tree.root.Block = b },
		"occupied": func(q *Queue, _ alloc.Block) { q.rings.occupied = slotSet{} },
	} {
		q, ids := shuffledTies(2*ringless*alloc.BlockLen, 1e9)
		if damage(q, slices.Max(ids).Index().Block()); q.Verify() == nil {
			t.Errorf("damage to %s passes", name)
		}
	}
}
