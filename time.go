package verge

import (
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/verge/verge/internal/stdclock"
)

// A Time is a count of nanoseconds on a monotonic axis. A wheel accepts any
// origin and every value. Times and their methods are safe for any goroutine.
type Time int64

// origin is the moment at which Now reads zero.
var origin = time.Now()

// Now reads the monotonic clock, which changes to the wall clock do not move. On
// Windows that is the performance counter, which is finer than package time's clock.
// Inside a testing/synctest bubble it follows the fake clock. Any goroutine may
// call it.
func Now() Time { return Time(sinceOrigin()) }

// At converts t to the axis of [Now]. A t without a monotonic reading is placed
// by the wall clock as it stands at the call. Any goroutine may call it.
//
// On Windows, time.Now moves once a clock tick, so At rounds up by about 17 ms: by
// then time.Now has reached t. For a precise deadline there, add to [Now].
func At(t time.Time) Time {
	at := Time(t.Sub(origin))
	switch {
	case at == math.MaxInt64 || at == math.MinInt64:
		return at
	case stdclock.HasMonotonic(t):
		return fromRuntime(at)
	case !stdclock.HasMonotonic(time.Now()): // a fake clock, which is a wall clock only
		return at
	}
	return fromRuntime(at.Add(wallSkew.current(measureSkew)))
}

// A skew is how far one clock has gained on another since origin. Readings of it
// jitter, and equal times must convert equally, so it is remembered and changed
// only for a real step.
type skew struct{ known atomic.Int64 }

// wallSkew is how far package time's monotonic clock has gained on its wall clock.
var wallSkew skew

// jitter is how far two readings of a skew can differ when neither clock has stepped.
var jitter = func() time.Duration {
	switch runtime.GOOS {
	case "js": // the wall clock counts milliseconds, and in a browser the other may too
		return 3 * time.Millisecond
	case "windows":
		return time.Millisecond
	}
	return 10 * time.Microsecond
}()

func measureSkew() time.Duration {
	now := time.Now()
	return now.Sub(origin) - now.Round(0).Sub(origin)
}

// current returns the remembered skew, which it first replaces if measure shows a step.
func (s *skew) current(measure func() time.Duration) time.Duration {
	known := time.Duration(s.known.Load())
	if (measure() - known).Abs() <= jitter {
		return known
	}
	// An interruption between the two clock reads only ever adds to a reading.
	if least := min(measure(), measure()); (least - known).Abs() > jitter {
		s.known.Store(int64(least))
		return least
	}
	return known
}

// Add returns t+d, or the nearest Time if that is out of range.
func (t Time) Add(d time.Duration) Time {
	switch sum := t + Time(d); {
	case (sum < t) == (d < 0):
		return sum
	case d < 0:
		return math.MinInt64
	default:
		return math.MaxInt64
	}
}

// Sub returns t-u, or the nearest Duration if that is out of range.
func (t Time) Sub(u Time) time.Duration {
	switch diff := t - u; {
	case (diff < 0) == (t < u):
		return time.Duration(diff)
	case t < u:
		return math.MinInt64
	default:
		return math.MaxInt64
	}
}

// key maps t to an unsigned number of the same order, for slot arithmetic.
func (t Time) key() uint64 { return uint64(t) ^ 1<<63 }

func timeOf(key uint64) Time { return Time(key ^ 1<<63) }
