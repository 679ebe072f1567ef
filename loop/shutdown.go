package loop

import (
	"errors"
	"fmt"
	"time"
)

// shutDownAfter runs body and then the loop's last callbacks, calls unlock and
// releases the loop. It gets there even if callbacks call runtime.Goexit: each is
// taken off its queue before it runs, so a second attempt goes on from the next.
func (l *Loop) shutDownAfter(body, unlock func()) {
	returned := false
	defer func() {
		switch p := recover(); {
		case p != nil:
			// Should Run's caller recover, the loop must still end. But ending it
			// now could let main return before the panic has ended the program.
			unlock()
			time.AfterFunc(100*time.Millisecond, func() {
				l.stop(fmt.Errorf("loop: a callback panicked: %v", p))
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
	for l.posts.waiting() > 0 {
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

func (l *Loop) release() {
	l.watches.mu.Lock()
	l.watches.byFD = nil
	l.watches.count.Store(0)
	err := l.closePoller()
	l.watches.mu.Unlock()
	if err != nil {
		l.fail(wrap(err))
	}
	l.posts.discard()
	l.attached, l.unfinished = nil, nil
	l.publish()
	close(l.done)
}
