package wheel

import (
	"time"

	"github.com/verge/verge"
)

// vergeDriver uses the wheel as its documentation shows.
type vergeDriver struct {
	*world
	wheel *verge.Wheel[uint64]
	ids   []verge.ID
}

func newVergeDriver(w *world, n int) *vergeDriver {
	d := &vergeDriver{world: w, wheel: verge.New[uint64](w.now), ids: make([]verge.ID, n)}
	d.wheel.Grow(n)
	return d
}

func (d *vergeDriver) start(keys []uint32, delays []time.Duration) {
	for i, key := range keys {
		d.ids[key] = d.wheel.Schedule(d.after(delays[i]), uint64(key))
	}
}

func (d *vergeDriver) replace(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.wheel.Cancel(d.ids[key])
		d.ids[key] = d.wheel.Schedule(d.moved(key), uint64(key))
	}
}

func (d *vergeDriver) reset(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.wheel.Reset(d.ids[key], d.moved(key))
	}
}

func (d *vergeDriver) tick() {
	d.now = d.after(tick)
	for _, key := range d.wheel.Expired(d.now) {
		d.ids[key] = d.wheel.Schedule(d.refire(key), key)
	}
}

func (d *vergeDriver) hold(n int) (fired int) {
	for fired < n {
		next, _ := d.wheel.Next()
		for d.now = d.after(tick); d.now < next; {
			d.now = d.after(tick)
		}
		for _, key := range d.wheel.Expired(d.now) {
			d.wheel.Schedule(d.refire(key), key)
			fired++
		}
	}
	return fired
}

func (d *vergeDriver) next() { d.asked, _ = d.wheel.Next() }

func (d *vergeDriver) follow(n int) (fired int) {
	for fired < n {
		d.now, _ = d.wheel.Next()
		for _, key := range d.wheel.Expired(d.now) {
			d.wheel.Schedule(d.refire(key), key)
			fired++
		}
	}
	return fired
}

func (d *vergeDriver) replaceOldest(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.wheel.Cancel(d.ids[key])
		d.ids[key] = d.wheel.Schedule(d.latest(key-lo), uint64(key))
		d.asked, _ = d.wheel.Next()
	}
}

func (d *vergeDriver) drain(p pace) {
	d.now = d.after(p.leap)
	for next, ok := d.wheel.Next(); ok; next, ok = d.wheel.Next() {
		d.now = max(d.after(p.stride), next)
		for _, key := range d.wheel.Expired(d.now) {
			d.fire(key)
			if p.singly {
				break
			}
		}
	}
}

func (d *vergeDriver) watch(t *trace) {
	for next, ok := d.wheel.Next(); ok; next, ok = d.wheel.Next() {
		for range d.wheel.Expired(next) {
			t.regain(next, true)
		}
		t.regain(next, false)
	}
}
