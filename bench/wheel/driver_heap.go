package wheel

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/peer"
)

// heapDriver uses the indexed heap. A timer that fires is reset where it is,
// which saves removing it and keeps its handle.
type heapDriver struct {
	*world
	heap *peer.Heap[uint64]
	ids  []uint32
}

func newHeapDriver(w *world, n int) *heapDriver {
	return &heapDriver{world: w, heap: peer.NewHeap[uint64](n), ids: make([]uint32, n)}
}

func (d *heapDriver) start(keys []uint32, delays []time.Duration) {
	for i, key := range keys {
		d.ids[key] = d.heap.Schedule(int64(d.after(delays[i])), uint64(key))
	}
}

func (d *heapDriver) replace(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.heap.Cancel(d.ids[key])
		d.ids[key] = d.heap.Schedule(int64(d.moved(key)), uint64(key))
	}
}

func (d *heapDriver) reset(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.heap.Reset(d.ids[key], int64(d.moved(key)))
	}
}

func (d *heapDriver) due() bool { return d.heap.Next() <= int64(d.now) }

func (d *heapDriver) tick() {
	for d.now = d.after(tick); d.due(); {
		d.heap.ResetFirst(int64(d.refire(d.heap.First())))
	}
}

func (d *heapDriver) hold(n int) (fired int) {
	for fired < n {
		for d.now = d.after(tick); d.due(); fired++ {
			d.heap.ResetFirst(int64(d.refire(d.heap.First())))
		}
	}
	return fired
}

func (d *heapDriver) next() { d.asked = verge.Time(d.heap.Next()) }

func (d *heapDriver) follow(n int) (fired int) {
	for fired < n {
		for d.now = verge.Time(d.heap.Next()); d.due(); fired++ {
			d.heap.ResetFirst(int64(d.refire(d.heap.First())))
		}
	}
	return fired
}

func (d *heapDriver) replaceOldest(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.heap.Cancel(d.ids[key])
		d.ids[key] = d.heap.Schedule(int64(d.latest(key-lo)), uint64(key))
		d.next()
	}
}

func (d *heapDriver) drain(p pace) {
	d.now = d.after(p.leap)
	for d.heap.Next() != peer.Never {
		for d.now = max(d.after(p.stride), verge.Time(d.heap.Next())); d.due(); {
			d.fire(d.heap.Pop())
			if p.singly {
				break
			}
		}
	}
}

func (d *heapDriver) watch(t *trace) {
	for next := d.heap.Next(); next != peer.Never; next = d.heap.Next() {
		d.fire(d.heap.Pop())
		t.regain(verge.Time(next), true)
	}
}
