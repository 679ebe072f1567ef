package loop

import (
	"runtime"

	"github.com/verge/verge/internal/goroutine"
	"github.com/verge/verge/internal/poller"
)

// InLoop reports whether the caller is in one of l's callbacks. It is false on a
// goroutine that a callback has started.
func (l *Loop) InLoop() bool {
	id := l.goroutine.Load()
	return id != 0 && l.sleepUntil.Load() == awake && id == goroutine.Current()
}

// lockThread locks the goroutine to its thread, and pins that if asked to.
func (l *Loop) lockThread() (unlock func(), err error) {
	if !l.realTime && !l.pinned {
		return func() {}, nil // on a fake clock it would only make each wake-up many times slower
	}
	runtime.LockOSThread()
	if !l.pinned {
		return runtime.UnlockOSThread, nil
	}
	unpin, err := poller.Pin(l.cpus[0])
	if err != nil {
		return runtime.UnlockOSThread, err
	}
	return func() {
		// A thread that is still pinned stays locked, and so out of the pool.
		if err := unpin(); err != nil {
			l.fail(wrap(err))
			return
		}
		runtime.UnlockOSThread()
	}, nil
}
