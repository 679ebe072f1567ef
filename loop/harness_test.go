package loop_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

// The tests are of two kinds. Those that use eachBackend or eachLoop run in real
// time on every back end, and assert order and "never early". Those that use
// onFakeClock run inside testing/synctest, and assert exact times.

const (
	us   = time.Microsecond
	ms   = time.Millisecond
	day  = 24 * time.Hour
	year = 365 * day

	hangGuard = time.Minute
)

// quick reports whether the run should be small enough to repeat many times.
func quick() bool { return testing.Short() || raceDetector }

// scaled returns the size of a crowd: n, or a fiftieth of it in a quick run.
func scaled(n int) int {
	if quick() {
		return n / 50
	}
	return n
}

// rounds returns how often to try something: n, or a quarter of it in a quick run.
func rounds(n int) int {
	if quick() {
		return n / 4
	}
	return n
}

func nop() {}

// use returns the option that selects b.
func use(b pollertest.Backend) loop.Option {
	if b.Name == pollertest.Portable.Name {
		return loop.WithoutPoller()
	}
	return loop.WithBackend(b.Open)
}

func eachBackend(t *testing.T, test func(t *testing.T, backend loop.Option)) {
	t.Helper()
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) { test(t, use(b)) })
}

// eachLoop runs test with a running loop, on every back end.
func eachLoop(t *testing.T, test func(*testing.T, *loop.Loop), opts ...loop.Option) {
	t.Helper()
	eachBackend(t, func(t *testing.T, backend loop.Option) { test(t, start(t, append(opts, backend)...)) })
}

// onFakeClock runs test with a running loop, inside testing/synctest.
func onFakeClock(t *testing.T, test func(*testing.T, *loop.Loop), opts ...loop.Option) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, start(t, append(opts, loop.WithoutPoller())...)) })
}

// pass lets d pass on the fake clock, and the loop finish what is then due.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// start returns a running loop that is closed by the end of the test.
func start(t *testing.T, opts ...loop.Option) *loop.Loop {
	t.Helper()
	l, err := loop.Start(opts...)
	must(t, err)
	t.Cleanup(func() { shut(t, l) })
	return l
}

// create is like start, but leaves running the loop to the caller.
func create(t *testing.T, opts ...loop.Option) *loop.Loop {
	t.Helper()
	l, err := loop.New(opts...)
	must(t, err)
	t.Cleanup(func() { shut(t, l) })
	return l
}

// shut closes l and waits until it has stopped.
func shut(t *testing.T, l *loop.Loop) {
	t.Helper()
	check(t, l.Close())
	receive(t, l.Done())
}

// run calls Run on another goroutine, and delivers its result.
func run(t *testing.T, l *loop.Loop) <-chan error {
	result := make(chan error, 1)
	go func() { result <- l.Run(t.Context()) }()
	return result
}

// do runs f on the loop and waits for it.
func do(t *testing.T, l *loop.Loop, f func()) {
	t.Helper()
	must(t, l.Do(t.Context(), f))
}

// stall holds the loop in a callback until resume is called.
func stall(t *testing.T, l *loop.Loop) (resume func()) {
	t.Helper()
	stalled, resumed := newSignal(), newSignal()
	t.Cleanup(resumed.raise)
	must(t, l.Post(func() {
		stalled.raise()
		<-resumed.c
	}))
	stalled.await(t)
	return resumed.raise
}

// settle waits for a few whole turns, so that whatever was ready or due has run.
func settle(t *testing.T, l *loop.Loop) {
	t.Helper()
	for range 3 {
		must(t, l.Sleep(t.Context(), 1))
		do(t, l, nop)
	}
}

// wantAsleep fails if the loop goes on turning with nothing to do.
func wantAsleep(t *testing.T, l *loop.Loop) {
	t.Helper()
	settle(t, l)
	before := l.Stats().Turns
	time.Sleep(5 * ms)
	if turns := l.Stats().Turns - before; turns > 5 {
		t.Errorf("the loop made %d turns with nothing to do", turns)
	}
}

// A signal is raised at least once, and awaited.
type signal struct {
	c     chan struct{}
	raise func()
}

func newSignal() signal {
	c := make(chan struct{})
	return signal{c, sync.OnceFunc(func() { close(c) })}
}

func (s signal) await(t *testing.T) {
	t.Helper()
	receive(t, s.c)
}

func receive[T any](t *testing.T, c <-chan T) T {
	t.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(hangGuard):
		t.Fatalf("nothing arrived in %v", hangGuard)
		panic("unreachable")
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for begun := time.Now(); !holds(); time.Sleep(100 * us) {
		if time.Since(begun) > hangGuard {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// together runs f(0) to f(n-1), each on a goroutine of its own, and waits for them.
func together(n int, f func(int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) })
	}
	wg.Wait()
}

// A journal records what ran and when, as in "a@5ms".
type journal struct {
	begun   time.Time
	mu      sync.Mutex
	entries []string
}

func newJournal() *journal { return &journal{begun: time.Now()} }

func (j *journal) add(name string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, fmt.Sprint(name, "@", time.Since(j.begun)))
}

// note returns a callback that adds name.
func (j *journal) note(name string) func() { return func() { j.add(name) } }

func (j *journal) want(t *testing.T, want ...string) {
	t.Helper()
	j.mu.Lock()
	defer j.mu.Unlock()
	wantSlice(t, "the journal", j.entries, want...)
}

// forbidden returns a callback that fails the test.
func forbidden(t *testing.T, what string) func() {
	return func() { t.Errorf("%s ran", what) }
}

// must stops the test on an error. In callbacks and other goroutines, use check.
func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func wantErr(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s returned %v, want %v", what, got, want)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantSlice[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantPanic(t *testing.T, what string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		switch r := recover().(type) {
		case nil:
			t.Errorf("%s did not panic", what)
		case runtime.Error:
			t.Errorf("%s crashed without saying why: %v", what, r)
		}
	}()
	f()
}

// upTo returns 0 to n-1.
func upTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i
	}
	return s
}
