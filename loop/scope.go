package loop

import (
	"container/list"
	"errors"
	"sync/atomic"
	"syscall"
	"time"
)

// A Scope holds timers and watchers that end together, such as a connection's. It
// keeps only those that are armed or open, so it does not grow with age. Its
// methods are safe from any goroutine.
type Scope struct {
	loop   *Loop
	closed atomic.Bool

	timers   *Timer                // the armed ones, linked through their owners; guarded by timers.mu
	watchers map[*Watcher]struct{} // guarded by watches.mu
	hooks    list.List             // guarded by hooks.mu
}

// NewScope returns an empty scope.
func (l *Loop) NewScope() *Scope { return &Scope{loop: l} }

// AfterFunc is [Loop.AfterFunc] within the scope.
func (s *Scope) AfterFunc(d time.Duration, f func()) *Timer { return s.NewTimer(f).start(after(d)) }

// AtFunc is [Loop.AtFunc] within the scope.
func (s *Scope) AtFunc(t time.Time, f func()) *Timer { return s.NewTimer(f).start(notBefore(t)) }

// EveryFunc is [Loop.EveryFunc] within the scope.
func (s *Scope) EveryFunc(period time.Duration, f func(), opts ...RepeatOption) *Timer {
	return s.NewTimer(f).startRepeat(period, opts)
}

// NewTimer is [Loop.NewTimer] within the scope.
func (s *Scope) NewTimer(f func()) *Timer { return s.loop.newOwnedTimer(s, f) }

// Watch is [Loop.Watch] within the scope.
func (s *Scope) Watch(fd int, ev Events, f func(Events)) (*Watcher, error) {
	return s.loop.watch(s, fd, ev, f)
}

// WatchConn is [Loop.WatchConn] within the scope.
func (s *Scope) WatchConn(c syscall.Conn, ev Events, f func(Events)) (*Watcher, error) {
	return s.loop.watchConn(s, c, ev, f)
}

// OnClose has f called on the loop, as a post, once the scope or the loop has
// closed. No other callback of the scope can start by then, so f is the place to
// close its descriptors and stop its [Lease]. Calling stop cancels f, and reports
// whether it was in time.
func (s *Scope) OnClose(f func()) (stop func() bool) {
	stop = s.loop.hooks.add(f, &s.loop.hooks.onClose, &s.hooks)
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
	l := s.loop
	s.closed.Store(true)

	l.timers.mu.Lock()
	for s.timers != nil {
		l.timers.disarm(s.timers)
	}
	l.timers.mu.Unlock()

	var errs []error
	l.watches.mu.Lock()
	for w := range s.watchers {
		if err := w.close(); err != nil {
			errs = append(errs, err)
		}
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

func (s *Scope) addWatcher(w *Watcher) {
	if s.watchers == nil {
		s.watchers = map[*Watcher]struct{}{}
	}
	s.watchers[w] = struct{}{}
}

func (s *Scope) link(t *Timer) {
	if t.owner.next = s.timers; s.timers != nil {
		s.timers.owner.prev = t
	}
	s.timers = t
}

func (s *Scope) unlink(t *Timer) {
	o := t.owner
	if o.next != nil {
		o.next.owner.prev = o.prev
	}
	if o.prev != nil {
		o.prev.owner.next = o.next
	} else {
		s.timers = o.next
	}
	o.prev, o.next = nil, nil
}
