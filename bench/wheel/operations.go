package wheel

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

// A subject is a wheel whose clock stands still, with n timers made in shuffled order.
type subject struct {
	world
	wheel *verge.Wheel[uint64]
	ids   []verge.ID
	order []uint32
	sum   uint64 // of results, so that they are computed
}

func (s *subject) deadline() verge.Time { return s.after(s.random.Delay(usual)) }

func (s *subject) fill() {
	for _, key := range s.order {
		s.ids[key] = s.wheel.Schedule(s.deadline(), uint64(key))
	}
}

// An operation has no peer. Its lap does it once for each timer, or once for them all.
type operation struct {
	name string
	lap  func(s *subject)
}

var operations = []operation{
	{"Schedule+Cancel", func(s *subject) {
		for range s.ids {
			s.wheel.Cancel(s.wheel.Schedule(s.deadline(), 0))
		}
	}},
	{"Set", func(s *subject) {
		for key, id := range s.ids {
			s.ids[key] = s.wheel.Set(id, s.deadline(), uint64(key))
		}
	}},
	{"Deadline", func(s *subject) {
		for _, id := range s.ids {
			at, _ := s.wheel.Deadline(id)
			s.sum += uint64(at)
		}
	}},
	{"Value", func(s *subject) {
		for _, id := range s.ids {
			v, _ := s.wheel.Value(id)
			s.sum += v
		}
	}},
	{"Next", func(s *subject) {
		for range s.ids {
			s.asked, _ = s.wheel.Next()
		}
	}},
	{"Peek", func(s *subject) {
		for range s.ids {
			_, v, _ := s.wheel.Peek()
			s.sum += v
		}
	}},
	{"Reset+Earliest", func(s *subject) {
		for _, id := range s.ids {
			s.wheel.Reset(id, s.deadline())
			s.asked, _ = s.wheel.Earliest()
		}
	}},
	{"Expired-none", func(s *subject) {
		for range s.ids {
			for _, v := range s.wheel.Expired(s.now) {
				s.sum += v
			}
		}
	}},
	{"All", func(s *subject) {
		for _, v := range s.wheel.All() {
			s.sum += v
		}
	}},
	{"Clear+Schedule", func(s *subject) {
		s.wheel.Clear()
		s.fill()
	}},
	{"New+Schedule", func(s *subject) {
		s.wheel = verge.New[uint64](s.now)
		s.fill()
	}},
	{"New+Grow", func(s *subject) { verge.New[uint64](s.now).Grow(len(s.ids)) }},
	{"Grow+Shrink", func(s *subject) {
		s.wheel.Grow(len(s.ids))
		s.wheel.Shrink()
	}},
	{"Verify", func(s *subject) { measure.Check(s.wheel.Verify()) }},
}

// Operations is the suite of the wheel's methods that no workload times by itself.
func Operations() measure.Suite {
	s := measure.Suite{
		Name:    "WheelOps",
		Title:   "The wheel's other methods, for each call or else for each timer",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  3,
		Window:  10 * time.Millisecond,
	}
	for _, op := range operations {
		for _, n := range []int{1, 8, 1e3, 1e6} {
			start := func() measure.Trial { return op.trial(n) }
			s.Cases = append(s.Cases, measure.Case{Work: op.name, N: n, Contenders: []measure.Contender{{Name: vergeImpl.name, Start: start}}})
		}
	}
	return s
}

func (op operation) trial(n int) measure.Trial {
	s := &subject{wheel: verge.New[uint64](0), ids: make([]verge.ID, n), order: measure.Shuffled(n)}
	s.fill()
	laps := max(1, 4*batch/n)
	return measure.Trial{Step: func() int {
		for range laps {
			op.lap(s)
		}
		return laps * n
	}}
}
