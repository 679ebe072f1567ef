package loop

import (
	"fmt"
	"iter"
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
// stalled. An Idle looks at its leases 40 times per timeout by default, and never
// while it is empty.
type Idle[T any] struct {
	loop    *Loop
	timeout time.Duration
	slack   time.Duration // 0 for the default
	onIdle  func(T)
	timer   *Timer
	unhook  func() bool

	mu      sync.Mutex
	leases  driver[tenant[T]]
	clocks  []*epochs
	epoch   uint64     // the latest begun by any of clocks
	armedAt verge.Time // the deadline of timer, or never
	behind  bool       // resume is due in the next turn
	closed  bool
}

// A tenant is the value of a lease's node, which is due no later than the lease.
// Touch does not move the node: when it fires, a lease that was touched meanwhile
// is scheduled again.
type tenant[T any] struct {
	lease *Lease
	value T
}

// An IdleOption configures an [Idle]. Any goroutine may make and use one.
type IdleOption func(*idleConfig)

type idleConfig struct{ slack time.Duration }

// IdleSlack sets how late any lease may expire. The Idle then looks at its leases
// five times in each 2d. No lease is held to less than 1/65,536 of its timeout,
// which bounds the memory for keeping time. IdleSlack panics unless d is positive.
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
	i.leases.wheel = verge.New[tenant[T]](verge.Now())
	i.timer = l.NewTimer(i.tick)
	i.unhook = l.hooks.add(i.close, &l.hooks.afterClose)
	return i
}

// Add returns a lease for v, touched now. If the Idle or its loop is closed, the
// lease is born stopped.
func (i *Idle[T]) Add(v T) *Lease {
	e := new(Lease)
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.closed || i.loop.closing.Load() {
		e.epochs.Store(i.clockFor(i.timeout))
		e.stamp.Store(ended)
		return e
	}
	e.id = i.leases.wheel.Schedule(i.enter(e, i.timeout), tenant[T]{e, v})
	return e
}

// Len returns the number of leases that have not ended.
func (i *Idle[T]) Len() int {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.leases.wheel.Len()
}

// All returns the values of the leases, in no order. The body may call anything:
// a lease that ends before its turn is skipped, and a new one is not yielded. It
// copies the leases first, which holds up their expiry. It still works in the loop's
// OnClose funcs.
func (i *Idle[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		i.mu.Lock()
		tenants := make([]tenant[T], 0, i.leases.wheel.Len())
		for _, t := range i.leases.wheel.All() {
			tenants = append(tenants, t)
		}
		i.mu.Unlock()
		for _, t := range tenants {
			if t.lease.stamp.Load() != ended && !yield(t.value) {
				return
			}
		}
	}
}

// Close stops every lease without calling onIdle. It always returns nil, and is
// safe twice. From another goroutine, one call for a lease that has expired may
// still start.
func (i *Idle[T]) Close() error {
	i.unhook()
	i.close()
	return nil
}

func (i *Idle[T]) close() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.closed = true
	for _, t := range i.leases.wheel.All() {
		i.end(t.lease)
	}
	i.leases.wheel.Shrink()
}

func (i *Idle[T]) reset(e *Lease, timeout time.Duration) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if e.stamp.Load() == ended {
		return false
	}
	old := e.epochs.Load()
	i.leases.wheel.Reset(e.id, i.enter(e, max(timeout, 1)))
	old.leave()
	return true
}

func (i *Idle[T]) stop(e *Lease) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	if e.stamp.Load() == ended {
		return false
	}
	i.end(e)
	return true
}

// enter touches e with a new timeout, and returns the deadline for its node.
func (i *Idle[T]) enter(e *Lease, timeout time.Duration) verge.Time {
	c := i.clockFor(timeout)
	if c.leases++; c.leases == 1 {
		c.nextTick = min(after(c.tick), i.armedAt) // in step with the other clocks
		i.armBy(c.nextTick)
	}
	e.timeout = timeout
	e.epochs.Store(c)
	e.stamp.Store(c.current.Load())
	return c.nextTick.Add(timeout)
}

// end takes a lease out for good.
func (i *Idle[T]) end(e *Lease) {
	e.stamp.Store(ended)
	e.epochs.Load().leave()
	i.leases.noteSize()
	i.leases.wheel.Cancel(e.id)
	i.leases.trim()
	if i.leases.wheel.Len() == 0 {
		i.timer.Stop()
		i.armedAt = never
	}
}

// clockFor returns the clock for leases with the given timeout.
//
// A lease can be late by two ticks: one for its epoch to end, and one for the loop
// to look. A tick of 2/5 of the slack leaves the rest for the loop to wake up.
// Other timeouts go by the Idle's own, halved or doubled, so there are few clocks.
func (i *Idle[T]) clockFor(timeout time.Duration) *epochs {
	shortest := i.timeout
	for shortest > timeout {
		shortest /= 2
	}
	for shortest <= timeout/2 {
		shortest *= 2
	}
	if k := slices.IndexFunc(i.clocks, func(c *epochs) bool { return c.shortest == shortest }); k >= 0 {
		return i.clocks[k]
	}
	tick := shortest / 40
	if i.slack != 0 {
		tick = max(i.slack, shortest>>16) / 5 * 2
	}
	c := &epochs{lessor: i, shortest: shortest, tick: max(tick, 1)}
	i.clocks = append(i.clocks, c)
	return c
}

func (i *Idle[T]) armBy(at verge.Time) {
	if at < i.armedAt {
		i.armedAt = at
		i.timer.arm(at, 0)
	}
}

// tick ends the epochs that are due, and starts on the leases.
func (i *Idle[T]) tick() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.armedAt = never
	for _, c := range i.clocks {
		if c.leases == 0 {
			continue
		}
		if c.nextTick <= i.loop.dueBy {
			i.epoch++
			c.advance(i.epoch, i.loop.dueBy)
		}
		i.armBy(c.nextTick)
	}
	i.reviewShare()
}

func (i *Idle[T]) resume() {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.behind = false
	if !i.loop.closing.Load() {
		i.reviewShare()
	}
}

// reviewShare looks at one share of the leases that are due. It leaves the rest to
// the next turn, and not to its timer, which could queue behind any number of others.
func (i *Idle[T]) reviewShare() {
	now := i.loop.dueBy
	i.leases.drive(now, func(_ verge.Time, _ verge.ID, t tenant[T]) bool {
		i.review(t, now)
		return !i.loop.closing.Load()
	})
	if i.leases.next() <= now && !i.behind {
		i.behind = true
		i.loop.unfinished = append(i.loop.unfinished, i.resume)
	}
}

// review expires a lease whose node has fired, or schedules it again.
func (i *Idle[T]) review(t tenant[T], now verge.Time) {
	for e := t.lease; ; {
		stamp := e.stamp.Load()
		if at, final := e.epochs.Load().deadline(stamp, e.timeout); at > now || !final {
			e.id = i.leases.wheel.Schedule(at, t)
			return
		}
		if e.stamp.CompareAndSwap(stamp, ended) {
			i.end(e)
			break
		}
	}
	i.mu.Unlock()
	defer i.mu.Lock()
	i.loop.call(func() { i.onIdle(t.value) })
}
