package precise

import (
	"runtime"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/stdclock"
)

// A Ticker delivers ticks at intervals, as a [time.Ticker] does. Make one with
// [NewTicker].
type Ticker struct {
	C <-chan time.Time // receives the ticks

	std     *time.Ticker
	wakeUps *tickerWakeUps
}

// A tickerWakeUps keeps a wake-up in a shard for a ticker's next tick. The shard points to
// it, so it must not keep an abandoned ticker alive: from the first tick on it has no
// pointer to the ticker, and a cleanup stops it when that is collected.
type tickerWakeUps struct {
	shard *shard

	// Guarded by the shard's lock.
	next verge.ID     // the pending wake-up
	grid verge.Time   // the wake-ups come whole periods after this
	std  *time.Ticker // nil once it has the cleanup, which is too costly to add in NewTicker

	stops int // counts calls of stop, each of which cancels a start by delayStart
}

// NewTicker returns a ticker that sends the time on its channel once each d, and
// drops ticks for a slow receiver, as [time.NewTicker] does. It panics unless d is
// positive.
func NewTicker(d time.Duration) *Ticker {
	t := new(Ticker) // NewTicker is inlined, so this can be on the caller's stack
	t.start(d)
	return t
}

func (t *Ticker) start(d time.Duration) {
	t.std = time.NewTicker(d)
	t.C, t.wakeUps = t.std.C, &tickerWakeUps{shard: chosenShard(), std: t.std}
	t.delayStart(d)
	if needsWakeUp(d) {
		t.wakeUps.restart(d)
	}
}

// Stop ends the ticks and leaves C open, as [time.Ticker.Stop] does.
func (t *Ticker) Stop() {
	if t.std != nil {
		t.wakeUps.stop()
		t.std.Stop()
	}
}

// Reset restarts the ticker with a period of d, as [time.Ticker.Reset] does. It
// panics unless d is positive.
func (t *Ticker) Reset(d time.Duration) {
	if t.std == nil {
		new(time.Ticker).Reset(d) // for its panic
	}
	if stdclock.Coarse && d > 0 {
		t.wakeUps.stop()
	}
	t.std.Reset(d)
	t.delayStart(d)
	t.wakeUps.restart(d)
}

// delayStart stops a ticker that has just started, if package time's clock is coarse, and
// starts it again once that clock has caught up with the call. Otherwise every tick
// would be early.
func (t *Ticker) delayStart(period time.Duration) {
	if !stdclock.Coarse || alarm.FakeClock() {
		return
	}
	std, w := t.std, t.wakeUps
	w.shard.mu.Lock()
	defer w.shard.mu.Unlock()
	std.Stop()
	stops := w.stops
	time.AfterFunc(stdclock.Pad(1), func() {
		w.shard.mu.Lock()
		defer w.shard.mu.Unlock()
		if w.stops == stops {
			std.Reset(period)
		}
	})
}

func (w *tickerWakeUps) restart(period time.Duration) {
	now := verge.Now()
	w.shard.mu.Lock()
	w.next, w.grid = w.shard.setWakeUp(w.next, now, wakeUp{period, w}), now.Add(margin)
	w.shard.mu.Unlock()
}

func (w *tickerWakeUps) stop() {
	w.shard.mu.Lock()
	if w.stops++; w.next != 0 {
		w.shard.wakeUps.Cancel(w.next)
	}
	w.shard.mu.Unlock()
}

// tick adds the first wake-up on the grid after now. It needs the lock.
func (w *tickerWakeUps) tick(now verge.Time, period time.Duration) {
	w.next = w.shard.wakeUps.Schedule(now.Add(period-now.Sub(w.grid)%period), wakeUp{period, w})
	if w.std != nil {
		runtime.AddCleanup(w.std, (*tickerWakeUps).stop, w) // the ticker's channel keeps it alive too
		w.std = nil
	}
}
