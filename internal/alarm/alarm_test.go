package alarm

import (
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
)

const us, ms = time.Microsecond, time.Millisecond

// rings returns an alarm with the given leeway, and the times at which it rings.
func rings(l leeway) (*Alarm, chan verge.Time) {
	c := make(chan verge.Time, 8)
	a := New(func() { c <- verge.Now() })
	a.leeway = l
	return a, c
}

func TestRingsAtTheLatestTimeSetAndOnceMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, c := rings(0)
		start := verge.Now()
		a.Set(start.Add(ms))
		a.Set(start.Add(time.Second))
		a.BackUp(start.Add(time.Second))
		time.Sleep(2 * time.Hour)
		synctest.Wait()
		close(c)
		var got []time.Duration
		for at := range c {
			got = append(got, at.Sub(start))
		}
		if want := []time.Duration{time.Second, time.Second + backupDelay}; !slices.Equal(got, want) {
			t.Errorf("rang after %v, want %v", got, want)
		}
	})
}

func TestRingsAtOnceForAPastTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, c := rings(8)
		defer a.Stop()
		start := verge.Now()
		a.Set(math.MinInt64)
		if at := <-c; at != start {
			t.Errorf("rang after %v", at.Sub(start))
		}
	})
}

func TestStaysSilent(t *testing.T) {
	for name, silence := range map[string]func(*Alarm){
		"after Stop":          (*Alarm).Stop,
		"after Close":         func(a *Alarm) { _ = a.Close() },
		"for the end of time": func(a *Alarm) { a.Set(math.MaxInt64) },
	} {
		synctest.Test(t, func(t *testing.T) {
			a, c := rings(0)
			defer a.Stop()
			a.Set(verge.Now().Add(ms))
			silence(a)
			if time.Sleep(2 * time.Hour); len(c) > 0 {
				t.Errorf("it rang %s", name)
			}
		})
	}
}

func TestRingsOnTheRealClock(t *testing.T) {
	a, c := rings(leewayOf("freebsd"))
	for range 2 { // it can be opened twice, and again after Close
		for range 2 {
			if err := a.Open(); err != nil {
				t.Fatal(err)
			}
		}
		for deadline := verge.Now().Add(2 * ms); verge.Now() < deadline; {
			a.Set(deadline)
			select {
			case <-c:
			case <-time.After(time.Minute):
				t.Fatal("it never rang")
			}
		}
		if err := a.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// The kernels' worst cases, from kqueue_scan in FreeBSD and timer_call_slop in macOS.
var overruns = map[string]func(sleep time.Duration) time.Duration{
	"freebsd": func(sleep time.Duration) time.Duration {
		const tick = 10 * ms // in a virtual machine
		if sleep >= 16*tick {
			return sleep/16 + tick
		}
		return sleep / 16
	},
	"darwin": func(sleep time.Duration) time.Duration { return min(sleep/4, 5*ms) },
	"linux":  func(time.Duration) time.Duration { return 0 },
}

func TestIsOnTimeHoweverFarTheKernelProlongsASleep(t *testing.T) {
	for goos, overrun := range overruns {
		for _, d := range []time.Duration{100 * us, ms, 10 * ms, 200 * ms, time.Second, time.Minute, time.Hour} {
			for percent := time.Duration(0); percent <= 100; percent += 25 {
				synctest.Test(t, func(t *testing.T) {
					a, c := rings(leewayOf(goos))
					deadline, steps := verge.Now().Add(d), 0
					for now := verge.Now(); now < deadline; now = verge.Now() {
						a.Set(deadline)
						slept := (<-c).Sub(now)
						a.Stop()
						time.Sleep(overrun(slept) * percent / 100)
						steps++
					}
					if late := verge.Now().Sub(deadline); late > tolerance || steps > 12 || goos == "linux" && steps > 1 {
						t.Errorf("%s, with %d%% of its overrun: %v took %d steps and was %v late", goos, int(percent), d, steps, late)
					}
				})
			}
		}
	}
}

func TestLeadFollowsTheMedianWithinItsBound(t *testing.T) {
	var l Lead
	for range 100 {
		for _, delay := range []time.Duration{10 * us, 40 * us, time.Second} {
			l.Observe(delay)
		}
	}
	if d := time.Duration(l); d < 30*us || d > 50*us {
		t.Errorf("the lead is %v, want about 40µs", d)
	}
	for range 1000 {
		l.Observe(time.Second)
	}
	if time.Duration(l) != MaxLead {
		t.Errorf("after long delays the lead is %v, want %v", time.Duration(l), MaxLead)
	}
	for range 1000 {
		l.Observe(0)
	}
	if time.Duration(l) > us {
		t.Errorf("after no delays the lead is %v", time.Duration(l))
	}
}

func TestFakeClock(t *testing.T) {
	if FakeClock() {
		t.Error("true outside a bubble")
	}
	synctest.Test(t, func(t *testing.T) {
		for _, d := range []time.Duration{0, 1, 100 * 365 * 24 * time.Hour} { // past the real date too
			if time.Sleep(d); !FakeClock() {
				t.Errorf("false in a bubble at %v", time.Now())
			}
		}
	})
}
