package loop

import (
	"sort"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
)

// epochs is a coarse clock for the leases with about the same timeout.
//
// Touch records only the current epoch. The loop ends an epoch each tick, and notes
// the time just after. That time is later than every Touch in the epoch, however
// long the loop was stalled, so a timeout counted from it is never early.
type epochs struct {
	current  atomic.Uint64
	lessor   lessor
	shortest time.Duration // it serves the timeouts from this to twice this
	tick     time.Duration
	_        [64]byte // Touch reads the fields above

	// Guarded by the Idle's lock.
	leases   int
	nextTick verge.Time
	past     []epochEnd
}

// An epochEnd says that the epochs up to last were over by a certain time.
type epochEnd struct {
	last uint64
	by   verge.Time
}

// advance begins the given epoch. Leases will be judged as of dueBy, or later.
func (c *epochs) advance(epoch uint64, dueBy verge.Time) {
	c.current.Store(epoch)
	now := verge.Now()
	c.nextTick = now.Add(c.tick)
	c.past = append(c.past, epochEnd{epoch - 1, now})

	// Of the ends that are longer ago than any timeout, the latest serves for all.
	for len(c.past) > 1 && dueBy.Sub(c.past[1].by)/2 > c.shortest {
		c.past = c.past[1:]
	}
}

// leave counts a lease out.
func (c *epochs) leave() {
	if c.leases--; c.leases == 0 {
		c.past = nil
	}
}

// deadline returns when a lease with this stamp has been idle for timeout. While
// its epoch lasts, that is the earliest such time.
func (c *epochs) deadline(stamp uint64, timeout time.Duration) (at verge.Time, final bool) {
	i := sort.Search(len(c.past), func(i int) bool { return c.past[i].last >= stamp })
	if i == len(c.past) {
		return c.nextTick.Add(timeout), false
	}
	return c.past[i].by.Add(timeout), true
}
