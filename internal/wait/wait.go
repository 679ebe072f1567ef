// Package wait is how a loop's goroutine waits for a deadline, a wake-up or a
// descriptor, and how it shares its processor with the rest of the program.
//
// Go's scheduler decides the design. A goroutine that is woken by a runtime timer
// or a channel runs next on its processor. One that comes back from a system call
// to find its processor gone, or is woken by the network poller, or yields, or is
// preempted, may go to the global run queue. A busy program can leave that unread
// for over half a second. So a Waiter has three ways to wait, and none of them
// leads to that queue:
//
//   - It parks on a channel that an alarm signals, which frees the processor. This is
//     the usual way. Another goroutine watches the descriptors meanwhile (relay.go).
//   - It blocks in the kernel and keeps the processor. That saves two thread
//     switches, and is for short waits while some other processor is idle.
//   - It spins through the last microseconds, having woken early on purpose, and
//     through the first while descriptors are ready in quick succession.
//
// A loop that has no reason to wait still gives up its processor now and then, before
// the runtime would preempt it (yield.go).
package wait

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/sched"
)

const (
	// maxBlock is the longest that a Waiter keeps its processor while it sleeps.
	maxBlock = time.Millisecond

	// maxPoll is the longest that a Waiter spins in the hope of an event.
	maxPoll = 50 * time.Microsecond

	// minSleep is the shortest sleep that costs less than spinning.
	minSleep = 5 * time.Microsecond

	// maxBusyLead bounds the lead while other goroutines wait for a processor. A
	// longer spin, as on Windows, would often end in preemption.
	maxBusyLead = alarm.Lead(100 * time.Microsecond)
)

// A Config has the settings of a Waiter.
type Config struct {
	Spin  time.Duration // the least time to spin before a deadline
	Slack time.Duration // how long after its deadline a wait may end

	// Watched counts the poller's descriptors. Whoever raises it from zero calls Wake.
	Watched *atomic.Int32
}

// A Waiter waits on behalf of one goroutine. Only Wake and WakeBy are safe from others.
type Waiter struct {
	Config
	poller   poller.Poller
	realTime bool

	woken    atomic.Bool
	wakeBy   atomic.Int64  // the earliest time given to WakeBy during this wait
	signal   chan struct{} // ends a park
	blocking atomic.Bool

	markerQueued atomic.Bool // yield's marker goroutine is in a run queue

	mu          sync.Mutex
	blocker     poller.Blocker // the poller, or nil if it cannot block or is closed
	alarm       *alarm.Alarm
	parkLead    alarm.Lead // only the waiting goroutine writes it
	parkedUntil verge.Time // or notParked
	alarmMoves  int        // how often WakeBy has set the alarm during this park

	blockLead    alarm.Lead
	density      alarm.Density
	relay        relay
	gauge        sched.Gauge
	eventGap     time.Duration // how soon an event or Wake ended the last wait, or else maxBlock
	runningSince verge.Time    // when the scheduler last gave this goroutine a time slice
	yieldAt      verge.Time    // when to look whether others need its processor
}

const notParked = -poller.Forever

