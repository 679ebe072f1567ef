package loop

import (
	"iter"
	"sync"

	"github.com/verge/verge/internal/budget"
)

// All returns the values of the leases, in no order. The body may call anything:
// a lease that ends before its turn is skipped, and a new one is not yielded. It
// copies the leases first. It still works in the loop's OnClose funcs.
func (i *Idle[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, e := range i.copyLeases() {
			if e.lease.live() && !yield(e.value) {
				return
			}
		}
	}
}

// A snapshot is a copy of an Idle's leases that is made a few at a time, so that the
// loop never waits long for the lock. Leases move between lists meanwhile, so each is
// copied when it is reached or when it moves, whichever comes first.
type snapshot[T any] struct {
	copying sync.Mutex // held throughout a copy, so that there is one at a time

	// Guarded by the Idle's lock. Each copy flips mark, and a lease has been copied once
	// its own mark is the same. Between copies, all are the same.
	mark   bool
	leases []leased[T]
}

func (s *snapshot[T]) add(e leased[T]) {
	if e.lease.mark != s.mark {
		e.lease.mark = s.mark
		s.leases = append(s.leases, e)
	}
}

func (i *Idle[T]) copyLeases() (leases []leased[T]) {
	s := &i.snapshot
	s.copying.Lock()
	defer s.copying.Unlock()
	n := i.Len()
	leases = make([]leased[T], 0, n+n/16)

	i.mu.Lock()
	defer i.mu.Unlock()
	s.mark, s.leases = !s.mark, leases
	for _, c := range i.classes {
		for level := 0; level < len(c.levels); level++ { //nolint:intrange // the length can change while the lock is released
			for k := 0; level < len(c.levels) && k < c.levels[level].len; k++ {
				if s.add(*c.levels[level].at(k)); (k+1)%budget.Units == 0 {
					letOthersLock(&i.mu)
				}
			}
		}
	}
	leases, s.leases = s.leases, nil
	return leases
}

// letOthersLock releases a mutex for a moment, in the midst of a long job.
func letOthersLock(mu *sync.Mutex) {
	mu.Unlock()
	mu.Lock()
}
