package timerq

import "github.com/verge/verge"

// In a large queue each node is a cache miss, which would have to finish before the
// lock could be released. So changes to nodes wait in a batch, and their misses overlap.
// Next, Collect and Shrink flush the batch first, and it is not used while the queue shrinks.
const (
	largeQueue = 1 << 14
	batchLen   = 64
)

type batch struct {
	moves   []move
	cancels []verge.ID
}

type move struct {
	node verge.ID
	to   verge.Time
}

// move makes the node of e due at another time, at once or through the batch.
func (q *Queue[T]) move(e *Entry[T], to verge.Time) {
	switch {
	case q.old != nil:
		q.cancel(e)
		q.schedule(e, to)
	case q.wheel.Len() < largeQueue && len(q.batch.moves) == 0: // a batched move of this node would undo this one
		q.wheel.Reset(e.node, to)
	default:
		if q.batch.moves = append(q.batch.moves, move{e.node, to}); len(q.batch.moves) == batchLen {
			q.flush()
		}
	}
}

// cancel removes the node of e, at once or through the batch.
func (q *Queue[T]) cancel(e *Entry[T]) {
	if q.old != nil || q.wheel.Len() < largeQueue {
		q.wheelOf(e).Cancel(e.node)
	} else if q.batch.cancels = append(q.batch.cancels, e.node); len(q.batch.cancels) == batchLen {
		q.flush()
	}
}

func (q *Queue[T]) flush() {
	for _, m := range q.batch.moves {
		q.wheel.Reset(m.node, m.to)
	}
	for _, node := range q.batch.cancels {
		q.wheel.Cancel(node)
	}
	q.batch = batch{q.batch.moves[:0], q.batch.cancels[:0]}
}
