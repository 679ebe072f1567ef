package poller_test

import (
	"errors"
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop/internal/poller"
	"github.com/verge/verge/loop/internal/pollertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, b pollertest.Backend) poller.Poller {
	t.Helper()
	p, err := b.Open()
	must(t, err)
	t.Cleanup(func() { must(t, p.Close()) })
	return p
}

// sleep waits until d has passed, and returns how many waits that took.
func sleep(t *testing.T, p poller.Poller, d time.Duration) (waits int) {
	t.Helper()
	deadline := verge.Now().Add(d)
	for now := deadline.Add(-d); now < deadline; now = verge.Now() {
		_, err := p.Wait(now, deadline, 0)
		must(t, err)
		waits++
	}
	return waits
}

// wakeSoon calls Wake during the wait that the caller is about to start.
func wakeSoon(p poller.Poller) (done <-chan struct{}) {
	c := make(chan struct{})
	time.AfterFunc(time.Millisecond, func() {
		p.Wake()
		close(c)
	})
	return c
}

func TestWaitEndsAtTheDeadline(t *testing.T) {
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		for _, d := range []time.Duration{1, time.Microsecond, 3 * time.Millisecond, 100 * time.Microsecond} {
			if waits := sleep(t, p, d); waits > 5 {
				t.Errorf("%v took %d waits", d, waits)
			}
		}
	})
}

func TestWakeEndsAnyWait(t *testing.T) {
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		now := verge.Now()
		for _, span := range [][2]verge.Time{
			{now, poller.Forever},
			{now, poller.Forever - 1},
			{math.MinInt64, math.MinInt64 + 1<<61}, // more seconds than 32 bits hold
			{math.MinInt64, poller.Forever - 1},
		} {
			done := wakeSoon(p)
			_, err := p.Wait(span[0], span[1], 0)
			must(t, err)
			<-done
		}
	})
}

func TestWakesCoalesceAndEndTheNextWait(t *testing.T) {
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		for range 100 {
			p.Wake()
		}
		_, err := p.Wait(verge.Now(), poller.Forever, 0)
		must(t, err)
		if waits := sleep(t, p, 2*time.Millisecond); waits > 5 {
			t.Errorf("the wake-ups ended %d more waits", waits)
		}
	})
}

func TestWaitAndWakeDoNotAllocate(t *testing.T) {
	if runtime.GOOS == "js" {
		t.Skip("the runtime itself allocates whenever it waits for JavaScript")
	}
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) {
		p := open(t, b)
		if n := testing.AllocsPerRun(20, func() {
			p.Wake()
			sleep(t, p, 50*time.Microsecond)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestPortableFollowsTheFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		const century = 100 * 365 * 24 * time.Hour
		if waits := sleep(t, open(t, pollertest.Portable), century); waits != 1 || time.Since(start) != century {
			t.Errorf("a century took %d waits and %v", waits, time.Since(start))
		}
	})
}

func TestPortableRefusesDescriptors(t *testing.T) {
	p, k := open(t, pollertest.Portable), poller.Key{}
	for _, err := range []error{p.Add(k, poller.Readable), p.Modify(k, poller.Readable), p.Remove(k)} {
		if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %v, want ErrUnsupported", err)
		}
	}
}
