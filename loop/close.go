package loop

import (
	"errors"
	"fmt"
	"time"

	"github.com/verge/verge/internal/goroutine"
	"github.com/verge/verge/internal/highwater"
)

// Close ends the loop. It never blocks, always returns nil, and is safe twice and
// from a callback; wait on [Loop.Done] for the end.
//
// Closing loses nothing that was accepted. The loop runs every post that returned
// nil, then the [Loop.OnClose] funcs, with attached wheels intact. Pending timers
// are dropped, and new ones are born stopped. Closing a loop that never ran
// discards its posts, and runs the OnClose funcs on a new goroutine.
func (l *Loop) Close() error {
	l.mustBeMade()
	l.stop(nil)
	if l.claim() {
		l.abandon()
	}
	return nil
}

// stop begins closing, for the given cause unless there was an earlier one.
func (l *Loop) stop(cause error) {
	l.refuseWork(cause)
	l.mu.Lock()
	if !isClosed(l.closed) {
		close(l.closed)
	}
	l.mu.Unlock()
	l.wake()
}

// refuseWork makes the loop accept no more work. Unlike stop, it releases no waiting goroutine.
func (l *Loop) refuseWork(cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.closing.Swap(true) {
		l.err = cause
	}
}

// fail adds to what Run will return.
func (l *Loop) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		err = errors.Join(l.err, err)
	}
	l.err = err
}

// Done returns a channel that is closed once the loop has stopped and released
// everything.
func (l *Loop) Done() <-chan struct{} {
	l.mustBeMade()
	return l.done
}

// Err returns what Run returned once [Loop.Done] is closed, and nil until then.
func (l *Loop) Err() error {
	if !isClosed(l.done) {
		return nil
	}
	return l.cause()
}

func (l *Loop) cause() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// shutDownAfter runs body and then the loop's last callbacks, calls unlock and
// releases the loop. It gets there even if callbacks call runtime.Goexit: each is
// taken off its queue before it runs, so a second attempt goes on from the next.
func (l *Loop) shutDownAfter(body, unlock func()) {
	returned := false
	l.goroutine.Store(goroutine.Current())
	defer func() {
		l.goroutine.Store(0)
		switch p := recover(); {
		case p != nil:
			// Should Run's caller recover, the loop must still end. But ending it
			// now could let main return before the panic has ended the program.
			unlock()
			l.refuseWork(fmt.Errorf("loop: a callback panicked: %v", p))
			time.AfterFunc(100*time.Millisecond, func() {
				l.stop(nil)
				l.abandon()
			})
			panic(p)
		case !returned:
			l.stop(ErrGoexit)
			if !errors.Is(l.cause(), ErrGoexit) { // the loop was closing already
				l.fail(ErrGoexit)
			}
			l.shutDownAfter(func() {}, unlock)
		default:
			unlock()
			l.release()
		}
	}()
	body()
	l.timers.close()
	for l.posts.len() > 0 {
		l.runPosts()
	}
	l.runHooks(&l.hooks.onClose, true)
	l.runHooks(&l.hooks.afterClose, false)
	returned = true
}

// abandon ends a closing loop that no goroutine runs, without blocking.
func (l *Loop) abandon() {
	l.posts.discard()
	shutDown := func() { l.shutDownAfter(func() {}, func() {}) }
	if l.hooks.sealIfEmpty() {
		shutDown()
	} else {
		go shutDown()
	}
}

// release frees what the loop holds, and closes done.
func (l *Loop) release() {
	l.watches.mu.Lock()
	l.watches.byFD = highwater.Map[int32, *Watcher]{}
	l.watches.count.Store(0)
	l.poller = nil
	err := l.waiter.Close()
	l.watches.mu.Unlock()
	if err != nil {
		l.fail(wrap(err))
	}
	l.posts.discard()
	l.attached, l.unfinished = nil, nil
	l.publishStats()
	close(l.done)
}
