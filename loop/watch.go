package loop

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/verge/verge/internal/highwater"
	"github.com/verge/verge/internal/poller"
)

// A Watcher reports the readiness of one descriptor. Make one with [Loop.Watch]. Its
// methods are safe from any goroutine.
type Watcher struct {
	_ [0]sync.Mutex // makes vet report a copy, whose Close would do nothing

	loop     *Loop
	scope    *Scope
	key      poller.Key
	f        func(Events)
	interest Events // guarded by watches.mu
}

type watches struct {
	mu     sync.Mutex // also guards each scope's watchers
	byFD   highwater.Map[int32, *Watcher]
	serial uint32
	count  atomic.Int32 // how many byFD has
}

// A goroutine that waits for a descriptor would keep the bubble's clock from moving.
var errWatchInBubble = fmt.Errorf("a loop in a testing/synctest bubble cannot watch descriptors: %w", errors.ErrUnsupported)

// Watch calls f on the loop while fd is ready for what ev asks, and when it hangs
// up or fails. The descriptor should be non-blocking, and stays the caller's:
// close the watcher first, then the descriptor. Off the loop, f may be called
// before Watch has returned; if it needs its Watcher, call Watch in a post.
//
// A descriptor that is bad, closed, a regular file or already watched gives an
// error that says so. A loop without a poller, or in a testing/synctest bubble, gives
// errors.ErrUnsupported. So does a file that the system cannot watch: on macOS, one
// end of a named FIFO, and most devices.
//
// If a descriptor was closed before its watcher and fd has the same number, Watch
// closes that watcher.
func (l *Loop) Watch(fd int, ev Events, f func(Events)) (*Watcher, error) {
	return l.watch(nil, fd, ev, f)
}

// WatchConn is [Loop.Watch] for the descriptor of c, such as a socket of package
// net. Keep c open, and reachable, until the watcher is closed.
func (l *Loop) WatchConn(c syscall.Conn, ev Events, f func(Events)) (*Watcher, error) {
	return l.watchConn(nil, c, ev, f)
}

func (l *Loop) watchConn(scope *Scope, c syscall.Conn, ev Events, f func(Events)) (w *Watcher, err error) {
	raw, connErr := c.SyscallConn()
	if connErr == nil {
		connErr = raw.Control(func(fd uintptr) { w, err = l.watch(scope, int(fd), ev, f) })
	}
	if connErr != nil {
		return nil, fmt.Errorf("loop: watch connection: %w", connErr)
	}
	return w, err
}

func (l *Loop) watch(scope *Scope, fd int, ev Events, f func(Events)) (*Watcher, error) {
	needFunc(f != nil)
	l.mustBeMade()
	ws := &l.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if l.closing.Load() || scope != nil && scope.closed.Load() {
		return nil, ErrClosed
	}

	ws.serial++
	w := &Watcher{loop: l, scope: scope, f: f, interest: ev, key: poller.Key{FD: -1, Serial: ws.serial}}
	if fd >= 0 && fd <= math.MaxInt32 { // else the poller refuses -1 in its own words
		w.key.FD = int32(fd)
	}
	err := ev.check()
	if _, inKernel := l.poller.(poller.Blocker); inKernel && l.inBubble {
		err = errWatchInBubble
	}
	if old := ws.byFD.Get(w.key.FD); err == nil && old != nil {
		err = old.closeIfStale()
	}
	if err == nil {
		err = l.poller.Add(w.key, poller.Events(ev))
	}
	if err != nil {
		return nil, watchError(fd, err)
	}

	ws.byFD.Put(w.key.FD, w)
	if ws.count.Add(1) == 1 {
		l.wake() // its sleep may take no account of descriptors
	}
	if scope != nil {
		scope.watchers.Put(w, struct{}{})
	}
	return w, nil
}

// closeIfStale closes w if its descriptor has been closed, and otherwise returns
// ErrWatched. It needs the lock.
func (w *Watcher) closeIfStale() error {
	switch intact, err := w.loop.poller.Intact(w.key); {
	case err != nil:
		return err
	case intact:
		return ErrWatched
	}
	return w.close()
}

func watchError(fd int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("loop: watch descriptor %d: %w", fd, err)
}

// isOpen reports whether w is still watching. It needs the lock.
func (w *Watcher) isOpen() bool { return w.loop.watches.byFD.Get(w.key.FD) == w }

func (w *Watcher) mustBeMade() {
	if w == nil || w.loop == nil {
		panic("loop: a Watcher must be made by Watch or WatchConn")
	}
}

// Set replaces what the watcher asks for. With 0, only hang-ups and errors are
// reported, and as if [EdgeTriggered], so a paused watcher does not keep the loop
// busy. It returns [ErrClosed] once the watcher or its loop is closed.
func (w *Watcher) Set(ev Events) error {
	w.mustBeMade()
	w.loop.watches.mu.Lock()
	defer w.loop.watches.mu.Unlock()
	if !w.isOpen() {
		return ErrClosed
	}
	err := ev.check()
	if err == nil && (ev != w.interest || ev&EdgeTriggered != 0) {
		err = w.loop.poller.Modify(w.key, poller.Events(ev))
	}
	if err == nil {
		w.interest = ev
	}
	return watchError(int(w.key.FD), err)
}

// Close stops watching, even if it returns an error, and is safe twice.
//
// In a callback it is final: an event already fetched reaches nobody, even if the
// descriptor's number is in use again. From another goroutine one more call may
// still start, so close the descriptor itself through [Loop.Post].
func (w *Watcher) Close() error {
	w.mustBeMade()
	w.loop.watches.mu.Lock()
	defer w.loop.watches.mu.Unlock()
	return w.close()
}

func (w *Watcher) close() error {
	if w.scope != nil {
		w.scope.watchers.Delete(w)
	}
	if !w.isOpen() {
		return nil
	}
	w.loop.watches.byFD.Delete(w.key.FD)
	w.loop.watches.count.Add(-1)
	return watchError(int(w.key.FD), w.loop.poller.Remove(w.key))
}

// serve passes events to their watchers.
func (l *Loop) serve(events []poller.Event) {
	for _, e := range events {
		if l.closing.Load() {
			return
		}
		if w, ev := l.watches.lookup(e); ev != 0 {
			l.call(func() { w.f(ev) })
		}
	}
}

// lookup returns the watcher for an event, if any, and the part it still wants.
func (ws *watches) lookup(e poller.Event) (*Watcher, Events) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	w := ws.byFD.Get(e.Key.FD)
	if w == nil || w.key != e.Key || w.scope != nil && w.scope.closed.Load() {
		return nil, 0
	}
	return w, Events(e.Events) & (w.interest | Hangup | Error)
}
