package wheel

import (
	"sync/atomic"
	"time"

	"github.com/verge/verge/bench/measure"
)

// stdDriver uses time.AfterFunc, either reusing each timer or making a fresh one
// for every deadline.
//
// These timers know only the real clock. It moves more slowly than the simulated
// one, so fewer fire, and one that does is left alone until its turn comes.
// For hold, delays shrink until a timer fires every stdFiringGap, and the CPU
// time that the process spends on each is the figure to read.
type stdDriver struct {
	*world
	fresh  bool
	timers []*time.Timer

	held    []atomic.Pointer[time.Timer] // the timers of hold, which callbacks replace
	stopped atomic.Bool
	fired   atomic.Int64
}

// stdFiringGap keeps the runtime busy, and is long enough that it does not fall
// behind and pile up goroutines.
const stdFiringGap = 8 * time.Microsecond

func newStdDriver(fresh bool) func(*world, int) *stdDriver {
	return func(w *world, n int) *stdDriver {
		return &stdDriver{world: w, fresh: fresh, timers: make([]*time.Timer, n)}
	}
}

func nothing() {}

func (d *stdDriver) start(keys []uint32, delays []time.Duration) {
	if d.holding {
		d.startHeld()
		return
	}
	for i, key := range keys {
		d.timers[key] = time.AfterFunc(delays[i], nothing)
	}
}

func (d *stdDriver) replace(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.timers[key].Stop()
		if d.fresh {
			d.timers[key] = time.AfterFunc(d.moveDelay(key), nothing)
		} else {
			d.timers[key].Reset(d.moveDelay(key))
		}
	}
}

func (d *stdDriver) reset(lo, hi int) {
	if d.fresh {
		d.replace(lo, hi)
		return
	}
	for key := lo; key < hi; key++ {
		d.timers[key].Reset(d.moveDelay(key))
	}
}

func (d *stdDriver) tick() { d.now = d.after(tick) }

func (d *stdDriver) hold(n int) int {
	before := d.fired.Load()
	for d.fired.Load()-before < int64(n) {
		time.Sleep(tick)
	}
	return int(d.fired.Load() - before)
}

// startHeld starts timers that arm themselves again until stop.
func (d *stdDriver) startHeld() {
	d.held = make([]atomic.Pointer[time.Timer], len(d.timers))
	d.timers = nil
	spread := measure.Spread{Width: 2 * stdFiringGap * time.Duration(len(d.held))}
	for key := range d.held {
		held, random := &d.held[key], measure.Random(d.random.Delay(usual))
		var fire func()
		fire = func() {
			d.fired.Add(1)
			switch t := held.Load(); {
			case d.stopped.Load():
			case d.fresh || t == nil:
				held.Store(time.AfterFunc(random.Delay(spread), fire))
			default:
				t.Reset(random.Delay(spread))
			}
		}
		held.CompareAndSwap(nil, time.AfterFunc(random.Delay(spread), fire))
	}
}

func (d *stdDriver) stop() {
	d.stopped.Store(true)
	for _, t := range d.timers {
		t.Stop()
	}
	for key := range d.held {
		d.held[key].Load().Stop()
	}
}
