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
//   - It spins through the last microseconds, having woken early on purpose.
//
// A loop that has no reason to wait still parks now and then, before the runtime
// would preempt it (yield.go).
package wait

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/poller"
)

const (
	// maxBlock is the longest that a Waiter keeps its processor while it sleeps.
	maxBlock = time.Millisecond

	// minSleep is the shortest sleep that costs less than spinning.
	minSleep = 5 * time.Microsecond
)

// A Waiter waits on behalf of one goroutine. Only Wake is safe from others.
type Waiter struct {
	poller   poller.Poller
	blocker  poller.Blocker // the same, or nil if it cannot block
	watched  *atomic.Int32  // how many descriptors the poller has
	spin     time.Duration
	realTime bool

	woken    atomic.Bool
	signal   chan struct{} // ends a park
	blocking atomic.Bool
	wakeMu   sync.Mutex // keeps Wake from a poller that is being closed

	alarm               *alarm.Alarm
	parkLead, blockLead alarm.Lead
	relay               relay
	gauge               gauge

	interrupted  bool       // the last sleep was ended within maxBlock, so the next may be
	runningSince verge.Time // when the scheduler last gave this goroutine a time slice
	yieldAt      verge.Time // when to look whether others need its processor
}

// New returns a Waiter that owns p, even if it fails. It spins for at least the
// given time before each deadline. Whoever raises watched from zero must call Wake.
func New(p poller.Poller, watched *atomic.Int32, spin time.Duration) (*Waiter, error) {
	w := &Waiter{poller: p, watched: watched, signal: make(chan struct{}, 1), realTime: !alarm.FakeClock()}
	w.alarm = alarm.New(w.unpark)
	w.relay = relay{poller: p, unpark: w.unpark}
	if !w.realTime {
		return w, nil
	}
	w.spin = spin
	if w.blocker, _ = p.(poller.Blocker); w.blocker != nil {
		if err := w.alarm.Open(); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

// Wait returns once Wake is called, a descriptor is ready, or a time from earliest
// to latest has come.
//
// It reads the clock and then polls, so whatever was ready by the time that it
// returns is among the events, however long the goroutine was held up.
func (w *Waiter) Wait(earliest, latest verge.Time) (now verge.Time, events []poller.Event, err error) {
	began := verge.Now()
	for now = began; ; now = verge.Now() {
		p := w.plan(began, now, latest)
		switch p.way {
		case spin:
			now = w.yield(now, latest)
		case block:
			now, err = w.block(now, p.until)
		case park:
			now, err = w.parkAndWatch(p.until, p.busy)
		}
		if n := int(w.watched.Load()); err == nil && (n > 0 || p.way == block) {
			events, err = w.poller.Poll(n)
		}
		interrupted := len(events) > 0 || w.woken.Load() && w.woken.Swap(false)
		if interrupted || err != nil || now >= earliest {
			if began < latest {
				w.interrupted = interrupted && now.Sub(began) < maxBlock
			}
			return now, events, err
		}
	}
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
	case deadline.Sub(now)-minSleep <= max(w.spin, time.Duration(w.blockLead)):
		return plan{way: spin}
	}

	until := w.ahead(deadline, w.blockLead)
	brief := until.Sub(now) <= maxBlock
	if !brief && w.interrupted {
		until = began.Add(maxBlock)
		brief = now < until
	}
	brief = brief && w.blocker != nil && now.Sub(w.runningSince) < timeSlice

	var l load
	if brief || w.watched.Load() > 0 {
		l = w.gauge.read()
	}
	if brief && l.admitBlocker() {
		return plan{way: block, until: until}
	}
	if until = w.ahead(deadline, w.parkLead); until.Sub(now) <= minSleep {
		return plan{way: spin}
	}
	return plan{way: park, until: until, busy: l.waiting}
}

// ahead returns when to wake up for a deadline.
func (w *Waiter) ahead(deadline verge.Time, lead alarm.Lead) verge.Time {
	if deadline == poller.Forever {
		return deadline
	}
	return deadline.Add(-max(w.spin, time.Duration(lead)))
}

// block sleeps in the kernel, and returns the time afterwards.
func (w *Waiter) block(now, until verge.Time) (_ verge.Time, err error) {
	w.blocking.Store(true)
	if !w.woken.Load() { // else Wake may have taken this for a park
		err = w.blocker.Block(now, until)
	}
	w.blocking.Store(false)
	blockers.Add(-1)
	if now = verge.Now(); now >= until {
		w.blockLead.Observe(now.Sub(until))
	}
	return now, err
}

// parkAndWatch is park, which a ready descriptor ends too.
func (w *Waiter) parkAndWatch(until verge.Time, busy bool) (verge.Time, error) {
	if w.watched.Load() > 0 {
		defer w.relay.pause()
		if err := w.relay.start(busy, until); err != nil {
			return verge.Now(), err
		}
	}
	now := w.park(until)
	if now >= until {
		w.parkLead.Observe(now.Sub(until))
	}
	return now, nil
}

// park frees the processor until unpark or the given time, and returns the time
// afterwards. It may return sooner.
func (w *Waiter) park(until verge.Time) verge.Time {
	if until != poller.Forever {
		w.alarm.Set(until)
		defer w.alarm.Stop()
	}
	<-w.signal
	return w.scheduled()
}

// unpark ends the current park, or else the next.
func (w *Waiter) unpark() {
	select {
	case w.signal <- struct{}{}:
	default:
	}
}

// Wake ends the current Wait, or else the next.
func (w *Waiter) Wake() {
	if w.woken.Swap(true) {
		return
	}
	if !w.blocking.Load() {
		w.unpark()
		return
	}
	w.wakeMu.Lock()
	defer w.wakeMu.Unlock()
	if w.blocker != nil {
		w.blocker.Wake()
	}
}

// Close releases the poller and the alarm. No Wait may be in progress.
func (w *Waiter) Close() error {
	w.wakeMu.Lock()
	w.blocker = nil
	w.wakeMu.Unlock()
	return errors.Join(w.alarm.Close(), w.poller.Close(), w.relay.join())
}
