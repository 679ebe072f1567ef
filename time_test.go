package verge

import (
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestAddAndSubSaturate(t *testing.T) {
	var operands []int64
	for _, edge := range []int64{0, 1 << 31, 1 << 62, -1 << 62, math.MaxInt64} {
		operands = append(operands, edge-1, edge, edge+1, edge+2) // the last wraps to the least
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		operands = append(operands, int64(rng.Uint64()), int64(rng.Uint64())>>rng.IntN(64))
	}
	nearest := func(x *big.Int) int64 {
		switch {
		case x.IsInt64():
			return x.Int64()
		case x.Sign() < 0:
			return math.MinInt64
		}
		return math.MaxInt64
	}
	for _, a := range operands {
		for _, b := range operands {
			x, y := big.NewInt(a), big.NewInt(b)
			if got, want := Time(a).Add(time.Duration(b)), nearest(new(big.Int).Add(x, y)); int64(got) != want {
				t.Fatalf("%d + %d = %d, want %d", a, b, got, want)
			}
			if got, want := Time(a).Sub(Time(b)), nearest(new(big.Int).Sub(x, y)); int64(got) != want {
				t.Fatalf("%d - %d = %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestAtIsOnTheAxisOfNow(t *testing.T) {
	before := Now()
	moment := time.Now()
	after := Now()
	at := At(moment)
	if runtime.GOOS != "windows" && (at < before || at > after) { // see TestAtIsTheEndOfATick
		t.Errorf("At = %d, want from %d to %d", at, before, after)
	}
	if got := At(moment.Add(time.Hour)).Sub(at); got != time.Hour {
		t.Errorf("an hour later is %v later", got)
	}
}

func TestNowAndAtFollowAFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, later := Now(), At(time.Now().Add(time.Hour))
		time.Sleep(time.Hour)
		if now := Now(); now != later || now.Sub(start) != time.Hour {
			t.Errorf("an hour after %d it is %d, and At gave %d", start, now, later)
		}
	})
}

func TestAtSaturates(t *testing.T) {
	if got := At(time.Time{}); got != math.MinInt64 {
		t.Errorf("At(year 1) = %d", got)
	}
	if got := At(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)); got != math.MaxInt64 {
		t.Errorf("At(year 9999) = %d", got)
	}
}

func TestAtPlacesAWallTimeByTheWallClock(t *testing.T) {
	moment := time.Now().Add(time.Hour)
	if apart := At(moment.Round(0)).Sub(At(moment)).Abs(); apart > time.Minute {
		t.Errorf("without its monotonic reading a time moves by %v", apart)
	}
}

func TestAtGivesOneTimeOneAnswer(t *testing.T) {
	moment := time.Now().Add(time.Hour)
	for _, moment := range []time.Time{moment, moment.Round(0)} {
		answers := map[Time]bool{}
		for start := time.Now(); time.Since(start) < 50*time.Millisecond; {
			answers[At(moment)] = true
		}
		if len(answers) > 2 { // the wall clock may be set meanwhile
			t.Errorf("%d answers for %v", len(answers), moment)
		}
	}
}

func TestAtOnAFakeClockLeavesTheRealSkewAlone(t *testing.T) {
	defer wallSkew.known.Store(wallSkew.known.Swap(int64(time.Hour)))
	synctest.Test(t, func(t *testing.T) {
		if at, now := At(time.Now()), Now(); at != now {
			t.Errorf("At = %d, want %d", at, now)
		}
	})
	if got := time.Duration(wallSkew.known.Load()); got != time.Hour {
		t.Errorf("the skew is now %v", got)
	}
}

func TestNowDoesNotAllocate(t *testing.T) {
	if n := testing.AllocsPerRun(100, func() { Now() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestSkewChangesOnlyForARealStep(t *testing.T) {
	const hour, ms = time.Hour, time.Millisecond
	var s skew
	for _, c := range []struct {
		name     string
		readings []time.Duration // the last one repeats
		want     time.Duration
	}{
		{"jitter", []time.Duration{80}, 0},
		{"one interrupted reading", []time.Duration{50 * ms, 40}, 0},
		{"two interrupted readings", []time.Duration{50 * ms, 30 * ms, 40}, 0},
		{"the wall clock goes back", []time.Duration{hour + 70, hour, hour + ms}, hour},
		{"jitter after the step", []time.Duration{hour - 60}, hour},
		{"the wall clock goes forward", []time.Duration{-hour}, -hour},
	} {
		got := s.current(func() time.Duration {
			reading := c.readings[0]
			if len(c.readings) > 1 {
				c.readings = c.readings[1:]
			}
			return reading
		})
		if got != c.want {
			t.Errorf("%s: the skew is %v, want %v", c.name, got, c.want)
		}
	}
}
