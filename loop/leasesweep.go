package loop

import (
	"math/bits"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/budget"
)

// Touch tells nobody, so an Idle has to look at its leases to learn which are quiet.
// If it looked at each only at its old deadline, a million that had been touched
// together would hold up the one that had not. So it sweeps them in levels:
//
//	level  holds leases with     and is swept every
//	  0    under 8 ticks left    tick
//	  1    8 to 32 ticks left    4 ticks
//	  2    32 to 128 ticks left  16 ticks, and so on
//
// A sweep moves each lease to the level for the time that it has left. One that is
// touched now and then never leaves the upper levels, whose sweeps are in no hurry.
// A sweep reads leases from an array, so their cache misses overlap.

// A leaseClass holds the leases of one clock.
type leaseClass[T any] struct {
	leaseClock
	levels []leaseLevel[T]
}

type leaseLevel[T any] struct {
	leaseList[T]
	unswept   int        // a sweep goes down the list, and has yet to see this many
	nextSweep verge.Time // when the next may start
}

// levelFor returns the level for a lease with the given time left, by the table above.
func (c *leaseClock) levelFor(left time.Duration) uint8 {
	ticks := uint64(max(left, 0)) / uint64(c.tick)
	return uint8(bits.Len64(ticks>>1|1)-1) / 2
}

// addToLevel puts a lease into a level of its class.
func (i *Idle[T]) addToLevel(c *leaseClass[T], level uint8, e leased[T]) {
	for len(c.levels) <= int(level) {
		c.levels = append(c.levels, leaseLevel[T]{nextSweep: asap})
	}
	list := &c.levels[level]
	e.lease.level, e.lease.index = level, uint32(list.len)
	list.push(e)
	i.snapshot.add(e)
}

// removeFromLevel takes a lease out of its level. The last of the level fills the gap,
// so a sweep may see that one twice, but misses none.
func (i *Idle[T]) removeFromLevel(c *leaseClass[T], lease *Lease) leased[T] {
	list := &c.levels[lease.level]
	e := list.pop()
	list.unswept = min(list.unswept, list.len)
	if e.lease == lease {
		return e
	}
	e.lease.index = lease.index
	i.snapshot.add(e)
	gap := list.at(int(lease.index))
	e, *gap = *gap, e
	return e
}

// onTick is the func of the Idle's timer. It ends the epochs that are due, and starts the
// sweeps that are.
func (i *Idle[T]) onTick() {
	i.mu.Lock()
	defer i.mu.Unlock()
	now := i.loop.TurnStart()
	i.armedAt = never
	for _, c := range i.classes {
		if c.leases == 0 {
			continue
		}
		if c.nextTick <= now {
			c.endEpoch(now)
		}
		i.armBy(now, c.nextTick)
	}
	if !i.resuming {
		i.sweep()
	}
}

func (i *Idle[T]) resumeSweep() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.resuming = false
	i.sweep()
}

// sweep spends one budget on the sweeps that are due, a chunk of each in turn. It
// leaves the rest to the next turn, and not to its timer, which could queue behind
// any number of others.
func (i *Idle[T]) sweep() {
	b, now := i.loop.newBudget(), i.loop.TurnStart()
	for skipped := 0; !i.loop.closing.Load(); {
		c, level, levels := i.nextLevel()
		if skipped >= levels {
			return
		}
		if !c.startSweep(level, now) {
			skipped++
			continue
		}
		skipped = 0
		if i.sweepChunk(c, level, now, &b); !b.Spend() {
			i.resuming = true
			i.loop.unfinished = append(i.loop.unfinished, i.resumeSweep)
			return
		}
	}
}

// nextLevel returns the levels of all classes in rotation, and how many there are.
func (i *Idle[T]) nextLevel() (class *leaseClass[T], level uint8, levels int) {
	for _, c := range i.classes {
		levels += len(c.levels)
	}
	if i.rotation++; i.rotation >= levels {
		i.rotation = 0
	}
	k := i.rotation
	for _, c := range i.classes {
		if k < len(c.levels) {
			return c, uint8(k), levels
		}
		k -= len(c.levels)
	}
	return nil, 0, 0
}

// startSweep starts a sweep of a level if one is due, and reports whether one is under way.
func (c *leaseClass[T]) startSweep(level uint8, now verge.Time) bool {
	list := &c.levels[level]
	if list.unswept == 0 && list.nextSweep <= now {
		list.unswept = list.len
		list.nextSweep = c.nextTick.Add(c.tick<<(2*level) - c.tick)
	}
	return list.unswept > 0
}

// sweepChunk looks at the next few leases of a level. It releases the lock for each
// call of onIdle.
func (i *Idle[T]) sweepChunk(c *leaseClass[T], level uint8, now verge.Time, b *budget.Budget) {
	for n := 0; n < leaseChunk && int(level) < len(c.levels) && c.levels[level].unswept > 0; n++ {
		list := &c.levels[level]
		list.unswept--
		lease := list.at(list.unswept).lease
		stamp := lease.stamp.Load()

		// An epoch is named by a time no later than its start, so the stamp gives a lower bound
		// on the time left. Only a lease that would expire or move down needs endOf's search.
		left := lease.leftAt(now, verge.Time(stamp))
		to := c.levelFor(left)
		if to < level || left <= 0 {
			left = lease.leftAt(now, c.endOf(verge.Time(stamp)))
			to = c.levelFor(left)
		}
		if left <= 0 && lease.stamp.CompareAndSwap(stamp, ended) {
			if i.expire(i.end(lease)); !b.Spend() || i.loop.closing.Load() {
				return
			}
		} else if to != level {
			i.addToLevel(c, to, i.removeFromLevel(c, lease))
		}
	}
}

// leftAt returns the time that a lease has left at now, if it was touched at the given time.
func (e *Lease) leftAt(now, touched verge.Time) time.Duration {
	return e.timeout - max(now.Sub(touched), 0)
}

// expire calls onIdle without the lock.
func (i *Idle[T]) expire(v T) {
	i.mu.Unlock()
	defer i.mu.Lock()
	i.loop.call(func() { i.onIdle(v) })
}
