package wheel

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/peer"
)

// lazyDriver uses the heap with lazy deletion. A timer that fires is reset where
// it is, and the next deadline may be a stale one.
type lazyDriver struct {
	*world
	heap *peer.LazyHeap[uint64]
	ids  []uint32
}

func newLazyDriver(w *world, n int) *lazyDriver {
	return &lazyDriver{world: w, heap: peer.NewLazyHeap[uint64](n), ids: make([]uint32, n)}
}

func (d *lazyDriver) start(keys []uint32, delays []time.Duration) {
	for i, key := range keys {
		d.ids[key] = d.heap.Schedule(int64(d.after(delays[i])), uint64(key))
	}
}

func (d *lazyDriver) replace(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.heap.Cancel(d.ids[key])
		d.ids[key] = d.heap.Schedule(int64(d.moved(key)), uint64(key))
	}
}

func (d *lazyDriver) reset(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.heap.Reset(d.ids[key], int64(d.moved(key)))
	}
}

func (d *lazyDriver) due() bool { return d.heap.Next() <= int64(d.now) }

// refireFirst returns how many timers fired: none if the first entry was stale.
func (d *lazyDriver) refireFirst() int {
	key, ok := d.heap.First()
	if !ok {
		return 0
	}
	d.heap.ResetFirst(int64(d.refire(key)))
	return 1
}

func (d *lazyDriver) tick() {
	for d.now = d.after(tick); d.due(); {
		d.refireFirst()
	}
}

func (d *lazyDriver) hold(n int) (fired int) {
	for fired < n {
		for d.now = d.after(tick); d.due(); {
			fired += d.refireFirst()
		}
	}
	return fired
}

func (d *lazyDriver) next() { d.asked = verge.Time(d.heap.Next()) }

func (d *lazyDriver) follow(n int) (fired int) {
	for fired < n {
		for d.now = verge.Time(d.heap.Next()); d.due(); {
			fired += d.refireFirst()
		}
	}
	return fired
}

func (d *lazyDriver) replaceOldest(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.heap.Cancel(d.ids[key])
		d.ids[key] = d.heap.Schedule(int64(d.latest(key-lo)), uint64(key))
		d.next()
	}
}
