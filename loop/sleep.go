package loop

import (
	"math"

	"github.com/verge/verge"
	"github.com/verge/verge/loop/internal/poller"
)

const (
	never = poller.Forever
	soon  = verge.Time(math.MinInt64) // a deadline that has always passed
	awake = int64(soon)               // in sleepUntil; no deadline is earlier
)

// prepareToSleep returns when the wait should end. If that is after now, others
// know to wake the loop: it says that it sleeps before it takes a last look for
// work, and they add their work before they look whether it sleeps.
func (l *Loop) prepareToSleep(now verge.Time) verge.Time {
	deadline := min(l.nextAttached(), l.trimAt)
	if len(l.unfinished) > 0 || l.posts.waiting() > 0 {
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
