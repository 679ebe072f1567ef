package loop

import (
	"math"
	"math/bits"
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
	WakeCalls uint64        // times that somebody had to interrupt a sleep
	Busy      time.Duration // time in turns that ran a callback
	Lateness  Histogram     // from each deadline to the start of the turn that fired it
}

// Stats returns the loop's figures. What the loop counts itself is as of the end
// of its latest turn.
func (l *Loop) Stats() Stats {
	l.stats.mu.Lock()
	s := l.stats.published
	l.stats.mu.Unlock()

	l.timers.mu.Lock()
	s.Pending += l.timers.wheel.Len()
	l.timers.mu.Unlock()
	s.Watchers = int(l.watches.count.Load())
	s.QueuedPosts = l.posts.waiting()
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
	own    Stats
	worked bool // a callback has run in this turn

	mu        sync.Mutex
	published Stats
	wakeCalls atomic.Uint64
}

func (l *Loop) countFiring(late time.Duration) {
	l.stats.own.Fired++
	l.stats.own.Lateness.Add(late)
}

func (l *Loop) publish() {
	own := &l.stats.own
	own.Pending = len(l.timers.due) - l.timers.done
	for _, a := range l.attached {
		own.Pending += a.pending()
	}
	l.stats.mu.Lock()
	l.stats.published = *own
	l.stats.mu.Unlock()
}

// endTurn counts a turn that ends now.
func (l *Loop) endTurn(now verge.Time) {
	l.stats.own.Turns++
	if l.stats.worked {
		l.stats.own.Busy += now.Sub(l.TurnStart())
		l.stats.worked, l.courtesy.owed = false, true
	}
}

// A Histogram counts durations by powers of two. Bucket 0 has those under 1 µs,
// bucket i those from 2^(i-1) up to 2^i µs, and the last also all longer ones. It
// is a plain value, for one goroutine at a time.
type Histogram [32]uint64

// Add counts d.
func (h *Histogram) Add(d time.Duration) {
	h[min(bits.Len64(uint64(max(d, 0)/time.Microsecond)), len(h)-1)]++
}

// Count returns how many durations have been counted.
func (h Histogram) Count() (total uint64) {
	for _, n := range h {
		total += n
	}
	return total
}

// Quantile returns the upper bound of the bucket that holds the quantile q, from
// 0 to 1. It returns 0 if nothing has been counted.
func (h Histogram) Quantile(q float64) time.Duration {
	rank := max(math.Ceil(min(q, 1)*float64(h.Count())), 1)
	for i, n := range h {
		if rank -= float64(n); rank <= 0 {
			return time.Microsecond << i
		}
	}
	return 0
}
