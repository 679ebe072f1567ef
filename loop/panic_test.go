package loop_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// callers are the ways to have a loop call some funcs in order, all at once. Each
// is called on the loop.
var callers = map[string]func(*testing.T, *loop.Loop, ...func()){
	"timers": func(_ *testing.T, l *loop.Loop, fs ...func()) {
		for _, f := range fs {
			l.AfterFunc(0, f)
		}
	},
	"repeats": func(_ *testing.T, l *loop.Loop, fs ...func()) {
		for _, f := range fs {
			l.EveryFunc(time.Hour, f, loop.FirstAfter(0))
		}
	},
	"posts": func(t *testing.T, l *loop.Loop, fs ...func()) {
		for _, f := range fs {
			check(t, l.Post(f))
		}
	},
	"an attached wheel": func(_ *testing.T, l *loop.Loop, fs ...func()) {
		w := loop.Attach(l, func(_ verge.ID, f func()) { f() })
		for _, f := range fs {
			w.Schedule(l.TurnStart(), f)
		}
	},
	"leases": func(_ *testing.T, l *loop.Loop, fs ...func()) {
		next := 0 // leases come in no order
		idle := loop.NewIdle(l, ms, func(struct{}) {
			next++
			fs[next-1]()
		})
		for range fs {
			idle.Add(struct{}{})
		}
	},
	"a scope's OnClose": func(t *testing.T, l *loop.Loop, fs ...func()) {
		scope := l.NewScope()
		for _, f := range fs {
			scope.OnClose(f)
		}
		check(t, scope.Close())
	},
	"OnClose": func(t *testing.T, l *loop.Loop, fs ...func()) {
		for _, f := range fs {
			l.OnClose(f)
		}
		check(t, l.Close())
	},
	"posts while closing": func(t *testing.T, l *loop.Loop, fs ...func()) {
		for _, f := range fs {
			check(t, l.Post(f))
		}
		check(t, l.Close())
	},
}

func TestWithAHandlerAPanicLosesNothing(t *testing.T) {
	for name, call := range callers {
		t.Run(name, func(t *testing.T) {
			eachBackend(t, func(t *testing.T, backend loop.Option) {
				got := make(chan string, 8)
				l := start(t, backend, loop.WithPanicHandler(func(v any) { got <- fmt.Sprint("handled ", v) }))
				must(t, l.Post(func() {
					call(t, l, func() { got <- "first" }, func() { panic("second") }, func() { got <- "third" })
				}))
				wantSlice(t, "the calls", []string{receive(t, got), receive(t, got), receive(t, got)},
					"first", "handled second", "third")
				shut(t, l)
				wantErr(t, "Err", l.Err(), nil)
				wantEqual(t, "the number of further calls", len(got), 0)
			})
		})
	}
}

func TestARepeatAndDoSurviveTheirOwnPanics(t *testing.T) {
	panics := 0
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		l.EveryFunc(10*ms, func() { panic("grid") })
		l.EveryFunc(10*ms, func() { panic("fixed delay") }, loop.FixedDelay())
		do(t, l, func() { panic("do") })
		pass(35 * ms)
		wantEqual(t, "the number of panics", panics, 7)
	}, loop.WithPanicHandler(func(any) { panics++ }))
}

func TestGoexitInACallbackStopsTheLoop(t *testing.T) {
	for name, call := range callers {
		t.Run(name, func(t *testing.T) {
			onFakeClock(t, func(t *testing.T, l *loop.Loop) {
				closed := false
				must(t, l.Post(func() {
					call(t, l, runtime.Goexit)
					l.OnClose(func() { closed = true })
				}))
				wantClosed(t, l)
				wantErr(t, "Err", l.Err(), loop.ErrGoexit)
				wantEqual(t, "whether OnClose ran", closed, true)
			}, loop.WithPanicHandler(func(v any) { t.Errorf("the handler was given %v", v) }))
		})
	}
}

func TestALoopEndsIfTheCallerOfRunRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, closed := create(t, loop.WithoutPoller()), false
		l.OnClose(func() { closed = true })
		l.AfterFunc(0, func() { panic("the callback's own words") })
		wantPanic(t, "Run", func() { _ = l.Run(t.Context()) })
		wantClosed(t, l)
		if err := l.Err(); !closed || err == nil || !strings.Contains(err.Error(), "own words") {
			t.Errorf("Err returned %v (OnClose ran: %v)", err, closed)
		}
	})
}

func TestWithoutAHandlerAPanicEndsTheProgram(t *testing.T) {
	const child = "VERGE_TEST_PANIC"
	if os.Getenv(child) != "" {
		l := start(t)
		l.AfterFunc(0, func() { panic("the callback's own words") })
		time.Sleep(hangGuard)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		t.Skipf("the test cannot run itself here: %v", err)
	}
	// The trace must lead to the callback, not only to the loop.
	if err == nil || !strings.Contains(string(out), "panic: the callback's own words") || !strings.Contains(string(out), t.Name()+".func") {
		t.Errorf("the program ended with %v and printed:\n%s", err, out)
	}
}