// New returns a Waiter that owns p, even if it fails.
func New(p poller.Poller, c Config) (*Waiter, error) {
	w := &Waiter{Config: c, poller: p, realTime: !alarm.FakeClock(), signal: make(chan struct{}, 1), parkedUntil: notParked, eventGap: maxBlock}
	w.wakeBy.Store(int64(poller.Forever))
	w.alarm = alarm.New(w.unpark)
	w.relay = relay{poller: p, unpark: w.unpark}
	if !w.realTime {
		w.Spin = 0
		return w, nil
	}
	if w.blocker, _ = p.(poller.Blocker); w.blocker != nil {
		if err := w.alarm.Open(); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

// Wait returns once Wake is called, a descriptor is ready, or the deadline has come. It
// may overrun the deadline by Slack, or without Spin by what an [alarm.Density] allows.
//
// It reads the clock and then polls, so whatever was ready at the time now that it
// returns is among the events, however long the goroutine was held up.
func (w *Waiter) Wait(deadline verge.Time) (now verge.Time, events []poller.Event, err error) {
	began, slack := verge.Now(), w.Slack
	if w.realTime && w.Spin == 0 {
		slack = max(slack, w.density.Slack(deadline.Sub(began)))
	}
	pollUntil := began.Add(w.pollTime(began, deadline))
	for now = began; ; now = verge.Now() {
		deadline = min(deadline, verge.Time(w.wakeBy.Load()))
		p := plan{way: spin}
		if now >= pollUntil {
			p = w.plan(began, now, deadline.Add(slack))
		}
		switch p.way {
		case spin:
			now = w.yield(now, deadline)
		case block:
			now, err = w.block(now, p.until, deadline)
		case park:
			now, err = w.parkAndWatch(p.until, deadline, p.busy)
		}
		woken := w.woken.Load()
		if woken {
			now = verge.Now() // so that a timer that was due before the Wake is due by now
		}
		if n := int(w.Watched.Load()); err == nil && (n > 0 || p.way == block) {
			events, err = w.poller.Poll(n)
		}
		interrupted := len(events) > 0 || woken && w.woken.Swap(false)
		if interrupted || err != nil || now >= deadline {
			if began < deadline {
				if w.eventGap = maxBlock; interrupted {
					w.eventGap = now.Sub(began)
				}
			}
			if w.mustWakeBefore(poller.Forever) {
				w.wakeBy.Store(int64(poller.Forever))
			}
			return now, events, err
		}
	}
}

// pollTime returns how long to spin at the start of a wait, in case a descriptor is about to
// be ready. It is zero unless the last wait was cut short as quickly, and a processor is idle.
// In a rapid exchange it halves the round trip, and costs less CPU time than waking a thread.
func (w *Waiter) pollTime(now, deadline verge.Time) time.Duration {
	if w.eventGap >= maxPoll || deadline <= now || w.Watched.Load() == 0 || w.Slack > 0 || !w.realTime {
		return 0
	}
	if l := w.gauge.Read(); l.Waiting() || l.Full() {
		return 0
	}
	return maxPoll
}

// Close releases the poller and the alarm. No Wait may be in progress.
func (w *Waiter) Close() error {
	w.mu.Lock()
	w.blocker = nil
	w.mu.Unlock()
	return errors.Join(w.alarm.Close(), w.poller.Close(), w.relay.join())
}

// A plan is one step of a wait.
type plan struct {
	way   way
	until verge.Time
	busy  bool // other goroutines are waiting for a processor
}

type way int

const (
	spin way = iota
	block
	park
)

// plan chooses the next step of a wait that began at the given time.
func (w *Waiter) plan(began, now, deadline verge.Time) plan {
	switch {
	case deadline <= now || w.woken.Load():
		return plan{way: spin}
	case !w.realTime:
		return plan{way: park, until: deadline}
	case deadline.Sub(now)-minSleep <= max(w.Spin, time.Duration(w.blockLead)):
		return plan{way: spin}
	}

	// Block if the wait is brief, or is likely to be cut short soon, and the time slice has room.
	until := w.wakeTime(deadline, w.blockLead)
	brief := until.Sub(now) <= maxBlock
	if !brief && w.eventGap < maxBlock {
		until = began.Add(maxBlock)
		brief = now < until
	}
	brief = brief && w.blocker != nil && now.Sub(w.runningSince) < timeSlice

	var l sched.Load
	if brief || w.Watched.Load() > 0 || w.parkLead > maxBusyLead {
		l = w.gauge.Read()
	}
	if brief && admitBlocker(l) {
		return plan{way: block, until: until}
	}
	lead := w.parkLead
	if l.Waiting() {
		lead = min(lead, maxBusyLead)
	}
	if until = w.wakeTime(deadline, lead); until.Sub(now) <= minSleep {
		return plan{way: spin}
	}
	return plan{way: park, until: until, busy: l.Waiting()}
}

// wakeTime returns when to wake up for a deadline.
func (w *Waiter) wakeTime(deadline verge.Time, lead alarm.Lead) verge.Time {
	if deadline == poller.Forever {
		return deadline
	}
	return deadline.Add(-max(w.Spin, time.Duration(lead)))
}
