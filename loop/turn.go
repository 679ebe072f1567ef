package loop

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop/internal/poller"
)

// turn is one round of the loop.
func (l *Loop) turn() error {
	events, poll, err := l.wait()
	if err != nil {
		return err
	}
	now := l.beginTurn(poll)
	l.serve(events)
	l.resume()
	l.fireTimers(now)
	l.fireAttached(now)
	l.runPosts()
	l.trim(now)
	return nil
}

// resume gives another share to the work that the last turn left unfinished.
func (l *Loop) resume() {
	unfinished := l.unfinished
	l.unfinished = nil
	for _, f := range unfinished {
		l.call(f)
	}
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
