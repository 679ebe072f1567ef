package loop

import (
	"github.com/verge/verge"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/timerq"
)

const (
	never = timerq.Never
	asap  = timerq.Now
	awake = int64(asap) // in sleepUntil: no deadline is earlier, so none wakes the loop
)

// wait ends the last turn, sleeps until there is something to do, and begins the
// next turn.
func (l *Loop) wait() ([]poller.Event, error) {
	now := verge.Now()
	l.countTurn(now)
	earliest, latest := l.prepareToSleep(now)
	l.publishStats()

	start, events, err := l.waiter.Wait(earliest, latest)
	if l.sleepUntil.Load() != awake {
		l.sleepUntil.Store(awake)
	}
	l.turnStart.Store(int64(start))
	if latest > now {
		l.stats.own.Wakeups++
	}
	return events, err
}

// prepareToSleep returns the times between which the wait should end. They differ
// by the slack.
//
// No wake-up is lost: the loop says that it sleeps and then takes a last look for
// work, while others add their work and then look whether it sleeps.
func (l *Loop) prepareToSleep(now verge.Time) (earliest, latest verge.Time) {
	earliest = min(l.nextAttached(), l.shrinkAt)
	if len(l.unfinished) > 0 || l.posts.len() > 0 {
		return asap, asap
	}

	l.timers.mu.Lock()
	earliest = min(earliest, l.timers.next(now))
	if latest = earliest; earliest > l.TurnStart() { // else the last turn's budget left it behind
		latest = earliest.Add(l.slack)
	}
	if latest > now {
		l.sleepUntil.Store(int64(earliest))
	}
	l.timers.mu.Unlock()

	if latest > now && (l.posts.len() > 0 || l.closing.Load() || l.shrinkWanted.Load() && l.shrinkAt == never) {
		return asap, asap
	}
	return earliest, latest
}

// wake makes the loop take a turn.
func (l *Loop) wake() { l.wakeBy(asap) }

// wakeBy makes the loop take a turn by the given time.
func (l *Loop) wakeBy(at verge.Time) {
	if until := l.sleepUntil.Load(); int64(at) < until {
		l.interrupt(until)
	}
}

// interrupt ends a sleep. Of all who ask during one sleep, only the first does anything.
func (l *Loop) interrupt(until int64) {
	if l.sleepUntil.CompareAndSwap(until, awake) {
		l.stats.wakeCalls.Add(1)
		l.waiter.Wake()
	}
}
