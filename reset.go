package verge

import (
	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
	"github.com/verge/verge/internal/prefetch"
)

// Resetting is what timers do most, and it has two short cuts.
//
// A timer that is postponed stays in its slot, and only its deadline changes. It
// is refiled if it is still pending when that slot is sorted or lowered, so a timer
// that is extended a thousand times is linked once or twice.
//
// In a large wheel even that is a cache miss, and a CPU cannot look far enough
// ahead to overlap the misses of separate calls. So a reset that a tag vouches for
// only prefetches the node and goes in the journal, which is applied when it is
// full or somebody looks at the rings. At a million timers that makes extending
// more than twice as fast.
type journal struct {
	len     uint
	entries [64]entry
}

// The journal pays for wheels between these sizes. In a smaller one the nodes stay
// in a core's own cache, and in a larger one not even the tags stay in any.
const (
	cached   = 8192
	uncached = 4 << 20
)

// reset gives id a new deadline if it is pending, and reports whether it is.
func (q *queue) reset(id alloc.ID, at uint64) bool {
	t, large := q.slab.Table, q.slab.Len() > cached && q.slab.Len() < uncached
	if j := &q.journal; large && q.slab.Tagged(id) {
		j.entries[j.len%uint(len(j.entries))] = entry{at, id}
		j.len++
		q.wake = 0
		prefetch.Line(t.Link(id.Index()))
		if j.len == uint(len(j.entries)) {
			q.applyJournal()
		}
		return true
	}
	n, ok := t.Lookup(id)
	if !ok {
		return false
	}
	if large || q.journal.len > 0 {
		q.settle()
		q.slab.Tag(id.Index(), n)
	}
	if !q.postpone(n, at) {
		q.redate(id.Index(), n, at)
		q.relink(id.Index(), n)
	}
	return true
}

// redate changes the deadline of n, which must then be relinked.
func (q *queue) redate(i alloc.Index, n *alloc.Node, at uint64) {
	q.leaveFront(i, n)
	n.At, n.Postponed = at, 0
}

// postponeShift sets the unit of Node.Postponed: how far the deadline lies beyond
// the one that the node was filed under. Rounding down and overflow both make that
// one seem later than it was, so no deadline can slip in before its slot.
const postponeShift = 21

// postpone changes the deadline of n and reports true, if n can stay in its slot.
// It cannot in level 0, where nothing would refile a crowd ahead of time.
func (q *queue) postpone(n *alloc.Node, at uint64) bool {
	filed := n.At - uint64(n.Postponed)<<postponeShift
	if at < filed || filed <= q.guard || filed-q.cursor < core.RingLen {
		return false
	}
	n.At, n.Postponed = at, uint16((at-filed)>>postponeShift)
	return true
}

// settle brings the rings up to date.
func (q *queue) settle() {
	if q.journal.len > 0 {
		q.applyJournal()
	}
}

// applyJournal sets every deadline first, and so has the neighbours of the nodes
// that must move on their way before it moves any.
func (q *queue) applyJournal() {
	t, j := q.slab.Table, &q.journal
	moves := j.entries[:0]
	for _, e := range j.entries[:j.len] {
		if n, ok := t.Lookup(e.id); ok && !q.postpone(n, e.at) {
			q.redate(e.id.Index(), n, e.at)
			moves = append(moves, e)
			prefetch.Line(t.Link(n.Prev))
			prefetch.Line(t.Link(n.Next))
		}
	}
	j.len = 0
	for _, e := range moves {
		q.relink(e.id.Index(), t.Node(e.id.Index()))
	}
}

// relink moves n to the place for its new deadline.
func (q *queue) relink(i alloc.Index, n *alloc.Node) {
	core.Join(q.slab.Table, n.Prev, n.Next)
	if n.At > q.guard {
		q.file(i, n)
	} else {
		q.fileEarly(i, n)
	}
}
