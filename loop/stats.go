package loop

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
)

// Stats is a snapshot of a loop's work. It marshals to JSON, so it can be returned
// from an expvar.Func. The timer of a non-empty [Idle] counts as a timer.
type Stats struct {
	Pending     int // armed Timers, and timers on attached wheels
	Watchers    int
	QueuedPosts int

	Fired     uint64        // timers called
	Turns     uint64        // rounds of the loop
	Wakeups   uint64        // sleeps that have ended
	WakeCalls uint64        // times that somebody had to end or shorten a sleep
	Busy      time.Duration // time in turns that ran a callback
	Lateness  Histogram     // from each deadline to the start of its callback
}

// Stats returns the loop's figures. What the loop counts itself is as of the end
// of its latest turn.
func (l *Loop) Stats() Stats {
	l.mustBeMade()
	l.stats.mu.Lock()
	s := l.stats.published
	l.stats.mu.Unlock()

	s.Pending += l.timers.len()
	s.Watchers = int(l.watches.count.Load())
	s.QueuedPosts = l.posts.len()
	s.WakeCalls = l.stats.wakeCalls.Load()
	return s
}

func (s *Stats) add(t Stats) {
	s.Pending += t.Pending
	s.Watchers += t.Watchers
	s.QueuedPosts += t.QueuedPosts
	s.Fired += t.Fired
	s.Turns += t.Turns
	s.Wakeups += t.Wakeups
	s.WakeCalls += t.WakeCalls
	s.Busy += t.Busy
	for i, n := range t.Lateness {
		s.Lateness[i] += n
	}
}

// The loop counts in a Stats of its own, without atomics, and copies it once a turn.
type stats struct {
	own                Stats
	calls, callsBefore uint64 // callbacks run, in all and before this turn

	mu        sync.Mutex
	published Stats
	wakeCalls atomic.Uint64
}

func (l *Loop) countFiring(late time.Duration) {
	l.stats.own.Fired++
	l.stats.own.Lateness.Add(late)
}

func (l *Loop) publishStats() {
	own := &l.stats.own
	own.Pending = len(l.timers.due) - l.timers.fired + l.attachedLen()
	l.stats.mu.Lock()
	l.stats.published = *own
	l.stats.mu.Unlock()
}

// countTurn counts a turn that ends now.
func (l *Loop) countTurn(now verge.Time) {
	l.stats.own.Turns++
	if l.stats.calls != l.stats.callsBefore {
		l.stats.own.Busy += now.Sub(l.TurnStart())
		l.stats.callsBefore = l.stats.calls
	}
}
