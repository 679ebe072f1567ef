package loop_test

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

func TestInLoop(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		other := start(t)
		wantEqual(t, "InLoop outside", l.InLoop(), false)
		do(t, l, func() {
			wantEqual(t, "InLoop in a callback", l.InLoop(), true)
			wantEqual(t, "InLoop of another loop", other.InLoop(), false)
			together(1, func(int) { wantEqual(t, "InLoop on a callback's goroutine", l.InLoop(), false) })
		})
		l.OnClose(func() { wantEqual(t, "InLoop while closing", l.InLoop(), true) })
		shut(t, l)
		wantEqual(t, "InLoop after Close", l.InLoop(), false)
	})
}

func TestACallbackNeverWaitsForItsOwnLoop(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		do(t, l, func() {
			ran := false
			check(t, l.Do(t.Context(), func() { ran = true }))
			wantEqual(t, "whether Do ran f", ran, true)
			wantErr(t, "Sleep", l.Sleep(t.Context(), ms), loop.ErrInLoop)
			wantErr(t, "PostWait with room", l.PostWait(t.Context(), nop), nil)
			wantErr(t, "PostWait without", l.PostWait(t.Context(), forbidden(t, "a refused post")), loop.ErrInLoop)
		})
	}, loop.WithPostLimit(1))
}

func TestLoopsThatWaitForEachOtherAreToldSo(t *testing.T) {
	a, b := start(t), start(t)
	do(t, a, func() {
		check(t, b.Sleep(t.Context(), us))
		check(t, b.Do(t.Context(), func() {
			wantErr(t, "Do", a.Do(t.Context(), forbidden(t, "a refused func")), loop.ErrInLoop)
			wantErr(t, "Sleep", a.Sleep(t.Context(), us), loop.ErrInLoop)
		}))
	})

	// A wait that is over is no part of a circle, though its goroutine has yet to run.
	for range rounds(100) {
		done := newSignal()
		do(t, a, func() {
			check(t, b.Do(t.Context(), func() {
				check(t, b.Post(func() {
					check(t, a.Do(t.Context(), nop))
					done.raise()
				}))
			}))
		})
		done.await(t)
	}
}

func TestAttachOffARunningLoopPanics(t *testing.T) {
	l, other := start(t), start(t)
	attach := func() { loop.Attach(l, func(verge.ID, int) {}) }
	wantPanic(t, "Attach", attach)
	wantPanic(t, "Detach", func() { loop.Detach(l, verge.New[int](0)) })
	do(t, other, func() { wantPanic(t, "Attach on another loop", attach) })
}

func TestClosingOneMemberClosesItsGroup(t *testing.T) {
	g, err := loop.StartGroup(3)
	must(t, err)
	must(t, g.Next().Close())
	receive(t, g.Done())
}

func TestPostAfterARecoveredPanicIsRefused(t *testing.T) {
	l := create(t)
	must(t, l.Post(func() { panic("planted") }))
	wantPanic(t, "Run", func() { _ = l.Run(t.Context()) })
	wantErr(t, "Post", l.Post(forbidden(t, "a refused post")), loop.ErrClosed)
}

// Every method is called on a zero value, with plausible arguments.
func TestZeroValuesWorkOrNameTheirConstructor(t *testing.T) {
	for _, typ := range []reflect.Type{
		reflect.TypeFor[loop.Loop](), reflect.TypeFor[loop.Timer](), reflect.TypeFor[loop.Lease](),
		reflect.TypeFor[loop.Scope](), reflect.TypeFor[loop.Idle[int]](), reflect.TypeFor[loop.Group](),
	} {
		for method := range publicMethods(reflect.PointerTo(typ)) {
			func() {
				defer func() {
					if p := recover(); p != nil && !strings.Contains(fmt.Sprint(p), "must be made by") {
						t.Errorf("%v.%s: %v", typ, method.Name, p)
					}
				}()
				for _, result := range callPlausibly(t, reflect.New(typ), method) {
					if err, ok := result.Interface().(error); ok {
						t.Errorf("%v.%s returned %v", typ, method.Name, err)
					} else if result.Kind() == reflect.Chan && result.IsNil() {
						t.Errorf("%v.%s returned a nil channel", typ, method.Name)
					}
				}
			}()
		}
	}
}

func TestNothingIsBuiltOnAZeroLoop(t *testing.T) {
	wantPanic(t, "NewScope", func() { new(loop.Loop).NewScope() })
	wantPanic(t, "NewIdle", func() { loop.NewIdle(new(loop.Loop), ms, func(int) {}) })
	wantPanic(t, "Attach", func() { loop.Attach(new(loop.Loop), func(verge.ID, int) {}) })
	wantPanic(t, "Detach", func() { loop.Detach(new(loop.Loop), verge.New[int](0)) })
}

// publicMethods leaves out those of export_test.go, and WatchConn, which needs a socket.
func publicMethods(typ reflect.Type) iter.Seq[reflect.Method] {
	return slices.Values(slices.DeleteFunc(slices.Collect(typ.Methods()), func(m reflect.Method) bool {
		return slices.Contains([]string{"WatchConn", "History", "Copied", "HoldTimers"}, m.Name)
	}))
}

func callPlausibly(t *testing.T, receiver reflect.Value, method reflect.Method) []reflect.Value {
	args := []reflect.Value{receiver}
	for i := 1; i < method.Type.NumIn() && (!method.Type.IsVariadic() || i < method.Type.NumIn()-1); i++ {
		args = append(args, plausible(t, method.Type.In(i)))
	}
	return method.Func.Call(args)
}

func plausible(t *testing.T, typ reflect.Type) reflect.Value {
	switch {
	case typ == reflect.TypeFor[context.Context]():
		return reflect.ValueOf(t.Context())
	case typ == reflect.TypeFor[time.Duration]():
		return reflect.ValueOf(time.Second)
	case typ.Kind() == reflect.Func:
		return reflect.MakeFunc(typ, func([]reflect.Value) []reflect.Value { return nil })
	}
	return reflect.Zero(typ)
}

func TestADefaultLoopFollowsTheFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := start(t, loop.WithSpin(ms)), time.Now()
		must(t, l.Sleep(t.Context(), day))
		wantEqual(t, "the time slept", time.Since(began), day)
	})
}

func TestALoopOutsideABubbleTimesNothingInIt(t *testing.T) {
	l := start(t)
	timer, idle := l.AfterFunc(day, nop), loop.NewIdle(l, time.Hour, func(int) { t.Error("a lease expired") })
	timer.Reset(day)
	synctest.Test(t, func(t *testing.T) {
		wantPanic(t, "AfterFunc", func() { l.AfterFunc(time.Hour, nop) })
		wantPanic(t, "AtFunc", func() { l.AtFunc(time.Now(), nop) })
		wantPanic(t, "EveryFunc", func() { l.EveryFunc(time.Hour, nop) })
		wantPanic(t, "Reset", func() { timer.Reset(time.Hour) })
		wantPanic(t, "Sleep", func() { _ = l.Sleep(t.Context(), time.Hour) })
		wantPanic(t, "Do", func() { _ = l.Do(t.Context(), nop) })
		idle.Add(0) // by the real clock
	})
	settle(t, l)
}
