package loop_test

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge/loop"
)

// places are where a call can be made from. Each calls f once, and waits for it.
var places = map[string]func(t *testing.T, l *loop.Loop, f func()){
	"a callback":              do,
	"another loop's callback": func(t *testing.T, _ *loop.Loop, f func()) { do(t, start(t), f) },
	"a callback that has closed the loop": func(t *testing.T, l *loop.Loop, f func()) {
		do(t, l, func() {
			check(t, l.Close())
			f()
		})
	},
	"an OnClose func": func(t *testing.T, l *loop.Loop, f func()) {
		l.OnClose(f)
		shut(t, l)
	},
	"after Close": func(t *testing.T, l *loop.Loop, f func()) {
		shut(t, l)
		f()
	},
}

// receivers make a value of each exported type that belongs to a loop.
var receivers = []func(*loop.Loop) any{
	func(l *loop.Loop) any { return l },
	func(l *loop.Loop) any { return l.NewScope() },
	func(l *loop.Loop) any { return l.AfterFunc(day, nop) },
	func(l *loop.Loop) any { return l.EveryFunc(day, nop) },
	func(l *loop.Loop) any { return loop.NewIdle(l, day, func(int) {}) },
	func(l *loop.Loop) any { return loop.NewIdle(l, day, func(int) {}).Add(0) },
}

// A call that hung would leave its bubble deadlocked, which fails the test.
func TestEveryMethodReturnsWhereverItIsCalled(t *testing.T) {
	for place, from := range places {
		for _, receiver := range receivers {
			var typ reflect.Type
			onFakeClock(t, func(_ *testing.T, l *loop.Loop) { typ = reflect.TypeOf(receiver(l)) })
			for method := range publicMethods(typ) {
				synctest.Test(t, func(t *testing.T) {
					what, l := fmt.Sprintf("%v.%s from %s", typ, method.Name, place), start(t)
					v := reflect.ValueOf(receiver(l))
					from(t, l, func() {
						for _, result := range callPlausibly(t, v, method) {
							if err, ok := result.Interface().(error); ok && !isRefusal(err) {
								t.Errorf("%s returned %v", what, err)
							}
						}
					})
					if ended := time.Now(); !isClosed(l.Done()) && l.Sleep(t.Context(), ms) == nil {
						wantEqual(t, "the length of a Sleep after "+what, time.Since(ended), ms)
					}
				})
			}
		}
	}
}

func isRefusal(err error) bool {
	return errors.Is(err, loop.ErrClosed) || errors.Is(err, loop.ErrInLoop) ||
		errors.Is(err, loop.ErrRunning) || errors.Is(err, errors.ErrUnsupported)
}
