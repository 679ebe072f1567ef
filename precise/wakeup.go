package precise

import (
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/budget"
	"github.com/verge/verge/internal/timerq"
)

// A wakeUp makes one of the runtime's timers punctual. That timer is late only
// because an idle runtime sleeps past it. So the shard's alarm rings when it is due,
// and the scheduler finds it as the alarm's goroutine ends.
//
// A wake-up has no other effect. Without it the timer is as late as package time's, and one
// that is left over costs only a ring.
type wakeUp struct {
	wait   time.Duration  // the timer's delay, or the ticker's period
	ticker *tickerWakeUps // nil for a timer
}

// margin is how long after its deadline a wake-up comes. The runtime takes its own
// reading of the clock for a timer, which may be a little later.
const margin = time.Microsecond

func needsWakeUp(d time.Duration) bool { return 0 < d && d <= time.Second }

// A wakeUpRef names a timer's wake-up in its shard, by its time in the slots or its ID in
// the wheel. The zero wakeUpRef names none.
type wakeUpRef struct {
	at verge.Time
	id verge.ID
}

// A sharedWakeUpRef is a wakeUpRef for a Timer, which any goroutine may reset. If two do so
// at once, a wake-up may be left over.
type sharedWakeUpRef struct{ at, id atomic.Uint64 }

func (r *sharedWakeUpRef) load() wakeUpRef {
	return wakeUpRef{verge.Time(r.at.Load()), verge.ID(r.id.Load())}
}

func (r *sharedWakeUpRef) store(ref wakeUpRef) {
	old := r.load()
	if old.at != ref.at {
		r.at.Store(uint64(ref.at))
	}
	if old.id != ref.id {
		r.id.Store(uint64(ref.id))
	}
}

// addWakeUp adds a wake-up for d after now, unless d needs none, the caller is in a
// bubble or the process is busy until then. It takes the lock itself, if it must.
func (s *shard) addWakeUp(now verge.Time, d time.Duration) (ref wakeUpRef) {
	at := now.Add(d + margin)
	if !needsWakeUp(d) || now < origin || busyThrough(now, at) {
		return ref
	}
	if s.slots.add(at) {
		// A slot will do only if the alarm is yet to ring, and no later than the wake-up. That
		// ring finds it: takeDue clears sharedDue and then reads the slots, and this does the
		// reverse, so at least one of the two sees the other.
		if due := verge.Time(s.sharedDue.Load()); now < due && due <= at {
			return wakeUpRef{at: at}
		}
		s.slots.cancel(at)
	}
	s.lockToAdd()
	ref.id = s.setWakeUp(0, now, wakeUp{wait: d})
	s.mu.Unlock()
	return ref
}

// setWakeUp replaces a wake-up, if old is not 0, with one for w.wait after now. It
// returns 0 if that needs none. It needs the lock.
func (s *shard) setWakeUp(old verge.ID, now verge.Time, w wakeUp) (id verge.ID) {
	if !needsWakeUp(w.wait) || !s.onRealClock(now) {
		if old != 0 {
			s.wakeUps.Cancel(old)
		}
		return 0
	}
	at := now.Add(w.wait + margin)
	if old == 0 {
		id = s.wakeUps.Schedule(at, w)
	} else {
		id = s.wakeUps.Set(old, at, w)
	}
	s.wakeFor(now, max(at, s.wakeUpsFrom))
	return id
}

// cancelWakeUp takes the lock itself, if it must.
func (s *shard) cancelWakeUp(ref wakeUpRef) {
	switch {
	case ref.at != 0:
		s.slots.cancel(ref.at)
	case ref.id != 0:
		s.mu.Lock()
		s.wakeUpsSize.Note(s.wakeUps.Len())
		s.wakeUps.Cancel(ref.id)
		s.mu.Unlock()
	}
}

// Nobody cancels the wake-up of an abandoned timer, so a hot loop around After can
// leave one for every microsecond. A token bucket, counted in time, limits how often
// wake-ups ring the alarm. A ring that expires any from the wheel is charged an eighth of
// the shortest of their waits, up to maxCharge. The bucket holds burstCharge, and is
// empty until wakeUpsFrom.
const (
	maxCharge   = 250 * time.Microsecond
	burstCharge = 16 * maxCharge
)

// nextWakeUp returns when the wake-ups need the alarm to ring.
func (s *shard) nextWakeUp() verge.Time {
	return max(min(s.slots.earliest(), timerq.NextPass(s.wakeUps)), s.wakeUpsFrom)
}

// expireWakeUps removes one budget of the wake-ups that are due by a time, which in a busy
// process is after now, and charges the token bucket.
func (s *shard) expireWakeUps(now, by verge.Time) {
	s.slots.expire(by)
	s.wakeUpsSize.Note(s.wakeUps.Len())
	b, charge := budget.Start(true), time.Duration(0)
	if timerq.NextPass(s.wakeUps) <= by {
		charge = maxCharge
	}
	timerq.Drain(s.wakeUps, by, &b, func(_ verge.Time, _ verge.ID, w wakeUp) bool {
		if charge = min(charge, w.wait/8); w.ticker != nil {
			w.ticker.tick(by, w.wait)
		}
		return true
	})
	if charge > 0 && b.Lasts() { // if the budget ran out, more are due, and must not be held back
		s.wakeUpsFrom = min(max(s.wakeUpsFrom, now.Add(-burstCharge)), now).Add(charge)
	}
}
