package verge

import (
	"errors"
	"fmt"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// Verify checks the wheel's structure and describes the first fault it finds.
// It visits every slot and timer, and is meant for tests and fuzzing: only a
// data race or a bug in this package makes it fail.
func (w *Wheel[T]) Verify() error {
	q := &w.q
	q.settle()
	switch {
	case q.cursor > q.clock:
		return errors.New("verge: the cursor is past the clock")
	case q.guard < q.clock:
		return errors.New("verge: the guard is before the clock")
	case !q.inPass && !q.heads.Empty(core.Deferred):
		return errors.New("verge: timers are deferred outside a pass")
	}
	linked := 0
	for group := core.Slot(0); group <= core.Deferred; group += core.GroupLen {
		before := linked
		for s := group; s < group+core.GroupLen && s <= core.Deferred; s++ {
			n, err := q.verifyList(s)
			if err != nil {
				return fmt.Errorf("verge: slot %d of level %d: %w", s%core.RingLen, s.Level(), err)
			}
			linked += n
		}
		if err := q.verifyGroup(group, linked-before); err != nil {
			return fmt.Errorf("verge: group %d of level %d: %w", group%core.RingLen, group.Level(), err)
		}
	}
	for _, e := range q.front.entries[q.front.lo:q.front.hi] {
		if n, ok := q.slab.Lookup(e.id); !ok || n.At != e.at || e.at > q.guard {
			return errors.New("verge: the front is out of date")
		}
	}
	if linked != w.Len() {
		return fmt.Errorf("verge: %d timers are linked and %d allocated", linked, w.Len())
	}
	return nil
}

// verifyList checks one list and returns its length.
func (q *queue) verifyList(s core.Slot) (count int, err error) {
	prev := s.Head()
	for i := q.heads[s].Next; i != s.Head(); count++ {
		if i < alloc.MaxHeads {
			return 0, errors.New("the list runs into another head")
		}
		n := q.slab.Node(i)
		if _, inUse := q.slab.Lookup(n.ID(i)); !inUse || n.Prev != prev {
			return 0, errors.New("a node is free or wrongly linked")
		}
		if err := q.verifyDeadline(s, n); err != nil {
			return 0, err
		}
		prev, i = i, n.Next
	}
	if q.heads[s].Prev != prev {
		return 0, errors.New("the head does not point to the tail")
	}
	return count, nil
}

func (q *queue) verifyDeadline(s core.Slot, n *alloc.Node) error {
	at, level, start := n.At, s.Level(), s.Start(q.cursor)
	switch {
	case s == core.Deferred && at != q.clock:
		return errors.New("a deferred timer is not due at the clock")
	case s == core.Deferred:
		return nil
	case at < q.cursor || at < q.floor || at < q.wake:
		return errors.New("a timer is before a lower bound")
	case at-uint64(n.Postponed)<<postponeShift < start || level.Slots(start) < level.Slots(q.cursor):
		return errors.New("a timer is in the wrong slot")
	case level < core.SlotFor(max(start, q.cursor), q.cursor).Level():
		return errors.New("a timer is lower than a newer tie would be")
	case !q.used[level] || !q.occupied.Has(s):
		return errors.New("an occupied slot is not marked")
	}
	return nil
}

func (q *queue) verifyGroup(group core.Slot, timers int) error {
	switch {
	case timers == 0 || group.Level() == 0 || group == core.Deferred:
	case !q.crowded.Has(group):
		if timers > int(q.arrivals[group/core.GroupLen]) {
			return errors.New("more timers than arrivals")
		}
	case q.tidyAt > q.clock && q.tidyAt >= group.Start(q.cursor):
		return errors.New("a crowd starts before it is to be lowered")
	}
	return nil
}
