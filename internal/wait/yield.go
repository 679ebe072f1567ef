package wait

import (
	"runtime"
	"time"

	"github.com/verge/verge"
)

const (
	// timeSlice is how long a Waiter's goroutine keeps its processor at a stretch.
	// The runtime preempts it after 10 ms.
	timeSlice = 5 * time.Millisecond

	// contendedSlice takes its place while other goroutines wait for a processor.
	// They then get as long again, or at least minYield if a deadline comes first.
	contendedSlice = time.Millisecond
	minYield       = contendedSlice / 4
)

// beginSlice records that the scheduler has just given the goroutine a new time
// slice, and returns the time.
func (w *Waiter) beginSlice() verge.Time {
	w.runningSince = verge.Now()
	w.yieldAt = w.runningSince.Add(contendedSlice)
	return w.runningSince
}

// yield lets other goroutines run, if this one has had its processor for a while
// and any need it. It returns the time afterwards.
func (w *Waiter) yield(now, deadline verge.Time) verge.Time {
	if now < w.yieldAt || !w.realTime {
		return now
	}
	switch l := w.gauge.Read(); {
	case l.Waiting() && l.Full():
		// Gosched could leave this goroutine in the global run queue for long. So it parks,
		// and a marker goroutine queues in its place. The park ends when the marker runs, or
		// by the alarm if the queue is long. There is one marker at a time: each ends a
		// park, so a queue full of them would starve everything behind them.
		if !w.markerQueued.Swap(true) {
			go w.queueMarker()
		}
		return w.park(min(max(deadline, now.Add(minYield)), now.Add(contendedSlice)), deadline)
	case !l.Waiting() && now.Sub(w.runningSince) >= timeSlice:
		runtime.Gosched()
		return w.beginSlice()
	}
	w.yieldAt = now.Add(minYield)
	return verge.Now()
}

func (w *Waiter) queueMarker() {
	runtime.Gosched()
	w.markerQueued.Store(false)
	w.unpark()
}
