package precise_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/precise"
)

const us, ms = time.Microsecond, time.Millisecond

type timer interface {
	Stop() bool
	Reset(time.Duration) bool
}

type ticker interface {
	Stop()
	Reset(time.Duration)
}

// An api is package precise, or the parts of the standard library that it stands for.
type api struct {
	sleep     func(time.Duration)
	after     func(time.Duration) <-chan time.Time
	newTimer  func(time.Duration) (timer, <-chan time.Time)
	afterFunc func(time.Duration, func()) (timer, <-chan time.Time)
	newTicker func(time.Duration) (ticker, <-chan time.Time)

	zeroTimer  func() timer
	zeroTicker func() ticker

	withTimeout       func(context.Context, time.Duration) (context.Context, context.CancelFunc)
	withDeadline      func(context.Context, time.Time) (context.Context, context.CancelFunc)
	withTimeoutCause  func(context.Context, time.Duration, error) (context.Context, context.CancelFunc)
	withDeadlineCause func(context.Context, time.Time, error) (context.Context, context.CancelFunc)
}

var stdAPI = api{
	time.Sleep, time.After,
	func(d time.Duration) (timer, <-chan time.Time) { t := time.NewTimer(d); return t, t.C },
	func(d time.Duration, f func()) (timer, <-chan time.Time) { t := time.AfterFunc(d, f); return t, t.C },
	func(d time.Duration) (ticker, <-chan time.Time) { t := time.NewTicker(d); return t, t.C },
	func() timer { return new(time.Timer) }, func() ticker { return new(time.Ticker) },
	context.WithTimeout, context.WithDeadline, context.WithTimeoutCause, context.WithDeadlineCause,
}

var preciseAPI = api{
	precise.Sleep, precise.After,
	func(d time.Duration) (timer, <-chan time.Time) { t := precise.NewTimer(d); return t, t.C },
	func(d time.Duration, f func()) (timer, <-chan time.Time) { t := precise.AfterFunc(d, f); return t, t.C },
	func(d time.Duration) (ticker, <-chan time.Time) { t := precise.NewTicker(d); return t, t.C },
	func() timer { return new(precise.Timer) }, func() ticker { return new(precise.Ticker) },
	precise.WithTimeout, precise.WithDeadline, precise.WithTimeoutCause, precise.WithDeadlineCause,
}

// A transcript is the answers that a case got, as text.
type transcript []string

func (tr *transcript) say(answers ...any) { *tr = append(*tr, fmt.Sprintln(answers...)) }

func panicOf(f func()) (message string) {
	defer func() { message = fmt.Sprint(recover()) }()
	f()
	return ""
}

func ready[T any](c <-chan T) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

var errCause = errors.New("the cause")

