package loop

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/wait"
)

// A Loop runs timers, descriptor callbacks and posted funcs on one thread. Make
// one with [New] or [Start]. Its methods are safe from any goroutine.
type Loop struct {
	config

	closing atomic.Bool
	closed  chan struct{} // closed once closing is set, to release those who wait for the loop
	done    chan struct{} // closed once the loop has released everything

	mu      sync.Mutex // guards the next two
	claimed bool       // by Run, or by a Close that came first
	err     error

	realTime  bool          // false on a fake clock
	inBubble  bool          // made in a testing/synctest bubble
	poller    poller.Poller // nil once the loop has ended; guarded by watches.mu
	waiter    *wait.Waiter
	goroutine atomic.Uint64 // the ID of the one that runs callbacks, or 0

	sleepUntil   atomic.Int64 // the deadline that the loop sleeps to, or awake
	shrinkWanted atomic.Bool

	// Each part has a lock of its own. The padding keeps busy ones, and what the
	// loop writes in every turn, on cache lines of their own.
	_       [64]byte
	timers  timers
	_       [64]byte
	posts   postQueue
	watches watches
	hooks   hooks
	stats   stats
	leases  atomic.Int64 // in all of its Idles

	turnStart atomic.Int64 // this turn fires the timers that are due by then

	// For the loop's goroutine only.
	attached      []attachment
	unfinished    []func() // jobs that need another budget
	shrinkAt      verge.Time
	callsAtShrink uint64 // how many callbacks had run by the last shrink
}

// New returns a loop that is ready to [Loop.Run]. It holds descriptors until it
// is closed. Any goroutine may call it.
func New(opts ...Option) (*Loop, error) {
	c, err := configure(opts)
	if err != nil {
		return nil, err
	}
	return newLoop(c)
}

func newLoop(c config) (*Loop, error) {
	p, err := c.open()
	if err != nil {
		return nil, wrap(err)
	}
	now := verge.Now()
	l := &Loop{
		config: c, realTime: !alarm.FakeClock(), inBubble: alarm.InBubble(), poller: p,
		closed: make(chan struct{}), done: make(chan struct{}), shrinkAt: never,
	}
	if l.waiter, err = wait.New(p, wait.Config{Spin: c.spin, Slack: c.slack, Watched: &l.watches.count}); err != nil {
		return nil, wrap(err)
	}
	l.sleepUntil.Store(awake)
	l.turnStart.Store(int64(now))
	l.timers.plain.loop = l
	l.timers.queue.Init(now, l.realTime)
	return l, nil
}

// Start is [New], then [Loop.Run] on a goroutine of its own. Any goroutine may
// call it.
func Start(opts ...Option) (*Loop, error) {
	c, err := configure(opts)
	if err != nil {
		return nil, err
	}
	return start(c)
}

func start(c config) (*Loop, error) {
	l, err := newLoop(c)
	if err != nil {
		return nil, err
	}
	l.claimed = true
	started := make(chan struct{})
	go l.run(func() { close(started) })
	select {
	case <-started:
		return l, nil
	case <-l.done:
		return nil, l.Err()
	}
}

// Run runs the loop on the calling goroutine, locked to its thread, until it is
// closed, ctx is done or the poller fails. Each of those ends it as [Loop.Close]
// describes. Run returns nil after Close, else the context's or the poller's
// error. A loop runs once: a later Run returns [ErrRunning] or [ErrClosed].
func (l *Loop) Run(ctx context.Context) error {
	l.mustShareClock()
	cancel := func() { l.stop(ctx.Err()) }
	cancelled := ctx.Err() != nil
	if !l.claim() {
		if l.closing.Load() {
			return ErrClosed
		}
		return ErrRunning
	}
	if cancelled {
		cancel()
	}
	defer context.AfterFunc(ctx, cancel)()
	l.run(func() {})
	return l.Err()
}

// claim reports whether the caller is the one to run or to dispose of the loop.
func (l *Loop) claim() bool {
	l.mustBeMade()
	l.mu.Lock()
	defer l.mu.Unlock()
	first := !l.claimed
	l.claimed = true
	return first
}

func (l *Loop) run(started func()) {
	unlock, err := l.lockThread()
	l.shutDownAfter(func() {
		if err == nil {
			started()
		}
		for err == nil && !l.closing.Load() {
			err = l.turn()
		}
		l.stop(wrap(err))
	}, unlock)
}

// Now returns a fresh [verge.Now].
func (l *Loop) Now() verge.Time { return verge.Now() }

// TurnStart returns the reading of the clock that the latest turn began with. It
// is cheaper than [Loop.Now], and older by the callbacks that have run since.
func (l *Loop) TurnStart() verge.Time { return verge.Time(l.turnStart.Load()) }

func (l *Loop) mustBeMade() {
	if l.waiter == nil {
		panic("loop: a Loop must be made by New or Start")
	}
}

const outsideBubble = "loop: a loop made outside a testing/synctest bubble cannot be run, timed or waited for inside it"

// mustShareClock panics in a testing/synctest bubble if the loop was made outside it.
// The loop could neither keep that bubble's time nor close its channels.
func (l *Loop) mustShareClock() { l.readClock() }

// readClock is Now for the arming of a timer. Inside a testing/synctest bubble the
// clock reads decades before a loop that was made outside it.
func (l *Loop) readClock() verge.Time {
	now := verge.Now()
	if now < l.timers.queue.Origin() {
		l.mustBeMade()
		panic(outsideBubble)
	}
	return now
}
