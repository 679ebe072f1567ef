package precise

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/sched"
)

// While goroutines wait for processors, the scheduler looks at its timers all the time,
// and they are punctual without help. Help then does harm: each ring of an alarm can
// push a goroutine that has just woken to the back of its run queue, and each spin or
// system call is a chance to be preempted.
//
// So the package samples the scheduler as its alarms ring. After enough samples with
// long run queues, the process counts as busy for a short period. If the load ends
// sooner, waits are as late as package time's until then.
const (
	minSampleGap     = 100 * time.Microsecond
	minBusy, maxBusy = 250 * time.Microsecond, 8 * time.Millisecond
)

var busy struct {
	until, nextSample atomic.Int64 // verge.Times

	mu    sync.Mutex // only ever tried, so nobody waits for it
	score busyScore
	gauge sched.Gauge
}

// busyUntil returns the time up to which the process counts as busy.
func busyUntil() verge.Time { return verge.Time(busy.until.Load()) }

// busyThrough reports whether the process counts as busy from now to a deadline. In a
// busy process it samples the scheduler too, as there may then be no alarm to do so.
func busyThrough(now, deadline verge.Time) bool {
	if now >= busyUntil() {
		return false
	}
	sampleScheduler(now)
	return deadline < busyUntil()
}

// sampleScheduler takes a sample if one is due, and extends the busy period by what it shows.
func sampleScheduler(now verge.Time) {
	if now < verge.Time(busy.nextSample.Load()) || !busy.mu.TryLock() {
		return
	}
	defer busy.mu.Unlock()
	period := busy.score.observe(busy.gauge.Read())
	busy.until.Store(int64(max(now.Add(period), busyUntil())))
	busy.nextSample.Store(int64(now.Add(max(period/4, minSampleGap))))
}

// A busyScore goes up for each sample with long run queues, and down for any other.
type busyScore int

// observe returns for how long a sample shows the process to be busy. That is 0 while
// the score is below a threshold, and from there on doubles with each point.
func (s *busyScore) observe(load sched.Load) time.Duration {
	const threshold, highest = 8, 16
	if load.Runnable <= 2*load.Procs+2 {
		*s = max(*s-1, 0)
		return 0
	}
	if *s = min(*s+1, highest); *s < threshold {
		return 0
	}
	return min(minBusy<<(*s-threshold), maxBusy)
}