// parityCases give the same answers however late the timers are.
var parityCases = map[string]func(api, *transcript){
	"no wait": func(a api, tr *transcript) {
		for _, d := range []time.Duration{0, -1, math.MinInt64} {
			a.sleep(d)
			tr.say(ready(a.after(d)))
			done := make(chan struct{})
			t, c := a.afterFunc(d, func() { close(done) })
			<-done
			tr.say(c == nil, t.Stop())
		}
	},
	"the longest wait": func(a api, tr *transcript) {
		var calls atomic.Int32
		f, _ := a.afterFunc(math.MaxInt64, func() { calls.Add(1) })
		t, c := a.newTimer(math.MaxInt64)
		a.sleep(ms)
		tr.say(f.Reset(math.MaxInt64), f.Reset(math.MaxInt64-1), t.Reset(math.MaxInt64))
		a.sleep(ms)
		tr.say(calls.Load(), ready(c), f.Stop(), t.Stop())
	},
	"no stale value after Stop or Reset": func(a api, tr *transcript) {
		t, c := a.newTimer(100 * us)
		tr.say(len(c), cap(c))
		a.sleep(2 * ms)
		tr.say(t.Stop(), ready(c), t.Stop(), t.Reset(100*us))
		a.sleep(2 * ms)
		tr.say(t.Reset(time.Hour), ready(c), t.Reset(100*us))
		<-c
		tr.say(t.Stop())
	},
	"a func that is stopped, reset and reused": func(a api, tr *transcript) {
		calls := make(chan int)
		t, _ := a.afterFunc(time.Hour, func() { calls <- 1 })
		tr.say(t.Stop(), t.Stop(), t.Reset(time.Hour), t.Reset(2*time.Hour), t.Reset(100*us))
		tr.say(<-calls, t.Reset(0), <-calls, t.Stop())
		a.sleep(2 * ms)
		tr.say(ready(calls))
	},
	"a func that resets its own timer": func(a api, tr *transcript) {
		var t timer
		var left atomic.Int32
		left.Store(5)
		answers := make(chan bool, 5)
		t, _ = a.afterFunc(time.Hour, func() { answers <- left.Add(-1) > 0 && t.Reset(50*us) })
		t.Reset(0)
		tr.say(<-answers, <-answers, <-answers, <-answers, <-answers, t.Stop())
	},
	"funcs that block do not hold up others": func(a api, tr *transcript) {
		const n = 600
		started, release := make(chan int), make(chan struct{})
		for range n {
			a.afterFunc(200*us, func() { started <- 1; <-release })
		}
		sum := 0
		for range n {
			sum += <-started
		}
		close(release)
		tr.say(sum)
	},
	"a ticker drops ticks, and has no stale one": func(a api, tr *transcript) {
		t, c := a.newTicker(200 * us)
		tr.say((<-c).IsZero(), (<-c).IsZero(), len(c), cap(c))
		a.sleep(2 * ms)
		t.Stop()
		tr.say(ready(c))
		t.Reset(100 * us)
		<-c
		a.sleep(2 * ms)
		t.Reset(time.Hour)
		tr.say(ready(c))
		t.Stop()
		t.Stop()
	},
	"panics": func(a api, tr *transcript) {
		t, _ := a.newTicker(time.Hour)
		defer t.Stop()
		var none context.Context
		for _, f := range []func(){
			func() { a.newTicker(0) }, func() { a.newTicker(-1) }, func() { t.Reset(0) },
			func() { a.zeroTimer().Stop() }, func() { a.zeroTimer().Reset(1) },
			func() { a.zeroTicker().Stop() }, func() { a.zeroTicker().Reset(1) }, func() { a.zeroTicker().Reset(0) },
			func() { a.withTimeout(none, ms) }, func() { a.withDeadline(none, time.Now()) },
			func() { a.withTimeoutCause(none, ms, nil) }, func() { a.withDeadlineCause(none, time.Now(), nil) },
		} {
			tr.say(panicOf(f))
		}
	},
	"contexts that expire": func(a api, tr *transcript) {
		for _, d := range []time.Duration{-time.Hour, 0, 300 * us} {
			for _, c := range eachContext(a, context.Background(), d) {
				child, cancelChild := context.WithCancel(c)
				if d > 0 {
					<-child.Done()
				}
				c.cancel()
				cancelChild()
				tr.say(c.Err(), context.Cause(c), child.Err(), context.Cause(child))
			}
		}
	},
	"contexts that are cancelled": func(a api, tr *transcript) {
		for _, c := range eachContext(a, context.Background(), time.Hour) {
			tr.say(c.Err(), context.Cause(c))
			c.cancel()
			c.cancel()
			tr.say(c.Err(), context.Cause(c))
		}
	},
	"a parent cancels at once": func(a api, tr *transcript) {
		type key struct{}
		parent, cancel := context.WithCancelCause(context.WithValue(context.Background(), key{}, 7))
		contexts := eachContext(a, parent, time.Hour)
		cancel(errors.New("the parent's cause"))
		for _, c := range append(contexts, eachContext(a, parent, ms)...) {
			tr.say(ready(c.Done()), c.Err(), context.Cause(c), c.Value(key{}), fmt.Sprintf("%T", c.Context))
			c.cancel()
		}
	},
	"deadlines": func(a api, tr *transcript) {
		soon := time.Now().Add(900 * ms)
		parent, cancel := a.withDeadline(context.Background(), soon)
		defer cancel()
		for _, c := range append(eachContext(a, parent, time.Hour), cancellable{parent, cancel}) {
			deadline, ok := c.Deadline()
			tr.say(deadline == soon, ok) //nolint:staticcheck // the very same value, with its monotonic reading
			c.cancel()
		}
		for _, odd := range []time.Time{{}, time.Unix(1<<40, 0), time.Now().Add(time.Hour).Round(0)} {
			ctx, cancel := a.withDeadline(context.Background(), odd)
			deadline, _ := ctx.Deadline()
			tr.say(deadline.Equal(odd), ctx.Err())
			cancel()
		}
	},
}

