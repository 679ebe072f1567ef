package core

import (
	"slices"
	"testing"

	"github.com/verge/verge/alloc"
)

// lists labels its nodes by their deadlines.
type lists struct {
	*testing.T
	heads Heads
	slab  alloc.Slab
}

func newLists(t *testing.T) *lists {
	l := &lists{T: t}
	alloc.Init[uint64](&l.slab, l.heads[:], 1<<20)
	l.heads.Init()
	return l
}

func (l *lists) pushBack(s Slot, labels ...uint64) (nodes []*alloc.Node) {
	for _, label := range labels {
		l.slab.Reserve()
		i, n := l.slab.Alloc()
		n.At = label
		l.heads.PushBack(l.slab.Table, s, i, n)
		nodes = append(nodes, n)
	}
	return nodes
}

func (l *lists) pushFront(s Slot, label uint64) {
	l.slab.Reserve()
	i, n := l.slab.Alloc()
	n.At = label
	l.heads.PushFront(l.slab.Table, s, i, n)
}

// want checks a list's labels, and its links in both directions.
func (l *lists) want(s Slot, want ...uint64) {
	l.Helper()
	var got []uint64
	for i := s.Head(); len(got) <= len(want); {
		next := l.slab.Link(i).Next
		if back := l.slab.Link(next).Prev; back != i {
			l.Fatalf("in slot %d, %d leads to %d, which leads back to %d", s, i, next, back)
		}
		if i = next; i == s.Head() {
			break
		}
		got = append(got, l.slab.Node(i).At)
	}
	if !slices.Equal(got, want) || l.heads.Empty(s) != (len(want) == 0) {
		l.Fatalf("slot %d has %v and Empty is %t; want %v", s, got, l.heads.Empty(s), want)
	}
}

func TestEverySlotHasAListOfItsOwn(t *testing.T) {
	l := newLists(t)
	for s := range Deferred + 1 {
		l.want(s)
		l.pushBack(s, uint64(s))
	}
	for s := range Deferred + 1 {
		l.want(s, uint64(s))
	}
}

func TestPushAtBothEnds(t *testing.T) {
	l := newLists(t)
	l.pushFront(0, 2)
	l.want(0, 2)
	l.pushBack(0, 3, 4)
	l.pushFront(0, 1)
	l.want(0, 1, 2, 3, 4)
}

func TestJoinCutsOutWhatLayBetween(t *testing.T) {
	l := newLists(t)
	nodes := l.pushBack(7, 0, 1, 2, 3, 4, 5)
	cut := func(first, last int) { Join(l.slab.Table, nodes[first].Prev, nodes[last].Next) }
	cut(2, 3)
	l.want(7, 0, 1, 4, 5)
	cut(0, 0)
	l.want(7, 1, 4, 5)
	cut(5, 5)
	l.want(7, 1, 4)
	cut(1, 4)
	l.want(7)
}

func TestSpliceAppendsAndEmpties(t *testing.T) {
	l := newLists(t)
	l.pushBack(Deferred, 1)
	l.heads.Splice(l.slab.Table, 7, Deferred)
	l.want(7, 1)
	l.pushBack(Deferred, 2, 3)
	l.heads.Splice(l.slab.Table, 7, Deferred)
	l.want(7, 1, 2, 3)
	l.want(Deferred)
}
