package precise

import (
	"sync/atomic"

	"github.com/verge/verge"
)

// wakeUpSlots holds a few wake-ups. Each is stored as its time alone, in a slot chosen by a
// hash of that time, and zero is an empty slot. Most wake-ups are cancelled before they are
// due, and here adding and cancelling take no lock, which halves their cost.
type wakeUpSlots [16]atomic.Int64

func (ws *wakeUpSlots) slot(at verge.Time) *atomic.Int64 {
	return &ws[uint64(at)*0x9e3779b97f4a7c15>>60]
}

// add reports false if the slot is taken.
func (ws *wakeUpSlots) add(at verge.Time) bool { return ws.slot(at).CompareAndSwap(0, int64(at)) }

func (ws *wakeUpSlots) cancel(at verge.Time) { ws.slot(at).CompareAndSwap(int64(at), 0) }

// earliest returns the time of the first wake-up, or never.
func (ws *wakeUpSlots) earliest() verge.Time {
	earliest := never
	for i := range ws {
		if at := verge.Time(ws[i].Load()); at != 0 {
			earliest = min(earliest, at)
		}
	}
	return earliest
}

// expire removes the wake-ups that are due by a time.
func (ws *wakeUpSlots) expire(by verge.Time) {
	for i := range ws {
		if at := verge.Time(ws[i].Load()); at != 0 && at <= by {
			ws.cancel(at)
		}
	}
}