type cancellable struct {
	context.Context
	cancel context.CancelFunc
}

// eachContext returns a context from each constructor.
func eachContext(a api, parent context.Context, d time.Duration) []cancellable {
	both := func(ctx context.Context, cancel context.CancelFunc) cancellable { return cancellable{ctx, cancel} }
	return []cancellable{
		both(a.withTimeout(parent, d)), both(a.withDeadline(parent, time.Now().Add(d))),
		both(a.withTimeoutCause(parent, d, errCause)), both(a.withDeadlineCause(parent, time.Now().Add(d), errCause)),
	}
}

func wantSameAnswers(t *testing.T, run func(api, *transcript)) {
	t.Helper()
	var want, got transcript
	run(stdAPI, &want)
	run(preciseAPI, &got)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("precise answered\n%q\nand the standard library\n%q", got, want)
	}
}

func TestSameAnswersAsTheStandardLibrary(t *testing.T) {
	pending := precise.AfterFunc(time.Hour, func() {}) // real timers must not disturb a bubble
	defer pending.Stop()
	ticking := precise.NewTicker(ms)
	defer ticking.Stop()
	for name, run := range parityCases {
		t.Run(name, func(t *testing.T) {
			wantSameAnswers(t, run)
			synctest.Test(t, func(t *testing.T) { wantSameAnswers(t, run) })
		})
	}
}

// On a fake clock the times must agree too.
func TestRandomCallsOnAFakeClock(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			wantSameAnswers(t, func(a api, tr *transcript) {
				rng, began := rand.New(rand.NewPCG(seed, 1)), time.Now()
				delay := func() time.Duration { return 1 + time.Duration(rng.Int64N(1<<rng.IntN(33))) }
				var calledAt atomic.Int64
				f, _ := a.afterFunc(delay(), func() { calledAt.Store(int64(time.Since(began))) })
				timer, c := a.newTimer(delay())
				ticker, ticks := a.newTicker(delay())
				for range 200 {
					switch rng.IntN(8) {
					case 0:
						tr.say(f.Reset(delay()), timer.Reset(delay()))
					case 1:
						tr.say(f.Stop(), timer.Stop())
					case 2:
						ticker.Reset(delay())
					case 3:
						tr.say((<-ticks).Sub(began), (<-a.after(delay())).Sub(began))
					case 4:
						ctx, cancel := a.withTimeout(t.Context(), delay())
						<-ctx.Done()
						cancel()
					default:
						a.sleep(delay())
					}
					synctest.Wait()
					tr.say(time.Since(began), calledAt.Load(), ready(c))
				}
				f.Stop()
			})
		})
	}
}

// A run of quick calls outside a bubble lets a shard skip its check for one.
func TestABubbleBesideAFloodOfRealTimers(t *testing.T) {
	for range 50 {
		for range 2000 {
			precise.AfterFunc(time.Hour, func() {}).Stop()
		}
		synctest.Test(t, func(t *testing.T) {
			for range 20 { // new goroutines land on every shard
				go func() {
					began, fired := verge.Now(), make(chan verge.Time)
					precise.AfterFunc(time.Minute, func() { fired <- verge.Now() })
					if waited := (<-fired).Sub(began); waited != time.Minute {
						t.Errorf("a minute's timer fired after %v", waited)
					}
				}()
			}
			time.Sleep(time.Hour)
		})
	}
}

// Package time has no one answer here: its timer fires at once where the real monotonic
// clock is ahead of the bubble's, as on wasm, and otherwise never.
func TestARealTimerThatWasResetInABubbleCanBeResetAgain(t *testing.T) {
	fired := make(chan struct{})
	timer := precise.AfterFunc(time.Hour, func() { close(fired) })
	synctest.Test(t, func(*testing.T) { timer.Reset(ms) })
	precise.Sleep(5 * ms)
	if !timer.Reset(ms) {
		t.Error("it fired by the bubble's clock")
	}
	<-fired
}
