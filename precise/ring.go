package precise

import (
	"sync"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/timerq"
)

const (
	// minGap is the least time between two rings, so that a dense run of deadlines
	// does not cost a system call each.
	minGap = 10 * time.Microsecond

	// minLead keeps a ring ahead of the runtime timer that its wake-up is for. Of two timers
	// that fire together, the later one's goroutine runs first.
	minLead = 5 * time.Microsecond

	// overdue is how late a ring must be for its goroutine to count as stuck in a run queue.
	overdue = time.Millisecond
)

// wakeFor makes the alarm ring in time for a deadline that has just been set. If a ring is
// overdue, it starts another.
func (s *shard) wakeFor(now, deadline verge.Time) {
	if deadline < s.due || now-verge.Time(overdue) > s.due {
		s.bringAlarmForward(now, deadline)
	}
}

// wakeForFunc is wakeFor for a func, which also gets the alarm's backup. Wake-ups get none:
// it would fire just after the timers that they are for, and push the goroutines of those
// to the back of the run queue.
func (s *shard) wakeForFunc(now, deadline verge.Time) {
	if deadline < s.backedUp && !alarm.FakeClock() {
		s.backUp(timerq.WakeTime(now, deadline))
	}
	s.wakeFor(now, deadline)
}

func (s *shard) backUp(deadline verge.Time) {
	if deadline != never || s.backedUp != never {
		s.alarm.BackUp(deadline)
	}
	s.backedUp = deadline
}

func (s *shard) bringAlarmForward(now, deadline verge.Time) {
	// In a bubble, the alarm's timers would be set by the wrong clock.
	if !alarm.FakeClock() {
		s.setAlarm(now, max(min(timerq.WakeTime(now, deadline), s.due), now), s.leadTime())
	}
}

// setAlarm sets the alarm for a deadline, to ring lead before it unless the process is busy.
func (s *shard) setAlarm(now, due verge.Time, lead time.Duration) {
	s.due = due
	if s.sharedDue.Store(int64(due)); due == never {
		s.alarm.Stop()
		return
	}
	if due <= busyUntil() {
		s.slept = false
		s.alarm.SetBusy(due)
		return
	}
	_ = s.alarm.Open() // if refused, the alarm is as late as package time until it is next set
	s.ringsAt = due.Add(-lead)
	s.slept = s.ringsAt > now
	s.alarm.Set(s.ringsAt)
}

func (s *shard) leadTime() time.Duration { return max(time.Duration(s.lead), minLead) }

// next returns when the shard needs its alarm to ring.
func (s *shard) next(now verge.Time) verge.Time {
	return min(s.funcs.Next(now), s.nextWakeUp(), s.shrinkAt)
}

var funcBuffers = sync.Pool{New: func() any { return new([]func()) }}

// ring is the alarm's func. It takes the lock itself. It starts one budget of the
// funcs that are due, and sets the alarm again.
func (s *shard) ring() {
	buffer := funcBuffers.Get().(*[]func())
	funcs, behind := s.takeDue(s.spin(), (*buffer)[:0])

	var last func()
	for i, f := range funcs {
		if i == len(funcs)-1 && !behind {
			last = f
		} else {
			go f()
		}
	}
	clear(funcs)
	*buffer = funcs
	funcBuffers.Put(buffer)
	if len(funcs) > 0 && !behind {
		last() // this goroutine has nothing else to do, so it serves as that func's own
	}
}

// spin waits out what is left of the lead, and returns the time. It takes the lock
// itself. If it is preempted, the alarm's backup rings for any func that is due.
func (s *shard) spin() verge.Time {
	s.mu.Lock()
	now := verge.Now()
	if s.slept && now >= s.ringsAt {
		s.lead.Observe(now.Sub(s.ringsAt))
		s.slept = false
	}
	next := s.next(now)
	s.mu.Unlock()
	if sampleScheduler(now); next > busyUntil() && next.Sub(now) <= alarm.MaxLead {
		for now < next {
			now = verge.Now()
		}
	}
	return now
}

// takeDue appends the funcs that are due to funcs, expires wake-ups and sets the alarm. It
// reports whether more work is due already. It takes the lock itself.
func (s *shard) takeDue(now verge.Time, funcs []func()) (_ []func(), behind bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.collected = s.funcs.Collect(now, s.collected[:0])
	for _, d := range s.collected {
		d.Entry.Claim() // cannot fail, as the lock has been held since Collect
		funcs = append(funcs, d.Entry.Value)
	}
	clear(s.collected)
	s.expireWakeUps(now, max(now, busyUntil()))
	s.shrink(now)

	s.sharedDue.Store(0) // see addWakeUp
	s.backUp(s.funcs.Next(now))
	next, lead := s.next(now), s.leadTime()
	switch slack := s.density.Slack(next.Sub(now)); {
	case next <= now:
		s.setAlarm(now, now, 0)
		return funcs, true
	case slack > 0 || next.Sub(now) < 2*lead+minGap:
		// No lead, or the shard would spin all the way from one deadline to the next.
		s.setAlarm(now, max(next.Add(slack), now.Add(minGap)), 0)
	default:
		s.setAlarm(now, next, lead)
	}
	return funcs, false
}
