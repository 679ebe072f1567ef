package fuzz

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// FuzzLoop drives a whole loop on a fake clock against a model, from outside and
// from its callbacks, which may also stall and panic.
//
// The input replays any failure, because only one goroutine at a time consumes it.
// The test's goroutine acts while the loop sleeps or is stalled, makes one call
// that can wake it, and waits until it is still again.
func FuzzLoop(f *testing.F) {
	fuzz(f, 160, 2000, func(t *testing.T, in *input) {
		synctest.Test(t, func(t *testing.T) {
			r := startLoopRun(t, in)
			r.settle()
			for more := true; more; {
				var pause time.Duration
				r.locked(func() { pause, more = r.act() })
				time.Sleep(pause)
				r.settle()
			}
			r.locked(r.close)
			<-r.loop.Done()
			r.settle()
		})
	})
}

// A loopRun is a loop and the model of it. Timers and attached wheels are in
// loop_timers_test.go, and leases in loop_idle_test.go.
type loopRun struct {
	t        *testing.T
	in       *input
	loop     *loop.Loop
	step     func()
	maxDelay time.Duration

	mu         sync.Mutex // held by whoever is acting, and not through a stall
	inCallback bool
	inBurst    bool
	bursts     int
	closed     bool
	done       bool
	panics     int // raised and not yet handled
	stalls     stalls

	postLimit  int
	posted     int // posts accepted
	ran        int // posts started
	scopePosts int // at most so many are queued by closed scopes, and take up room

	seq    int
	timers []*modelTimer
	wheels []*modelWheel
	idles  []*modelIdle
	leases []*modelLease
	scopes []*modelScope
	hooks  []*modelHook
}

// stalls records the time that callbacks have held the loop up.
type stalls struct {
	ongoing     bool
	from, until verge.Time    // the latest unbroken series
	total       time.Duration // of those that have ended
}

type modelScope struct {
	*loop.Scope
	closed bool
}

type modelHook struct {
	scope   *modelScope // nil for the loop's
	stop    func() bool
	pending bool
}

var errPlanted = errors.New("a planted panic")

func startLoopRun(t *testing.T, in *input) *loopRun {
	// The fake clock's reading depends on when the process began, and would shift
	// the wheels' slots from one replay to the next. Start just before zero instead.
	time.Sleep(verge.Time(-time.Millisecond).Sub(verge.Now()))

	r := &loopRun{t: t, in: in, maxDelay: 1 << (1 + in.below(48))}
	r.postLimit = [...]int{1 << 20, 1 << 20, 300, 3}[in.below(4)]
	r.step = in.mix(r.afterFunc, r.atFunc, r.everyFunc, r.newTimer, r.resetTimer, r.stopTimer,
		r.post, r.burst, r.stall, r.attach, r.scheduleAttached, r.cancelAttached,
		r.newIdle, r.addLease, r.touchLease, r.resetLease, r.stopLease, r.inspectIdle,
		r.newScope, r.closeScope, r.onClose, r.stopHook, r.closeSomething)

	var spin time.Duration
	if in.below(16) == 1 {
		spin = r.positiveDelay()
	}
	var err error
	r.loop, err = loop.Start(loop.WithoutPoller(), loop.WithSpin(spin), loop.WithPostLimit(r.postLimit),
		loop.WithPanicHandler(func(p any) {
			r.locked(func() {
				r.panics--
				r.check(p == errPlanted, "a callback panicked: %v", p) //nolint:errorlint // p need not be an error
			})
		}))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *loopRun) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// act runs an operation from outside the loop, or else says how long to sleep.
func (r *loopRun) act() (pause time.Duration, more bool) {
	switch {
	case r.in.spent():
		return r.maxDelay, false
	case r.in.below(4) == 0:
		return r.positiveDelay(), true
	}
	r.step()
	return 0, true
}

