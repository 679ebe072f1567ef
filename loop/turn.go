package loop

import (
	"math"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop/internal/poller"
)

const (
	never = poller.Forever
	soon  = verge.Time(math.MinInt64) // a deadline that has always passed
	awake = int64(soon)               // in sleepUntil; no deadline is earlier
)

// turn is one round of the loop.
func (l *Loop) turn() error {
	events, err := l.wait()
	if err != nil {
		return err
	}
	now := verge.Now()
	if l.frozen++; l.turnStart.Swap(int64(now)) != int64(now) {
		l.frozen = 0
	}

	l.serve(events)
	l.fireTimers(now)
	l.fireAttached(now)
	l.runPosts()
	l.trim(now)
	return nil
}

// wait closes the books on the last turn, then polls, or sleeps until there is
// something to do.
func (l *Loop) wait() ([]poller.Event, error) {
	now := verge.Now()
	l.endTurn(now)
	until := l.prepareToSleep(now)
	l.publish()
	if l.courtesy.yield(now, until > now) {
		now = verge.Now()
	}

	watched := int(l.watches.count.Load())
	if until <= now && watched == 0 {
		l.markAwake()
		return nil, nil
	}
	events, err := l.poller.Wait(now, until, watched)
	l.markAwake()
	if until > now {
		l.stats.own.Wakeups++
	}
	return events, err
}

// prepareToSleep returns when the wait should end. If that is after now, others
// know to wake the loop: it says that it sleeps before it takes a last look for
// work, and they add their work before they look whether it sleeps.
func (l *Loop) prepareToSleep(now verge.Time) verge.Time {
	deadline := min(l.nextAttached(), l.trimAt)
	if l.posts.waiting() > 0 {
		return soon
	}

	// A clock that stands still, as under synctest, cannot be waited out by spinning.
	spin := l.spin
	if l.frozen > 100 {
		spin = 0
	}

	l.timers.mu.Lock()
	deadline = min(deadline, l.timers.next(now))
	until := deadline
	if deadline != never {
		until = deadline.Add(-spin)
	}
	if until > now {
		l.sleepUntil.Store(int64(deadline))
	}
	l.timers.mu.Unlock()

	if until > now && (l.posts.waiting() > 0 || l.closing.Load() || l.trimWanted.Load() && l.trimAt == never) {
		return soon
	}
	return until
}

func (l *Loop) markAwake() {
	if l.sleepUntil.Load() != awake {
		l.sleepUntil.Store(awake)
	}
}

// wake makes the loop take a turn.
func (l *Loop) wake() { l.wakeBy(soon) }

// wakeBy makes the loop take a turn by the given time. Of all who ask during one
// sleep, at most one makes a system call.
func (l *Loop) wakeBy(at verge.Time) {
	if until := l.sleepUntil.Load(); int64(at) < until {
		l.interrupt(until)
	}
}

func (l *Loop) interrupt(until int64) {
	if !l.sleepUntil.CompareAndSwap(until, awake) {
		return
	}
	l.pollerMu.Lock()
	defer l.pollerMu.Unlock()
	if l.poller != nil {
		l.stats.wakeCalls.Add(1)
		l.poller.Wake()
	}
}

func (l *Loop) closePoller() error {
	l.pollerMu.Lock()
	defer l.pollerMu.Unlock()
	p := l.poller
	l.poller = nil
	return p.Close()
}

// A share limits one part of a turn, by count and by time.
type share struct {
	spent int
	ends  verge.Time
}

const (
	shareCount = 256
	shareTime  = 200 * time.Microsecond
	shareCheck = 16 // units of work for each reading of the clock
)

// spend counts one unit of work, and reports whether there may be another.
func (s *share) spend() bool {
	s.spent++
	return s.spent%shareCheck != 0 || s.lasts()
}

func (s *share) lasts() bool {
	now := verge.Now()
	if s.spent == shareCheck {
		s.ends = now.Add(shareTime)
	}
	return s.spent < shareCount && now < s.ends
}
