package verge

import (
	"math/bits"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"github.com/verge/verge/internal/stdclock"
)

// On Windows, package time's clocks move only once a tick, so a timer that began by
// them could end up to a tick early. Now reads the performance counter instead.

// longestTick is the longest interval between clock interrupts.
const longestTick = 15625 * time.Microsecond

var (
	kernel32         = windows.NewLazySystemDLL("kernel32.dll")
	queryCounter     = kernel32.NewProc("QueryPerformanceCounter").Addr()
	counterFrequency = query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
	counterOrigin    = query(queryCounter)

	counterSkew skew // how far the counter has gained on package time's monotonic clock
)

// query calls a function that stores one integer, and cannot fail.
func query(function uintptr) (n uint64) {
	_, _, _ = syscall.SyscallN(function, uintptr(unsafe.Pointer(&n)))
	return n
}

func sinceOrigin() time.Duration {
	if now := time.Now(); !stdclock.HasMonotonic(now) { // a fake clock
		return now.Sub(origin)
	}
	return readCounter()
}

func readCounter() time.Duration {
	// A thread on another processor may read one count less than counterOrigin.
	counts := max(query(queryCounter), counterOrigin) - counterOrigin
	hi, lo := bits.Mul64(counts, uint64(time.Second))
	ns, _ := bits.Div64(hi, lo, counterFrequency)
	return time.Duration(ns)
}

// fromRuntime converts a real time from package time's monotonic clock to Now's. One
// reading of that clock stands for a whole tick, so it returns the end of the tick.
func fromRuntime(t Time) Time {
	return t.Add(counterSkew.current(measureCounterSkew) + jitter + longestTick)
}

func measureCounterSkew() time.Duration {
	now, lag := stdclock.Read()
	return readCounter() - (now.Sub(origin) + lag)
}
