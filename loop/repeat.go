package loop

import (
	"fmt"
	"math"
	"time"

	"github.com/verge/verge"
)

// EveryFunc calls f on the loop once each period, which must be positive, until
// the timer is stopped. The calls keep to a grid, so lateness does not add up.
// As with time.Ticker, a stall gives one late call and no burst.
func (l *Loop) EveryFunc(period time.Duration, f func(), opts ...RepeatOption) *Timer {
	return l.newOwnedTimer(nil, f).startRepeat(period, opts)
}

func (t *Timer) startRepeat(period time.Duration, opts []RepeatOption) *Timer {
	o := t.owner()
	o.repeats, o.first = true, checkPeriod(period)
	for _, opt := range opts {
		opt(&o.repeat)
	}
	now := o.loop.readClock()
	t.arm(now, now.Add(max(o.first, 0)), period)
	return t
}

func checkPeriod(period time.Duration) time.Duration {
	if period <= 0 {
		panic(fmt.Sprintf("loop: the period %v is not positive", period))
	}
	return period
}

// Missed returns how many periods a repeat skipped before its latest call.
func (t *Timer) Missed() int {
	ts := &t.owner().loop.timers
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return t.owner().missed
}

// A RepeatOption configures a repeat. Any goroutine may make and use one.
type RepeatOption func(*repeat)

// FirstAfter makes the first call come after d, and the grid start there.
func FirstAfter(d time.Duration) RepeatOption { return func(r *repeat) { r.first = d } }

// FixedDelay counts each period from the end of the call before. There is then no
// grid, and nothing is missed or caught up.
func FixedDelay() RepeatOption { return func(r *repeat) { r.fixedDelay = true } }

// CatchUp follows the late call after a stall with up to limit more, one a turn,
// for the periods that would be skipped. It panics if limit is negative.
func CatchUp(limit int) RepeatOption {
	if limit < 0 {
		panic("loop: CatchUp with a negative limit")
	}
	return func(r *repeat) { r.catchUp = limit }
}

type repeat struct {
	first      time.Duration
	catchUp    int
	fixedDelay bool

	// Guarded by timers.mu.
	period time.Duration
	due    verge.Time // the point of the grid that the timer is armed for
	missed int
}

// advance moves along the grid for a call at the given time, counts the periods that it
// skips, and returns the next deadline.
func (r *repeat) advance(now verge.Time) verge.Time {
	skipped := max(now.Sub(r.due)/r.period-time.Duration(r.catchUp), 0)
	r.missed = int(min(skipped, math.MaxInt))
	r.due = r.due.Add(skipped * r.period).Add(r.period)
	return r.due
}