// check reports the first fault and winds the run up. It may be on the loop's
// goroutine, where Fatal must not be called.
func (r *loopRun) check(ok bool, format string, args ...any) {
	if !ok && !r.t.Failed() {
		r.t.Helper()
		r.t.Errorf(format, args...)
		r.in.data = nil
		r.close()
	}
}

// settle waits for the loop to be still. Unless it is stalled, it must then have
// left nothing undone.
func (r *loopRun) settle() {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stalls.ongoing {
		return
	}
	select {
	case <-r.loop.Done():
		r.done = true
	default:
	}
	r.scopePosts = 0
	r.check(r.done == r.closed && r.loop.Err() == nil, "closed: %t, done: %t, with %v", r.closed, r.done, r.loop.Err())
	r.check(r.ran == r.posted, "%d of %d posts have run", r.ran, r.posted)
	r.check(r.panics == 0, "%d panics did not reach the handler", r.panics)
	for i, h := range r.hooks {
		if h.pending && (r.closed || h.scope.isClosed()) {
			r.check(false, "OnClose func %d has not run", i)
		}
	}
	want := r.settleTimers() + r.settleLeases()
	stats := r.loop.Stats()
	r.check(stats.Pending == want && stats.QueuedPosts == 0, "Stats = %+v, want %d pending", stats, want)
}

// delay returns a duration on this run's scale, and now and then one that is not
// positive or that ties with a timer.
func (r *loopRun) delay() time.Duration {
	switch r.in.below(8) {
	case 0:
		return 1 - r.positiveDelay()
	case 1:
		if t := pick(r.in, r.timers); t != nil && t.due.Sub(verge.Now()).Abs() < r.maxDelay {
			return t.due.Sub(verge.Now()) + time.Duration(r.in.below(3)-1)
		}
	}
	return r.positiveDelay()
}

func (r *loopRun) positiveDelay() time.Duration {
	return 1 + r.maxDelay>>r.in.below(12)*time.Duration(r.in.byte())/256
}

// pick returns one of the items, most often a recent one, or nil if there is none.
func pick[T any](in *input, items []*T) *T {
	if len(items) == 0 {
		return nil
	}
	return items[len(items)-1-in.below(min(len(items), 2<<(4*in.below(4))))]
}

// callback returns a func for the loop to call. It runs begin, which checks the
// call against the model, then some operations, then the func that begin returned.
func (r *loopRun) callback(begin func() (end func())) func() {
	lively := !r.inBurst || r.in.below(32) == 1 // a whole burst would use up the input
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.check(!r.stalls.ongoing, "two callbacks are running at once")
		if end := begin(); end != nil {
			defer end()
		}
		if !lively || r.done {
			return
		}
		r.inCallback = true
		defer func() { r.inCallback = false }()
		for range r.in.below(4) {
			r.step()
		}
		if r.in.below(16) == 1 {
			r.panics++
			panic(errPlanted)
		}
	}
}

// onLoop runs op in the current callback, or else in a post.
func (r *loopRun) onLoop(op func()) {
	if r.inCallback {
		op()
		return
	}
	r.postFunc(func() {
		r.inCallback = true
		op()
		r.inCallback = false
	})
}

func (r *loopRun) post() { r.postFunc(func() {}) }

func (r *loopRun) postFunc(f func()) {
	number, queued := r.posted, r.posted-r.ran
	err := r.loop.Post(r.callback(func() func() {
		r.check(number == r.ran, "post %d ran in place %d", number, r.ran)
		r.ran++
		f()
		return nil
	}))
	var allowed bool
	switch {
	case err == nil:
		r.posted++
		allowed = !r.closed && queued < r.postLimit
	case errors.Is(err, loop.ErrFull):
		allowed = !r.closed && queued+r.scopePosts >= r.postLimit
	case errors.Is(err, loop.ErrClosed):
		allowed = r.closed
	}
	r.check(allowed, "Post = %v with %d of %d queued; closed: %t", err, queued, r.postLimit, r.closed)
}

