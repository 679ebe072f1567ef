package loop

import (
	"container/list"
	"errors"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/verge/verge/internal/budget"
	"github.com/verge/verge/internal/highwater"
)

// A Scope holds timers and watchers that end together, such as a connection's. It
// keeps only those that are armed or open, so it does not grow with age. Its
// methods are safe from any goroutine.
type Scope struct {
	loop   *Loop
	closed atomic.Bool

	timers   *entry                            // the armed ones, linked through their owners; guarded by timers.mu
	watchers highwater.Map[*Watcher, struct{}] // guarded by watches.mu
	hooks    list.List                         // guarded by hooks.mu
}

// NewScope returns an empty scope.
func (l *Loop) NewScope() *Scope {
	l.mustBeMade()
	return &Scope{loop: l}
}

// mustLoop returns the scope's loop, and panics for a zero Scope.
func (s *Scope) mustLoop() *Loop {
	if s.loop == nil {
		panic("loop: a Scope must be made by Loop.NewScope")
	}
	return s.loop
}

// AfterFunc is [Loop.AfterFunc] within the scope.
func (s *Scope) AfterFunc(d time.Duration, f func()) *Timer { return s.NewTimer(f).after(d) }

// AtFunc is [Loop.AtFunc] within the scope.
func (s *Scope) AtFunc(t time.Time, f func()) *Timer { return s.NewTimer(f).atTime(t) }

// EveryFunc is [Loop.EveryFunc] within the scope.
func (s *Scope) EveryFunc(period time.Duration, f func(), opts ...RepeatOption) *Timer {
	return s.NewTimer(f).startRepeat(period, opts)
}

// NewTimer is [Loop.NewTimer] within the scope.
func (s *Scope) NewTimer(f func()) *Timer { return s.mustLoop().newOwnedTimer(s, f) }

// Watch is [Loop.Watch] within the scope.
func (s *Scope) Watch(fd int, ev Events, f func(Events)) (*Watcher, error) {
	return s.mustLoop().watch(s, fd, ev, f)
}

// WatchConn is [Loop.WatchConn] within the scope.
func (s *Scope) WatchConn(c syscall.Conn, ev Events, f func(Events)) (*Watcher, error) {
	return s.mustLoop().watchConn(s, c, ev, f)
}

// OnClose has f called on the loop, as a post, once the scope or the loop has
// closed. No other callback of the scope can start by then, so f is the place to
// close its descriptors and stop its [Lease]. Calling stop cancels f, and reports
// whether it was in time.
func (s *Scope) OnClose(f func()) (stop func() bool) {
	stop = s.mustLoop().hooks.add(f, &s.loop.hooks.onClose, &s.hooks)
	if s.closed.Load() {
		s.postHooks()
	}
	return stop
}

// Close stops the scope's timers and watchers for good, in time proportional to
// their number. Later timers are born stopped, and Watch returns [ErrClosed]. It
// is safe twice, and returns any errors from [Watcher.Close].
//
// In a callback it is final. From another goroutine one more call may still start.
func (s *Scope) Close() error {
	l := s.mustLoop()
	s.closed.Store(true)

	l.timers.mu.Lock()
	for n := 1; s.timers != nil; n++ {
		if !l.timers.disarm(s.timers) {
			s.timers = nil // the loop has closed
		}
		if n%budget.Units == 0 {
			letOthersLock(&l.timers.mu)
		}
	}
	l.timers.mu.Unlock()

	var errs []error
	l.watches.mu.Lock()
	for w := range s.watchers.All() {
		if err := w.close(); err != nil {
			errs = append(errs, err)
		}
		letOthersLock(&l.watches.mu)
	}
	l.watches.mu.Unlock()

	s.postHooks()
	return errors.Join(errs...)
}

func (s *Scope) postHooks() {
	s.loop.hooks.mu.Lock()
	waiting := s.hooks.Len() > 0
	s.loop.hooks.mu.Unlock()
	if waiting {
		_ = s.loop.postAlways(func() { s.loop.runHooks(&s.hooks, false) }) // a closing loop runs them anyway
	}
}

func (s *Scope) link(e *entry) {
	if e.Value.owner.next = s.timers; s.timers != nil {
		s.timers.Value.owner.prev = e
	}
	s.timers = e
}

func (s *Scope) unlink(e *entry) {
	o := e.Value.owner
	if o.next != nil {
		o.next.Value.owner.prev = o.prev
	}
	if o.prev != nil {
		o.prev.Value.owner.next = o.next
	} else {
		s.timers = o.next
	}
	o.prev, o.next = nil, nil
}
