package loop

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop/internal/poller"
)

// A Loop runs timers, descriptor callbacks and posted funcs on one thread. Make
// one with [New] or [Start]. Its methods are safe from any goroutine.
type Loop struct {
	config

	closing atomic.Bool
	closed  chan struct{} // closed when closing is set
	done    chan struct{}

	mu      sync.Mutex // guards the next two
	claimed bool       // by Run, or by a Close that came first
	err     error

	pollerMu sync.Mutex    // keeps a wake-up from a poller that is being closed
	poller   poller.Poller // set to nil at the end, under pollerMu and watches.mu

	sleepUntil atomic.Int64 // the deadline that the loop sleeps to, or awake
	trimWanted atomic.Bool

	// Each part has a lock of its own. The padding keeps busy ones, and what the
	// loop writes in every turn, on cache lines of their own.
	_       [64]byte
	timers  timers
	_       [64]byte
	posts   posts
	watches watches
	hooks   hooks
	stats   stats

	turnStart atomic.Int64

	// For the loop's goroutine only.
	attached   []attachment
	unfinished []func()   // to go on with in the next turn
	dueBy      verge.Time // this turn fires the timers due by then
	trimAt     verge.Time
	frozen     int // turns in a row that read the same time
	courtesy   courtesy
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
	l := &Loop{config: c, poller: p, closed: make(chan struct{}), done: make(chan struct{}), trimAt: never}
	l.sleepUntil.Store(awake)
	l.turnStart.Store(int64(now))
	l.timers.init(l, now)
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

// lockThread locks the goroutine to its thread, and pins that if asked to.
func (l *Loop) lockThread() (unlock func(), err error) {
	// The fake clock of synctest has no monotonic reading. There a locked thread
	// would only make each wake-up many times slower.
	if now := time.Now(); now == now.Round(0) && !l.pinned { //nolint:staticcheck // Equal would not see that
		return func() {}, nil
	}
	runtime.LockOSThread()
	if !l.pinned {
		return runtime.UnlockOSThread, nil
	}
	unpin, err := poller.Pin(l.cpus[0])
	if err != nil {
		return runtime.UnlockOSThread, err
	}
	return func() {
		// A thread that is still pinned stays locked, and so out of the pool.
		if err := unpin(); err != nil {
			l.fail(wrap(err))
			return
		}
		runtime.UnlockOSThread()
	}, nil
}

// Close ends the loop. It never blocks, always returns nil, and is safe twice and
// from a callback; wait on [Loop.Done] for the end.
//
// Closing loses nothing that was accepted. The loop runs every post that returned
// nil, then the [Loop.OnClose] funcs, with attached wheels intact. Pending timers
// are dropped, and new ones are born stopped. Closing a loop that never ran
// discards its posts, and runs the OnClose funcs on a new goroutine.
func (l *Loop) Close() error {
	l.stop(nil)
	if l.claim() {
		l.abandon()
	}
	return nil
}

// stop begins closing, for the given cause unless there was an earlier one.
func (l *Loop) stop(cause error) {
	l.mu.Lock()
	if !l.closing.Swap(true) {
		l.err = cause
		close(l.closed)
	}
	l.mu.Unlock()
	l.wake()
}

// fail adds to what Run will return.
func (l *Loop) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err != nil {
		err = errors.Join(l.err, err)
	}
	l.err = err
}

// Done returns a channel that is closed once the loop has stopped and released
// everything.
func (l *Loop) Done() <-chan struct{} { return l.done }

// Err returns what Run returned once [Loop.Done] is closed, and nil until then.
func (l *Loop) Err() error {
	if !isClosed(l.done) {
		return nil
	}
	return l.cause()
}

func (l *Loop) cause() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Now returns a fresh [verge.Now].
func (l *Loop) Now() verge.Time { return verge.Now() }

// TurnStart returns the reading of the clock that the latest turn began with. It
// is cheaper than [Loop.Now], and older by the callbacks that have run since.
func (l *Loop) TurnStart() verge.Time { return verge.Time(l.turnStart.Load()) }

// call runs a callback.
func (l *Loop) call(f func()) {
	l.stats.worked = true
	if l.onPanic == nil {
		f()
		return
	}
	l.callGuarded(f)
}

func (l *Loop) callGuarded(f func()) {
	defer func() {
		if p := recover(); p != nil {
			l.onPanic(p)
		}
	}()
	f()
}