// burst repeats an operation, often more times than a turn's share.
func (r *loopRun) burst() {
	r.onLoop(func() {
		if r.bursts++; r.bursts > 3 {
			return
		}
		ops := [...]func(){r.afterFunc, r.resetTimer, r.stopTimer, r.post, r.scheduleAttached, r.addLease}
		op, count := ops[r.in.below(len(ops))], 3*r.in.below(200)
		if r.in.below(32) == 1 {
			count += 4096 // the loop will give memory back afterwards
		}
		noise := make([]byte, 16*count)
		_, _ = rand.NewChaCha8([32]byte{r.in.byte()}).Read(noise) // never fails

		rest := r.in.data
		r.in.data, r.inBurst = noise, true
		for range count {
			op()
		}
		r.in.data, r.inBurst = rest, false
		if r.in.below(16) == 1 {
			r.close()
		}
	})
}

// stall blocks the loop in a callback, while the test's goroutine carries on.
func (r *loopRun) stall() {
	r.onLoop(func() {
		s, d := &r.stalls, r.positiveDelay()
		if now := verge.Now(); s.until != now {
			s.from = now
		}
		s.ongoing, r.inCallback = true, false
		r.mu.Unlock()
		time.Sleep(d)
		r.mu.Lock()
		s.ongoing, r.inCallback = false, true
		s.until, s.total = verge.Now(), s.total+d
	})
}

func (r *loopRun) newScope() { r.scopes = append(r.scopes, &modelScope{Scope: r.loop.NewScope()}) }

// scope returns a scope, or nil for the loop itself.
func (r *loopRun) scope() *modelScope {
	if r.in.below(2) == 0 {
		return nil
	}
	return pick(r.in, r.scopes)
}

func (s *modelScope) isClosed() bool { return s != nil && s.closed }

// A maker is a loop or a scope.
type maker interface {
	AfterFunc(time.Duration, func()) *loop.Timer
	AtFunc(time.Time, func()) *loop.Timer
	EveryFunc(time.Duration, func(), ...loop.RepeatOption) *loop.Timer
	NewTimer(func()) *loop.Timer
	OnClose(func()) func() bool
}

func (r *loopRun) maker(s *modelScope) maker {
	if s == nil {
		return r.loop
	}
	return s
}

func (r *loopRun) closeScope() {
	s := pick(r.in, r.scopes)
	if s == nil {
		return
	}
	r.check(s.Close() == nil, "Scope.Close failed")
	s.closed = true
	r.scopePosts++
	for _, t := range r.timers {
		t.pending = t.pending && t.scope != s
	}
}

func (r *loopRun) onClose() {
	h, earlier := &modelHook{scope: r.scope(), pending: true}, r.hooks
	r.hooks = append(r.hooks, h)
	if h.scope.isClosed() {
		r.scopePosts++
	}
	h.stop = r.maker(h.scope).OnClose(r.callback(func() func() {
		last := r.closed && r.ran == r.posted
		r.check(h.pending && (last || h.scope.isClosed()), "OnClose func %d ran twice, too soon or though stopped", len(earlier))
		r.check(!slices.ContainsFunc(earlier, func(e *modelHook) bool {
			return e.pending && (e.scope == h.scope || !h.scope.isClosed())
		}), "OnClose func %d ran before an earlier one", len(earlier))
		h.pending = false
		return nil
	}))
}

func (r *loopRun) stopHook() {
	if h := pick(r.in, r.hooks); h != nil {
		r.check(h.stop() == h.pending, "stopping an OnClose func gave %t", !h.pending)
		h.pending = false
	}
}

// closeSomething has the operations that are rare because little can follow them.
func (r *loopRun) closeSomething() {
	switch r.in.below(16) {
	case 1:
		r.close()
	case 2, 3:
		r.closeIdle()
	case 4, 5:
		r.withWheel(r.detach)
	}
}

func (r *loopRun) close() {
	r.closed = true
	if err := r.loop.Close(); err != nil {
		r.t.Error(err)
	}
}
