package precise

import (
	"testing"
	"time"

	"github.com/verge/verge"
)

// In a large queue a Reset to a slightly earlier deadline could skip the lock, and so the alarm.
func TestTheAlarmFollowsAResetToAnEarlierDeadline(t *testing.T) {
	s, now := new(shard), verge.Now()
	s.mu.Lock()
	s.init(now)
	others := make([]funcEntry, 100_000)
	for i := range others {
		s.funcs.Arm(&others[i], now, never)
	}
	s.mu.Unlock()

	timer := &Timer{shard: s, own: funcEntry{Value: func() {}}}
	for _, d := range []time.Duration{time.Hour, 200 * time.Millisecond, 185 * time.Millisecond} {
		timer.Reset(d)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if deadline, pending := s.funcs.Deadline(&timer.own); pending && s.due.Sub(deadline) > time.Millisecond {
		t.Errorf("the alarm is set for %v after the deadline", s.due.Sub(deadline))
	}
	s.funcs.Close()
	s.setAlarm(now, never, 0)
	if err := s.alarm.Close(); err != nil {
		t.Error(err)
	}
}
