package fuzz

import (
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

const (
	day     = 24 * time.Hour
	century = 36_525 * day
)

// A thousand timers, each re-armed for anything from a nanosecond to two years.
func TestWheelIsExactForACentury(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	now := verge.Time(-century / 2)
	w := verge.New[verge.Time](now)
	arm := func() {
		at := now.Add(1 + time.Duration(rng.Int64N(1<<(56-rng.IntN(2)*rng.IntN(57)))))
		w.Schedule(at, at)
	}
	for range 1000 {
		arm()
	}
	fired := 0
	for now < verge.Time(century/2) {
		now, _ = w.Next()
		for _, at := range w.Expired(now) {
			if at != now {
				t.Fatalf("a timer due at %d fired at %d", at, now)
			}
			fired++
			arm()
		}
	}
	if err := w.Verify(); err != nil {
		t.Fatal(err)
	}
	if first, _ := w.Earliest(); first <= now || w.Len() != 1000 {
		t.Fatalf("at %d there are %d timers, the first due at %d", now, w.Len(), first)
	}
	t.Logf("%d timers fired", fired)
}

// A repeat keeps its grid for a century, and whatever it arms is still on time.
func TestLoopIsExactForACentury(t *testing.T) {
	const period = century / 400
	synctest.Test(t, func(t *testing.T) {
		l, err := loop.Start(loop.WithoutPoller())
		if err != nil {
			t.Fatal(err)
		}
		calls := map[string]int{}
		called := func(kind string, due verge.Time, slack time.Duration) {
			calls[kind]++
			if late := l.Now().Sub(due); late < 0 || late > slack {
				t.Errorf("call %d of the %s is %v late", calls[kind], kind, late)
			}
		}
		idle := loop.NewIdle(l, time.Minute, func(due verge.Time) { called("lease", due, time.Minute) }, loop.IdleSlack(time.Minute))
		longest := l.AfterFunc(math.MaxInt64, func() { t.Error("the longest delay fired") })
		grid := l.Now()
		l.EveryFunc(period, func() {
			grid = grid.Add(period)
			called("repeat", grid, 0)
			l.AfterFunc(time.Microsecond, func() { called("timer", grid.Add(time.Microsecond), 0) })
			idle.Add(grid.Add(time.Minute))
		})

		time.Sleep(century + time.Hour)
		if !longest.Stop() {
			t.Error("the longest delay is no longer pending")
		}
		shutDown(t, l)
		if calls["repeat"] != 400 || calls["timer"] != 400 || calls["lease"] != 400 {
			t.Errorf("the calls were %v, want 400 of each", calls)
		}
	})
}

func shutDown(t *testing.T, l *loop.Loop) {
	t.Helper()
	err := l.Close()
	if <-l.Done(); err != nil || l.Err() != nil {
		t.Errorf("Close = %v and Err = %v", err, l.Err())
	}
}
