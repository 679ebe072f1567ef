package loop

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/verge/verge"
)

// An Idle times out values, such as connections, that have not been touched for a
// while. Its methods are safe from any goroutine.
//
// A lease expires never sooner than its timeout after its last Touch, and at most
// a sixteenth of that later (see [IdleSlack]), plus any time that the loop was
// stalled. An Idle wakes the loop 40 times per timeout by default, and never while
// it is empty. Leases that expire together come in no order.
type Idle[T any] struct {
	loop    *Loop
	timeout time.Duration
	slack   time.Duration // 0 for the default
	onIdle  func(T)
	timer   *Timer
	unhook  func() bool // cancels the closing of the Idle with its loop

	mu       sync.Mutex
	classes  []*leaseClass[T] // see leasesweep.go
	len      int
	armedAt  verge.Time // the deadline of timer, or never
	rotation int        // the level that was swept last, counting through all classes
	resuming bool       // resumeSweep is due in the next turn
	closed   bool
	snapshot snapshot[T]
}

// An IdleOption configures an [Idle]. Any goroutine may make and use one.
type IdleOption func(*idleConfig)

type idleConfig struct{ slack time.Duration }

// IdleSlack sets how late any lease may expire. The Idle then wakes the loop
// five times in each 2d. A smaller d than about 1/65,536 of a lease's timeout counts
// as that much, which bounds the memory for keeping time. IdleSlack panics unless d
// is positive.
func IdleSlack(d time.Duration) IdleOption {
	if d <= 0 {
		panic(fmt.Sprintf("loop: the idle slack %v is not positive", d))
	}
	return func(c *idleConfig) { c.slack = d }
}

// NewIdle returns an Idle that calls onIdle, on the loop, with the value of each
// lease that expires. It lasts until it or the loop is closed. Any goroutine may
// call NewIdle, which panics unless timeout is positive.
func NewIdle[T any](l *Loop, timeout time.Duration, onIdle func(T), opts ...IdleOption) *Idle[T] {
	needFunc(onIdle != nil)
	if timeout <= 0 {
		panic(fmt.Sprintf("loop: the idle timeout %v is not positive", timeout))
	}
	var c idleConfig
	for _, opt := range opts {
		opt(&c)
	}
	i := &Idle[T]{loop: l, timeout: timeout, slack: c.slack, onIdle: onIdle, armedAt: never}
	i.timer = l.NewTimer(i.onTick)
	i.unhook = l.hooks.add(i.close, &l.hooks.afterClose)
	return i
}

// Add returns a lease for v, touched now. If the Idle or its loop is closed, the
// lease is born stopped. Add panics if the Idle has [verge.MaxTimers] leases.
func (i *Idle[T]) Add(v T) *Lease {
	e := new(Lease)
	i.lock()
	defer i.mu.Unlock()
	switch {
	case i.closed || i.loop.closing.Load():
		e.clock.Store(&i.classFor(i.timeout).leaseClock)
		e.stamp.Store(ended)
		return e
	case i.len == verge.MaxTimers:
		panic(fmt.Sprintf("loop: an Idle holds at most %d leases", verge.MaxTimers))
	}
	e.mark = i.snapshot.mark
	i.joinClass(leased[T]{e, v}, i.timeout)
	i.len++
	i.loop.leases.Add(1)
	return e
}

func (i *Idle[T]) lock() {
	if i.loop == nil {
		panic("loop: an Idle must be made by NewIdle")
	}
	i.mu.Lock()
}

// Len returns the number of leases that have not ended.
func (i *Idle[T]) Len() int {
	i.lock()
	defer i.mu.Unlock()
	return i.len
}

// Close stops every lease without calling onIdle. It always returns nil, and is
// safe twice. From another goroutine, one call for a lease that has expired may
// still start.
func (i *Idle[T]) Close() error {
	i.close()
	i.unhook()
	return nil
}

// close takes constant time: a lease counts as ended once its clock has.
func (i *Idle[T]) close() {
	i.lock()
	defer i.mu.Unlock()
	for _, c := range i.classes {
		c.epoch.Store(ended)
		c.levels, c.past, c.leases = nil, nil, 0
	}
	i.loop.leases.Add(int64(-i.len))
	i.closed, i.len = true, 0
	i.timer.Stop()
}

func (i *Idle[T]) reset(e *Lease, timeout time.Duration) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !e.live() {
		return false
	}
	old := i.classOf(e)
	i.joinClass(i.removeFromLevel(old, e), max(timeout, 1))
	old.leave()
	return true
}

func (i *Idle[T]) stop(e *Lease) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if !e.live() {
		return false
	}
	i.end(e)
	return true
}

// joinClass puts a lease into the class for a timeout, touched now.
func (i *Idle[T]) joinClass(e leased[T], timeout time.Duration) {
	c := i.classFor(timeout)
	if c.leases++; c.leases == 1 {
		now := max(verge.Now(), i.loop.TurnStart()) // in a bubble, Now is long past
		c.beginEpoch(now)
		c.nextTick = min(now.Add(c.tick), i.armedAt) // in step with the other clocks
		i.armBy(now, c.nextTick)
	}
	e.lease.timeout = timeout
	e.lease.clock.Store(&c.leaseClock)
	e.lease.stamp.Store(c.epoch.Load())
	i.addToLevel(c, c.levelFor(timeout), e)
}

// leave counts a lease out of its class.
func (c *leaseClass[T]) leave() {
	if c.leases--; c.leases == 0 {
		c.past = nil
	}
}

// end takes a lease out for good, and returns its value.
func (i *Idle[T]) end(e *Lease) T {
	e.stamp.Store(ended)
	c := i.classOf(e)
	v := i.removeFromLevel(c, e).value
	c.leave()
	i.loop.leases.Add(-1)
	if i.len--; i.len == 0 {
		i.timer.Stop()
		i.armedAt = never
	}
	return v
}

func (i *Idle[T]) classOf(e *Lease) *leaseClass[T] { return i.classes[e.clock.Load().class] }

// classFor returns the class for leases with the given timeout.
//
// A lease can be late by two ticks: one for its epoch to end, and one for the loop
// to look. A tick of 2/5 of the slack leaves the rest for the loop to wake up.
// Each class starts at the Idle's own timeout times a power of two, so there are few.
func (i *Idle[T]) classFor(timeout time.Duration) *leaseClass[T] {
	shortest := i.timeout
	for shortest > timeout {
		shortest /= 2
	}
	for shortest <= timeout/2 {
		shortest *= 2
	}
	if k := slices.IndexFunc(i.classes, func(c *leaseClass[T]) bool { return c.shortest == shortest }); k >= 0 {
		return i.classes[k]
	}
	tick := shortest / 40
	if i.slack != 0 {
		tick = max(i.slack, shortest>>16) / 5 * 2
	}
	c := &leaseClass[T]{leaseClock: leaseClock{idle: i, class: len(i.classes), shortest: shortest, tick: max(tick, 1)}}
	c.epoch.Store(int64(asap))
	i.classes = append(i.classes, c)
	return c
}

// armBy makes the timer fire no later than at.
func (i *Idle[T]) armBy(now, at verge.Time) {
	if at < i.armedAt {
		i.armedAt = at
		i.timer.arm(now, at, 0)
	}
}
