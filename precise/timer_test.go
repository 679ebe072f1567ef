package precise_test

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/precise"
)

// waits has each way to wait for d.
var waits = map[string]func(d time.Duration){
	"Sleep": precise.Sleep,
	"After": func(d time.Duration) { <-precise.After(d) },
	"Reset": func(d time.Duration) {
		t := precise.NewTimer(time.Hour)
		t.Reset(d)
		<-t.C
	},
	"AfterFunc": func(d time.Duration) {
		done := make(chan struct{})
		precise.AfterFunc(d, func() { close(done) })
		<-done
	},
	"Ticker": func(d time.Duration) {
		t := precise.NewTicker(d)
		defer t.Stop()
		<-t.C
	},
	"WithTimeout": func(d time.Duration) {
		ctx, cancel := precise.WithTimeout(context.Background(), d)
		defer cancel()
		<-ctx.Done()
	},
	"Table": func(d time.Duration) {
		done := make(chan struct{})
		precise.NewTable(func(int, int) { close(done) }).Set(1, 1, d)
		<-done
	},
}

// together runs f on n goroutines, each with its own seeded generator.
func together(n int, f func(g int, rng *rand.Rand)) {
	var wg sync.WaitGroup
	for g := range n {
		wg.Go(func() { f(g, rand.New(rand.NewPCG(1, uint64(g)))) })
	}
	wg.Wait()
}

func upTo(rng *rand.Rand, limit time.Duration) time.Duration {
	return 1 + time.Duration(rng.Int64N(int64(limit)))
}

// eventually waits for a condition that must come to hold.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(ms) {
		if time.Since(began) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestNoWaitEndsEarly(t *testing.T) {
	for name, wait := range waits {
		t.Run(name, func(t *testing.T) {
			together(4, func(_ int, rng *rand.Rand) {
				for range 50 {
					d, began := upTo(rng, ms), verge.Now()
					wait(d)
					if waited := verge.Now().Sub(began); waited < d {
						t.Errorf("a wait of %v ended after %v", d, waited)
					}
				}
			})
		})
	}
}

// Each arming that Reset or Stop does not report as pending must end in one call.
func TestResetAndStopRaceWithFiring(t *testing.T) {
	var owed atomic.Int64
	timers := make([]*precise.Timer, 3000)
	together(4, func(g int, rng *rand.Rand) {
		for i := g; i < len(timers); i += 4 {
			owed.Add(1)
			timers[i] = precise.AfterFunc(upTo(rng, 5*ms), func() { owed.Add(-1) })
		}
	})
	together(4, func(_ int, rng *rand.Rand) {
		for range 50_000 {
			switch timer := timers[rng.IntN(len(timers))]; {
			case rng.IntN(8) == 0:
				if timer.Stop() {
					owed.Add(-1)
				}
			case !timer.Reset(upTo(rng, 2*ms)):
				owed.Add(1)
			}
		}
	})
	eventually(t, "every func was called", func() bool { return owed.Load() <= 0 })
	for _, timer := range timers {
		if timer.Stop() {
			t.Fatal("a timer is still pending after all the calls that were owed")
		}
	}
	if n := owed.Load(); n != 0 {
		t.Errorf("%d calls too many", -n)
	}
}

func TestAPostponedFuncWaitsForItsLastDeadline(t *testing.T) {
	together(4, func(_ int, rng *rand.Rand) {
		for range 30 {
			fired := make(chan verge.Time, 1)
			timer := precise.AfterFunc(time.Hour, func() { fired <- verge.Now() })
			var deadline verge.Time
			for range 20 {
				d := 200*us + upTo(rng, 100*us)
				if deadline = verge.Now().Add(d); !timer.Reset(d) {
					<-fired // it had fired already, and is armed again
				}
			}
			if at := <-fired; at < deadline {
				t.Errorf("fired %v early", deadline.Sub(at))
			}
		}
	})
}
