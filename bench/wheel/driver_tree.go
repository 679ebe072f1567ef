package wheel

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/verge/verge"
)

// treeDriver keeps an ordered set of deadline and key, as muduo does. The set is
// a B-tree without locks, which misses the cache less than muduo's red-black
// tree. A timer's handle is its deadline.
type treeDriver struct {
	*world
	tree      *btree.BTreeG[treeTimer]
	deadlines []verge.Time
}

type treeTimer struct {
	at  verge.Time
	key uint64
}

func newTreeDriver(w *world, n int) *treeDriver {
	less := func(a, b treeTimer) bool { return a.at < b.at || a.at == b.at && a.key < b.key }
	tree := btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})
	return &treeDriver{world: w, tree: tree, deadlines: make([]verge.Time, n)}
}

func (d *treeDriver) schedule(key uint64, at verge.Time) {
	d.deadlines[key] = at
	d.tree.Set(treeTimer{at, key})
}

func (d *treeDriver) move(key int, at verge.Time) {
	d.tree.Delete(treeTimer{d.deadlines[key], uint64(key)})
	d.schedule(uint64(key), at)
}

func (d *treeDriver) earliest() verge.Time {
	first, _ := d.tree.Min()
	return first.at
}

func (d *treeDriver) start(keys []uint32, delays []time.Duration) {
	for i, key := range keys {
		d.schedule(uint64(key), d.after(delays[i]))
	}
}

func (d *treeDriver) replace(lo, hi int) { d.reset(lo, hi) }

func (d *treeDriver) reset(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.move(key, d.moved(key))
	}
}

// advance moves the clock to now, and returns how many timers fired.
func (d *treeDriver) advance(now verge.Time) (fired int) {
	for d.now = now; d.earliest() <= now; fired++ {
		first, _ := d.tree.PopMin()
		d.schedule(first.key, d.refire(first.key))
	}
	return fired
}

func (d *treeDriver) tick() { d.advance(d.after(tick)) }

func (d *treeDriver) hold(n int) (fired int) {
	for fired < n {
		fired += d.advance(d.after(tick))
	}
	return fired
}

func (d *treeDriver) next() { d.asked = d.earliest() }

func (d *treeDriver) follow(n int) (fired int) {
	for fired < n {
		fired += d.advance(d.earliest())
	}
	return fired
}

func (d *treeDriver) replaceOldest(lo, hi int) {
	for key := lo; key < hi; key++ {
		d.move(key, d.latest(key-lo))
		d.next()
	}
}
