package precise

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/timerq"
)

// A tableShard keeps its entries in a wheel, and finds them through an index. One
// timer starts a goroutine when entries are due. The methods need the lock, unless
// they say otherwise.
type tableShard[K comparable, V any] struct {
	mu    sync.Mutex
	index index
	wheel *verge.Wheel[pair[K, V]] // nil until the first entry, and once closed
	due   verge.Time               // the timer's deadline, or never, or expiring

	timer     *Timer
	clock     verge.Time // the wheel's
	fakeClock bool       // the wheel and the timer are on a fake clock
	closed    bool

	seed   maphash.Seed
	expire func(K, V)
	limit  int      // the most entries
	_      [64]byte // keeps the next shard off this one's cache lines
}

// expiring is a shard's due while run is under way. No deadline is earlier, so wakeFor then
// leaves the timer alone, and run sets it at the end.
const expiring = timerq.ASAP

type pair[K comparable, V any] struct {
	key   K
	value V
}

// findable is false for a key with a NaN in it. As in a map, each such key is new. Its
// hash is random, so it is left out of the index.
func findable[K comparable](key K) bool { return key == key } //nolint:gocritic // false for a NaN

func (s *tableShard[K, V]) len() int {
	if s.wheel == nil {
		return 0
	}
	return s.wheel.Len()
}

// find returns the slot in the index and the value of a key.
func (s *tableShard[K, V]) find(hash uint32, key K) (slot int, v V, ok bool) {
	for slot := range s.index.matches(hash) {
		if p, _ := s.wheel.Value(s.index.id(slot)); p.key == key {
			return slot, p.value, true
		}
	}
	return 0, v, false
}

func (s *tableShard[K, V]) set(hash uint32, p pair[K, V], now verge.Time, d time.Duration) {
	if s.closed {
		return
	}
	if s.len() == 0 && s.due != expiring {
		s.adoptClock(now)
	}
	at := s.deadline(now, d)
	switch slot, _, ok := s.find(hash, p.key); {
	case ok:
		s.wheel.Set(s.index.id(slot), at, p)
	case s.wheel.Len() >= s.limit:
		panic("precise: the Table is full")
	default:
		if id := s.wheel.Schedule(at, p); findable(p.key) {
			s.index.add(hash, id)
		}
	}
	s.wakeFor(now, at)
}

// adoptClock prepares an empty shard for entries by the caller's clock, which may be that
// of a testing/synctest bubble.
func (s *tableShard[K, V]) adoptClock(now verge.Time) {
	fake := alarm.FakeClock()
	if s.wheel == nil || fake || s.fakeClock {
		s.wheel, s.clock, s.timer = verge.New[pair[K, V]](now), now, nil
		s.due, s.fakeClock = never, fake
	}
}

// deadline returns the time d after now. A bubble's clock reads decades before the origin.
func (s *tableShard[K, V]) deadline(now verge.Time, d time.Duration) verge.Time {
	if now < origin && !s.fakeClock {
		panic("precise: a Table with entries from outside a testing/synctest bubble cannot time others inside it")
	}
	return now.Add(max(d, 0))
}

// wakeFor makes the timer fire in time for a deadline.
func (s *tableShard[K, V]) wakeFor(now, deadline verge.Time) {
	if deadline >= s.due {
		return
	}
	if s.due = max(timerq.WakeTime(now, deadline), now); s.timer == nil {
		s.timer = AfterFunc(s.due.Sub(now), s.run)
	} else {
		s.timer.Reset(s.due.Sub(now))
	}
}

// run is the timer's func, and expires the entries that are due. It takes the lock itself,
// for one entry at a time.
func (s *tableShard[K, V]) run() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.due == expiring || s.due == never { // another call is running, or the timer was stopped too late
		return
	}
	s.due = expiring
	defer func() { // also if expire calls runtime.Goexit
		if s.due = never; !s.closed {
			s.wakeFor(verge.Now(), timerq.NextPass(s.wheel))
		}
	}()
	for now := verge.Now(); !s.closed && s.len() > 0; {
		next := timerq.NextPass(s.wheel)
		if next > now {
			if now = verge.Now(); next > now {
				s.expireUnlocked(s.pop(now)) // moves the clock; nothing should be due
				return
			}
		}
		s.expireUnlocked(s.pop(next))
	}
}

// pop raises the wheel's clock, and removes an entry that is due by then, if any.
func (s *tableShard[K, V]) pop(clock verge.Time) (p pair[K, V], ok bool) {
	s.clock = max(s.clock, clock)
	var id verge.ID
	for id, p = range s.wheel.Expired(clock) {
		break
	}
	if id == 0 {
		return p, false
	}
	for slot := range s.index.matches(s.hash(p.key)) {
		if s.index.id(slot) == id {
			s.index.remove(slot)
			break
		}
	}
	s.shrink()
	return p, true
}

// expireUnlocked calls expire without the lock, if pop found an entry. It releases the lock
// even if not, so that the wheel's housekeeping holds nobody up.
func (s *tableShard[K, V]) expireUnlocked(p pair[K, V], expired bool) {
	s.mu.Unlock()
	defer s.mu.Lock()
	if expired {
		s.expire(p.key, p.value)
	}
}

func (s *tableShard[K, V]) hash(key K) uint32 { return uint32(maphash.Comparable(s.seed, key)) }

// shrink follows the removal of an entry. It moves the few survivors of a burst to a
// new wheel and index, and stops the timer of an empty shard.
func (s *tableShard[K, V]) shrink() {
	if s.index.sparse(s.len()) {
		old := s.wheel
		s.wheel, s.index = verge.New[pair[K, V]](s.clock), index{}
		for id, p := range old.All() {
			at, _ := old.Deadline(id)
			if id := s.wheel.Schedule(at, p); findable(p.key) {
				s.index.add(s.hash(p.key), id)
			}
		}
	}
	if s.len() == 0 {
		s.stopTimer()
	}
}

func (s *tableShard[K, V]) stopTimer() {
	if s.timer != nil && s.due != expiring && s.due != never {
		s.timer.Stop()
		s.due = never
	}
}

// appendPairs takes the lock itself.
func (s *tableShard[K, V]) appendPairs(pairs []pair[K, V]) []pair[K, V] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.wheel != nil {
		for _, p := range s.wheel.All() {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// close takes the lock itself.
func (s *tableShard[K, V]) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed, s.wheel, s.index = true, nil, index{}
	s.stopTimer()
}
