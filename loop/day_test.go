package loop_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/verge/verge/loop"
)

// A day of arming, resetting and stopping, from both sides of the loop. Every
// timer must fire at the nanosecond last asked for, or not at all.
func TestADayOfTimers(t *testing.T) {
	onFakeClock(t, func(t *testing.T, l *loop.Loop) {
		rng := rand.New(rand.NewPCG(5, 5))
		var timers [50]*loop.Timer
		var due [len(timers)]time.Time // zero unless pending
		fired, hours := 0, 0
		for i := range timers {
			timers[i] = l.NewTimer(func() {
				if !time.Now().Equal(due[i]) {
					t.Errorf("timer %d fired at %v, and was due at %v", i, time.Now(), due[i])
				}
				due[i] = time.Time{}
				fired++
			})
		}
		change := func() {
			i := rng.IntN(len(timers))
			pending := !due[i].IsZero()
			if rng.IntN(5) == 0 {
				due[i] = time.Time{}
				wantEqual(t, "Stop", timers[i].Stop(), pending)
				return
			}
			d := time.Duration(rng.Int64N(1 << (20 + rng.IntN(26))))
			due[i] = time.Now().Add(d)
			wantEqual(t, "Reset", timers[i].Reset(d), pending)
		}
		l.EveryFunc(time.Hour, func() { hours++ })

		steps := rounds(960)
		for range steps {
			if rng.IntN(2) == 0 {
				do(t, l, change)
			} else {
				change()
			}
			pass(day / time.Duration(steps))
			do(t, l, nop) // orders what callbacks wrote before the next change
		}
		do(t, l, func() { wantEqual(t, "the number of hours", hours, 24) })
		pass(day)
		shut(t, l)
		wantEqual(t, "the deadlines left", due, [len(timers)]time.Time{})
		wantEqual(t, "Fired", l.Stats().Fired, uint64(fired+hours))
	})
}
