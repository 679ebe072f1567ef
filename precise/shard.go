package precise

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/highwater"
	"github.com/verge/verge/internal/timerq"
)

const (
	never  = timerq.Never
	origin = verge.Time(0) // of each shard's queue, as no real reading of the clock is earlier
)

// A shard has some of the program's timers, and an alarm for the earliest. Its
// methods need its lock, unless they say otherwise. The first call of onRealClock
// initializes it.
type shard struct {
	funcs timerq.Queue[func()] // the timers of AfterFunc
	mu    sync.Mutex
	spare *funcEntry // a stopped entry, for the next call of AfterFunc to borrow

	lastReading verge.Time // the latest real time given to onRealClock
	streak      int        // how many of those in a row came just after the one before

	// The wake-ups, for timers that are the runtime's own, are in the slots or else in the wheel.
	slots       wakeUpSlots
	wakeUps     *verge.Wheel[wakeUp]
	wakeUpsFrom verge.Time // no wake-up rings the alarm before this; see maxCharge
	wakeUpsSize highwater.Mark

	alarm     *alarm.Alarm
	lead      alarm.Lead
	density   alarm.Density
	collected []timerq.Due[func()] // scratch space
	due       verge.Time           // the deadline that the alarm is set for, or never
	sharedDue atomic.Int64         // due, for readers without the lock; 0 while takeDue works it out
	ringsAt   verge.Time           // due, less any lead
	slept     bool                 // ringsAt was still ahead when the alarm was set, so the ring measures the lead
	backedUp  verge.Time           // the deadline that the alarm's backup is set for, or never
	shrinkAt  verge.Time           // when to give memory back, or never

	_ [64]byte // keeps the next shard off this one's cache lines
}

// onRealClock reports whether now, which the caller has just read, is by the real clock
// and not by a testing/synctest bubble's. If so, it leaves the shard initialized.
//
// alarm.FakeClock costs as much as all the rest of arming a timer. So after a long run of
// real readings, each just after the last, another such reading is taken to be real.
func (s *shard) onRealClock(now verge.Time) bool {
	const closeGap, longRun = 2 * time.Microsecond, 64
	if gap := now - s.lastReading; gap <= 0 || gap > verge.Time(closeGap) {
		s.streak = 0
	}
	if s.streak < longRun {
		if alarm.FakeClock() {
			return false
		}
		if s.streak++; s.alarm == nil {
			s.init(now)
		}
	}
	s.lastReading = now
	return true
}

func (s *shard) init(now verge.Time) {
	s.funcs.Init(origin, true)
	s.wakeUps, s.alarm = verge.New[wakeUp](now), alarm.New(s.ring)
	s.due, s.backedUp, s.shrinkAt = never, never, never
}

// disarm stops e and reports whether it was armed. It plans a shrink if that leaves memory
// to give back.
func (s *shard) disarm(e *funcEntry) (wasArmed bool) {
	wasArmed = s.funcs.Disarm(e)
	if s.shrinkAt == never && s.funcs.Oversized() && !alarm.FakeClock() {
		now := verge.Now()
		s.shrinkAt = now.Add(highwater.Delay)
		s.wakeFor(now, s.shrinkAt)
	}
	return wasArmed
}

// shrink plans to give memory back after a burst, and does so when it is time.
func (s *shard) shrink(now verge.Time) {
	wakeUpsOversized := s.wakeUpsSize.Fallen(s.wakeUps.Len())
	switch {
	case !wakeUpsOversized && !s.funcs.Oversized():
		s.shrinkAt = never
	case s.shrinkAt == never:
		s.shrinkAt = now.Add(highwater.Delay)
	case s.shrinkAt <= now:
		s.shrinkAt = never
		if s.funcs.Shrink(); wakeUpsOversized {
			s.wakeUps.Shrink()
			s.wakeUpsSize.Reset(s.wakeUps.Len())
		}
	}
}
