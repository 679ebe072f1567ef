package loop

import (
	"context"
	"sync"

	"github.com/verge/verge/internal/goroutine"
)

// A call of Do, Sleep or PostWait waits for a loop. The waits are recorded, so that
// one that could never end is refused.
type waitForLoop struct {
	loop      *Loop
	caller    goroutine.ID
	ctx       context.Context
	done      <-chan struct{} // closed by the loop, to end the wait
	abandoned <-chan struct{} // closed if the loop never will
}

var waits sync.Map // from goroutine.ID to *waitForLoop

// maxCircle ends a search that has run into a circle of other goroutines.
const maxCircle = 1024

// beginWait records a wait. It returns [ErrInLoop] if the caller is l's goroutine,
// or if l is waiting for the caller's loop, perhaps through others.
func (l *Loop) beginWait(ctx context.Context, done, abandoned <-chan struct{}) (*waitForLoop, error) {
	w := &waitForLoop{l, goroutine.Current(), ctx, done, abandoned}
	waits.Store(w.caller, w) // first, so that the last to join a circle sees all of it
	for range maxCircle {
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

// wait returns nil if done is closed, and otherwise why it will not be waited for.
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
