package precise

import (
	"sync/atomic"

	"github.com/verge/verge"
)

// wakeUpSlots holds a few wake-ups, each as just its time, in a slot chosen by a hash of
// that. Most wake-ups are cancelled, and here adding and cancelling take no lock, which
// saves half of what a wake-up costs. Zero is an empty slot.
type wakeUpSlots [16]atomic.Int64

func (ws *wakeUpSlots) slot(at verge.Time) *atomic.Int64 {
	return &ws[uint64(at)*0x9e3779b97f4a7c15>>60]
}

// add reports false if the slot is taken.
func (ws *wakeUpSlots) add(at verge.Time) bool { return ws.slot(at).CompareAndSwap(0, int64(at)) }

func (ws *wakeUpSlots) cancel(at verge.Time) { ws.slot(at).CompareAndSwap(int64(at), 0) }

// earliest returns never if there is none.
func (ws *wakeUpSlots) earliest() verge.Time {
	earliest := never
	for i := range ws {
		if at := verge.Time(ws[i].Load()); at != 0 {
			earliest = min(earliest, at)
		}
	}
	return earliest
}

// pass removes those that are due by a time.
func (ws *wakeUpSlots) pass(by verge.Time) {
	for i := range ws {
		if at := verge.Time(ws[i].Load()); at != 0 && at <= by {
			ws.cancel(at)
		}
	}
}
