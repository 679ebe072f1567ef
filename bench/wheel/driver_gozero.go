//go:build linux || darwin || freebsd || windows

package wheel

import (
	"sync"
	"time"

	"github.com/zeromicro/go-zero/core/collection"

	"github.com/verge/verge/bench/measure"
)

var goZero = []impl{{name: "go-zero", open: opener(newGoZeroDriver), garbage: true, slow: true, handleBytes: 16}}

// goZeroSlots cover the longest delay, so no timer is visited before it is due.
const goZeroSlots = 1 << 16

// goZeroDriver uses go-zero's TimingWheel with 1 ms ticks, which it supplies from
// the simulated clock. Keys are boxed once. Callbacks run on other goroutines,
// and their timers are armed again a tick or so later.
type goZeroDriver struct {
	*world
	wheel *collection.TimingWheel
	ticks ticker
	keys  []any

	mu    sync.Mutex
	fired []uint32
}

// ticker is a clock for go-zero that ticks when something is sent on it.
type ticker chan time.Time

func (t ticker) Chan() <-chan time.Time { return t }
func (ticker) Stop()                    {}

func newGoZeroDriver(w *world, n int) *goZeroDriver {
	d := &goZeroDriver{world: w, ticks: make(ticker), keys: make([]any, n)}
	for key := range d.keys {
		d.keys[key] = uint32(key)
	}
	d.wheel = measure.Must(collection.NewTimingWheelWithTicker(tick, goZeroSlots, func(key, _ any) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.fired = append(d.fired, key.(uint32))
	}, d.ticks))
	return d
}

func (d *goZeroDriver) schedule(key int, delay time.Duration) {
	measure.Check(d.wheel.SetTimer(d.keys[key], nil, delay))
}

// start uses many goroutines, so that the wheel's own does not go to sleep between calls.
func (d *goZeroDriver) start(keys []uint32, delays []time.Duration) {
	const senders = 64
	measure.Together(senders, func(first int) {
		for i := first; i < len(keys); i += senders {
			d.schedule(int(keys[i]), delays[i])
		}
	})
}

func (d *goZeroDriver) replace(lo, hi int) {
	for key := lo; key < hi; key++ {
		measure.Check(d.wheel.RemoveTimer(d.keys[key]))
		d.schedule(key, d.moveDelay(key))
	}
}

func (d *goZeroDriver) reset(lo, hi int) {
	for key := lo; key < hi; key++ {
		measure.Check(d.wheel.MoveTimer(d.keys[key], d.moveDelay(key)))
	}
}

func (d *goZeroDriver) advance() {
	d.ticks <- time.Time{}
	d.now = d.after(tick)
}

// collect returns the timers whose callbacks have run since it was last called.
func (d *goZeroDriver) collect() (fired []uint32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fired, d.fired = d.fired, nil
	return fired
}

// rearm arms those timers again, and returns how many they were.
func (d *goZeroDriver) rearm() int {
	fired := d.collect()
	for _, key := range fired {
		d.schedule(int(key), d.refire(uint64(key)).Sub(d.now))
	}
	return len(fired)
}

func (d *goZeroDriver) tick() {
	d.advance()
	d.rearm()
}

func (d *goZeroDriver) hold(n int) (fired int) {
	for fired < n {
		d.advance()
		fired += d.rearm()
	}
	return fired
}

func (d *goZeroDriver) stop() { d.wheel.Stop() }
