package loop

import (
	"sort"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
)

// A leaseClock is a coarse clock for the leases with about the same timeout.
//
// It cuts time into epochs, each named by a time at or before its start. Touch
// records only the current epoch. The loop ends an epoch each tick, and notes the
// time just after. That time is later than every Touch in the epoch, however long
// the loop was stalled, so a timeout counted from it is never early.
type leaseClock struct {
	epoch    atomic.Int64 // the current one, or ended once the Idle is closed
	idle     leaseOwner
	class    int           // its place among the Idle's clocks
	shortest time.Duration // it serves the timeouts from this to twice this
	tick     time.Duration
	_        [64]byte // Touch reads the fields above

	// Guarded by the Idle's lock.
	leases   int
	nextTick verge.Time
	past     []epochEnd // oldest first
}

// An epochEnd says that the epochs up to last were over by a certain time.
type epochEnd struct{ last, by verge.Time }

// beginEpoch begins an epoch, given a reading of the clock, and returns its name.
func (c *leaseClock) beginEpoch(now verge.Time) verge.Time {
	epoch := max(now, verge.Time(c.epoch.Load())+1)
	c.epoch.Store(int64(epoch))
	return epoch
}

// endEpoch ends the current epoch and begins the next. No later sweep goes by a time
// before turnStart.
func (c *leaseClock) endEpoch(turnStart verge.Time) {
	epoch := c.beginEpoch(turnStart)
	now := verge.Now()
	c.nextTick = now.Add(c.tick)
	c.past = append(c.past, epochEnd{epoch - 1, now})

	// A lease whose epoch ended longer ago than any timeout is due whichever end it is
	// given, so only the latest such end is kept.
	for len(c.past) > 1 && turnStart.Sub(c.past[1].by)/2 > c.shortest {
		c.past = c.past[1:]
	}
}

// endOf returns a time by which an epoch was over, or never if it is not.
func (c *leaseClock) endOf(epoch verge.Time) verge.Time {
	i := sort.Search(len(c.past), func(i int) bool { return c.past[i].last >= epoch })
	if i == len(c.past) {
		return never
	}
	return c.past[i].by
}
