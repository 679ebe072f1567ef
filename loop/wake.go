package loop

import (
	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/timerq"
)

const (
	never = timerq.Never
	asap  = timerq.ASAP
	awake = int64(asap) // in sleepUntil: no deadline is earlier, so none wakes the loop
)

// wait ends the last turn, sleeps until there is something to do, and begins the
// next turn.
func (l *Loop) wait() ([]poller.Event, error) {
	now := verge.Now()
	l.countTurn(now)
	deadline := l.prepareToSleep(now)
	l.publishStats()

	start, events, err := l.waiter.Wait(deadline)
	if l.sleepUntil.Load() != awake {
		l.sleepUntil.Store(awake)
	}
	l.turnStart.Store(int64(start))
	if deadline != asap {
		l.stats.own.Wakeups++
	}
	return events, err
}

// prepareToSleep returns the deadline of the wait, which is asap if there is work to do.
//
// No wake-up is lost: the loop says that it sleeps and then takes a last look for
// work, while others add their work and then look whether it sleeps.
func (l *Loop) prepareToSleep(now verge.Time) verge.Time {
	deadline := min(l.nextAttached(), l.shrinkAt)
	if len(l.unfinished) > 0 || l.posts.len() > 0 {
		return asap
	}

	l.timers.mu.Lock()
	deadline = min(deadline, l.timers.next(now))
	// A deadline that was due by the last turn was left over by its budget, and gets no slack.
	sleeps := deadline > l.TurnStart() && deadline.Add(l.slack) > now
	if sleeps {
		l.sleepUntil.Store(int64(deadline))
	}
	l.timers.mu.Unlock()

	if !sleeps || l.posts.len() > 0 || l.closing.Load() || l.shrinkWanted.Load() && l.shrinkAt == never {
		return asap
	}
	return deadline
}

// wake makes the loop take a turn. Of all who call it during one sleep, only the
// first does anything.
func (l *Loop) wake() {
	if l.sleepUntil.Load() != awake && l.sleepUntil.Swap(awake) != awake {
		l.stats.wakeCalls.Add(1)
		l.waiter.Wake()
	}
}

// wakeFor makes the loop wake up in time for a timer that has just been armed.
func (l *Loop) wakeFor(now, deadline verge.Time) {
	for until := l.sleepUntil.Load(); int64(deadline) < until; until = l.sleepUntil.Load() {
		if at := timerq.WakeTime(now, deadline); l.sleepUntil.CompareAndSwap(until, int64(at)) {
			l.stats.wakeCalls.Add(1)
			l.waiter.WakeBy(at)
			return
		}
	}
}
