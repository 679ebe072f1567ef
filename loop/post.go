package loop

import (
	"context"
	"errors"
	"math"
)

// Post has f called on the loop. Posts from one goroutine run in order, and one
// that returns nil runs even if the loop is closed first, unless the loop never
// ran. Post never blocks: it returns [ErrClosed] or [ErrFull].
func (l *Loop) Post(f func()) error { return l.post(f, l.postLimit) }

// PostWait is [Loop.Post], but it waits while the queue is full, until ctx is done
// or the loop closes. In a callback it returns [ErrInLoop] in place of waiting. If
// it returns an error, f is not called.
func (l *Loop) PostWait(ctx context.Context, f func()) error {
	needFunc(f != nil)
	for ctx.Err() == nil {
		if err := l.Post(f); !errors.Is(err, ErrFull) {
			return err
		}
		l.mustShareClock()
		if room := l.posts.awaitRoom(l.postLimit); room != nil {
			w, err := l.beginWait(ctx, room, l.closed)
			if err != nil {
				return err
			}
			_ = w.wait() // the next round returns its error
			w.end()
		}
	}
	return ctx.Err()
}

// postAlways is Post without the limit, for this package's own needs.
func (l *Loop) postAlways(f func()) error { return l.post(f, math.MaxInt) }

func (l *Loop) post(f func(), limit int) error {
	needFunc(f != nil)
	p := &l.posts
	p.mu.Lock()
	switch {
	case l.closing.Load():
		p.mu.Unlock()
		return ErrClosed
	case p.full(limit):
		p.mu.Unlock()
		l.mustBeMade()
		return ErrFull
	}
	p.incoming = append(p.incoming, f)
	p.mu.Unlock()
	l.wake()
	return nil
}

// Do is [Loop.Post], then a wait for f to return. If ctx is done first, Do returns
// its error at once, and f does not start if it has not yet. In a callback, Do
// calls f at once, ahead of any posts that are waiting. On a loop from [New] that is
// not running yet, it waits for another goroutine to call [Loop.Run].
func (l *Loop) Do(ctx context.Context, f func()) error {
	needFunc(f != nil)
	if err := ctx.Err(); err != nil {
		return err
	}
	if l.InLoop() {
		l.call(f)
		return nil
	}
	l.mustShareClock()
	ran := make(chan struct{})
	w, err := l.beginWait(ctx, ran, l.done)
	if err != nil {
		return err
	}
	defer w.end()
	if err := l.Post(func() {
		if ctx.Err() == nil {
			l.call(f)
			close(ran)
		}
	}); err != nil {
		return err
	}
	return w.wait()
}
