package loop

import (
	"context"
	"sync"

	"github.com/verge/verge/internal/goroutine"
)

// A waitForLoop records that a call of Do, Sleep or PostWait is waiting for a loop, so
// that a wait that would complete a deadlock can be refused.
type waitForLoop struct {
	loop      *Loop
	caller    goroutine.ID
	ctx       context.Context
	done      <-chan struct{} // closed by the loop, to end the wait
	abandoned <-chan struct{} // closed if the loop never will
}

var waits sync.Map // from goroutine.ID to *waitForLoop

// maxChain bounds the search along a chain of waits, which could lead into a cycle that
// the caller is not part of.
const maxChain = 1024

// beginWait records a wait. It returns [ErrInLoop] if the caller is l's goroutine,
// or if l is waiting for the caller's loop, perhaps through others.
func (l *Loop) beginWait(ctx context.Context, done, abandoned <-chan struct{}) (*waitForLoop, error) {
	w := &waitForLoop{l, goroutine.Current(), ctx, done, abandoned}
	waits.Store(w.caller, w) // first, so that the last to join a cycle sees all of it
	for range maxChain {
		id := l.goroutine.Load()
		if id == w.caller {
			w.end()
			return nil, ErrInLoop
		}
		next, waiting := waits.Load(id)
		if !waiting || next.(*waitForLoop).over() {
			break
		}
		l = next.(*waitForLoop).loop
	}
	return w, nil
}

func (w *waitForLoop) over() bool {
	return isClosed(w.done) || isClosed(w.abandoned) || w.ctx.Err() != nil
}

func (w *waitForLoop) end() { waits.Delete(w.caller) }

// wait returns nil once done is closed, or else ErrClosed or the error of ctx.
func (w *waitForLoop) wait() (err error) {
	select {
	case <-w.done:
	case <-w.abandoned:
		err = ErrClosed
	case <-w.ctx.Done():
		err = w.ctx.Err()
	}
	if isClosed(w.done) {
		return nil
	}
	return err
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
