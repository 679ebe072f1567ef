package loop_test

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

func TestALeaseAddedInABubbleExpiresOnALoopOutsideIt(t *testing.T) {
	eachLoop(t, func(t *testing.T, l *loop.Loop) {
		const timeout = 4 * ms // less than the loop has slept, so its latest reading is no guide
		expired := make(chan verge.Time, 1)
		idle := loop.NewIdle(l, timeout, func(int) { expired <- l.Now() })
		wantAsleep(t, l)
		added := l.Now()
		synctest.Test(t, func(*testing.T) { idle.Add(0) })
		if lasted := receive(t, expired).Sub(added); lasted < timeout {
			t.Errorf("it expired after %v", lasted)
		}
	})
}

func TestALoopOutsideABubbleIsNotRunOrWaitedForInIt(t *testing.T) {
	l, posted := create(t, loop.WithPostLimit(1)), newSignal()
	must(t, l.Post(posted.raise))
	synctest.Test(t, func(t *testing.T) {
		wantPanic(t, "Run", func() { _ = l.Run(t.Context()) })
		wantPanic(t, "PostWait on a full queue", func() { _ = l.PostWait(t.Context(), nop) })
	})
	run(t, l)
	posted.await(t)
}

func TestALoopInABubbleRefusesToWatchAndKeepsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, began := start(t), time.Now()
		_, err := l.Watch(0, loop.Readable, func(loop.Events) {})
		wantErr(t, "Watch", err, errors.ErrUnsupported)
		must(t, l.Sleep(t.Context(), day))
		wantEqual(t, "the time slept", time.Since(began), day)
	})
}
