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
	events, poll, err := l.wait()
	if err != nil {
		return err
	}
	now := l.beginTurn(poll)
	l.serve(events)
	l.fireTimers(now)
	l.fireAttached(now)
	l.runPosts()
	l.trim(now)
	return nil
}

// A window is when a poll began, and when it should have ended.
type window struct{ from, to verge.Time }

// beginTurn reads the clock, and returns the time up to which timers are due.
//
// That is the reading, if the poll ended when it should. If not, the loop may have
// been held up since the poll, say for want of a processor. Data may have come
// meanwhile, so the latest timeouts wait for one more poll.
func (l *Loop) beginTurn(poll window) verge.Time {
	now := verge.Now()
	l.frozen++
	if l.turnStart.Swap(int64(now)) != int64(now) {
		l.frozen = 0
	}
	l.dueBy = now
	if late := now.Sub(poll.to); (late < 0 || late > shareTime) && l.watches.count.Load() > 0 {
		l.dueBy = poll.from
	}
	return l.dueBy
}

// wait closes the books on the last turn, then polls, or sleeps until there is
// something to do.
func (l *Loop) wait() (events []poller.Event, poll window, err error) {
	now := verge.Now()
	l.endTurn(now)
	until := l.prepareToSleep(now)
	l.publish()
	if l.courtesy.yield(now, until > now) {
		now = verge.Now()
	}

	if watched := int(l.watches.count.Load()); until > now || watched > 0 {
		events, err = l.poller.Wait(now, until, watched)
	}
	l.markAwake()
	if until > now {
		l.stats.own.Wakeups++
	}
	return events, window{now, max(now, until)}, err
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
	const frozenTurns = 100
	if l.frozen > frozenTurns {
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
