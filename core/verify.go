package core

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/verge/verge/alloc"
)

// Verify checks the invariants in the package comment, and describes the first fault
// that it finds.
func (q *Queue) Verify() error {
	switch blocks := q.slab.Blocks(); {
	case q.cursor > q.clock || q.horizon > q.floor:
		return errors.New("the cursor is past the clock, or the horizon past the floor")
	case blocks > ringless != (q.rings != nil):
		return errors.New("the rings do not match the slab")
	}
	var far, filed int
	for _, first := range q.slab.Filled() {
		for j := range q.slab.Chunk(first).Headers() {
			b := first + alloc.Block(j)
			h := q.slab.Header(b)
			if err := errors.Join(q.verifyBlock(b, h), q.verifyPath(b, h)); err != nil {
				return err
			}
			far += bits.OnesCount16(uint16(h.Far))
			if h.Far != 0 && q.rings != nil && !q.inTree(b, h) {
				filed++
			}
		}
	}
	if err := q.verifyRun(); err != nil {
		return err
	}
	found := 0
	for s := slot(0); s < levels*ringLen && q.rings != nil; s++ {
		if err := q.verifySlot(s); err != nil {
			return fmt.Errorf("slot %d of level %d: %w", s%ringLen, s.level(), err)
		}
		found += int(q.rings.counts[s])
	}
	switch {
	case found != filed:
		return fmt.Errorf("%d blocks are filed, of %d", found, filed)
	case far+q.run.len() != q.Len():
		return fmt.Errorf("%d timers are far and %d near, of %d", far, q.run.len(), q.Len())
	}
	return nil
}

func (q *Queue) verifyBlock(b alloc.Block, h *alloc.Header) error {
	if h.Bound < max(q.floor, q.cursor) || h.Far == 0 && (h.Bound != never && q.rings != nil || q.inTree(b, h)) {
		return errors.New("a block is before the floor or the cursor, or is filed with no far timer")
	}
	c := q.slab.Chunk(b)
	for lanes := h.Far; lanes != 0; lanes &= lanes - 1 {
		if i := b.Index(lanes.Lowest()); !c.Holds(c.ID(i, h), h) || *c.Deadline(i) < h.Bound && !q.inTree(b, h) {
			return errors.New("a far timer is free, or before its block's bound")
		}
	}
	return nil
}

func (q *Queue) verifyRun() error {
	previous := q.cursor
	for _, it := range q.run.items[q.run.lo:q.run.hi] {
		c, h := q.slab.Chunk(it.index.Block()), q.slab.Header(it.index.Block())
		switch {
		case it.at < previous || it.at > q.horizon:
			return errors.New("the run is out of order, or passes the horizon")
		case !c.Holds(c.ID(it.index, h), h) || *c.Deadline(it.index) != it.at || h.Far.Has(it.index):
			return errors.New("an item of the run does not match its timer")
		}
		previous = it.at
	}
	return nil
}

// verifyPath checks the leaf of b and the nodes above it.
func (q *Queue) verifyPath(b alloc.Block, h *alloc.Header) (err error) {
	switch e := q.entry(b); {
	case q.inTree(b, h) != (e.block == b):
		return errors.New("a block and its leaf disagree on whether it is in the tree")
	case e.block == 0 && b%fanout != 0:
		return nil // the first of its siblings has the same path
	case e.block != 0 && (e.at < max(q.floor, q.cursor) || e.rank != q.firstRank(b, h)):
		return errors.New("an entry of the tree is stale")
	}
	q.tree.path(q.slab.Chunk(b), b, func(n *alloc.Node, children []alloc.Node, digit uint) bool {
		below, first := entryOf(&children[digit]), entryOf(n)
		switch marked := n.Children>>digit&1 != 0; {
		case marked != (below.block != 0) || marked && below.precedes(first.rank):
			err = errors.New("a node of the tree overlooks a child")
		case b%fanout == 0 && winner(children, n.Children).block != first.block, first.block == b && first != below:
			err = errors.New("a node of the tree has the wrong entry")
		}
		return err == nil
	})
	return err
}

func (q *Queue) verifySlot(s slot) error {
	r, blocks, start := q.rings, uint32(0), s.start(q.cursor)
	for list := s * ways; list < (s+1)*ways; list++ {
		for prev, b := alloc.Block(0), r.heads[list]; b != 0; prev, b = b, q.slab.Link(b).Next {
			switch h, l := q.slab.Header(b), q.slab.Link(b); {
			case l.Prev != prev || slot(l.Place) != list || h.Far == 0:
				return errors.New("a block is wrongly linked, or has no far timer")
			case h.Bound-start >= s.level().width():
				return errors.New("a block is in the wrong slot")
			}
			blocks++
		}
	}
	switch {
	case blocks != r.counts[s] || r.occupied.has(s) != (blocks > 0) || blocks > 0 && !r.used[s.level()]:
		return errors.New("the count or the occupancy is wrong")
	case blocks > s.level().capacity():
		return errors.New("it is overfull")
	case blocks > s.level().crowd() && (!r.crowded.has(s) || q.cascadeAt > q.clock && q.cascadeAt >= start):
		return errors.New("a crowd starts before it is to cascade")
	}
	return nil
}
