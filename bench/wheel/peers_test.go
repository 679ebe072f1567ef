package wheel

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
)

// The digest covers which timers fired and when, and each firing draws the next
// deadline, so one timer out of order changes all that follows.
func TestExactPeersFireAsTheWheelDoes(t *testing.T) {
	for _, wl := range []workload{churn, reset, extend, hold, follow, quic, oldest} {
		for _, n := range []int{2, 1000, 20_000} {
			digest := func(im impl) uint64 {
				r := wl.begin(im, n)
				r.settle()
				r.advance(2*n + 2000)
				// Every timer fires once more. Ties may come in any order, so
				// their next deadlines are put out of reach.
				r.world.rearms = measure.Spread{Min: time.Hour}
				r.driver.(exactDriver).follow(n)
				return r.world.digest
			}
			want := digest(vergeImpl)
			for _, im := range []impl{heapImpl, lazyImpl, treeImpl} {
				if got := digest(im); got != want || want == 0 {
					t.Errorf("%s, %d timers: %s has digest %#x, the wheel %#x", wl.name, n, im.name, got, want)
				}
			}
		}
	}
}

func TestHeapDrainsAsTheWheelDoes(t *testing.T) {
	const n = 5000
	for _, hard := range hardCases {
		if hard.pace.stride != 0 {
			// A stride begins from the clock, which the wheel's Next may leave early.
			hard.pace.leap = 100 * year
		}
		var digests []uint64
		for _, im := range drainers {
			w := &world{}
			d := im.open(w, n).(drainer)
			d.start(draws(n, hard.delay))
			d.drain(hard.pace)
			digests = append(digests, w.digest)
		}
		if digests[0] != digests[1] || digests[0] == 0 {
			t.Errorf("%s: digests %#x", hard.name, digests)
		}
	}
}

const coarseTimers = 200

var moves = map[string]func(driver, int, int){"replace": driver.replace, "reset": driver.reset}

// scatter starts timers on the wheel and on a peer that has a clock of its own,
// and moves them to whole ticks, on which the two must agree. It returns the keys
// that the wheel fires at each tick.
func scatter(peer driver, peerWorld *world, move func(driver, int, int)) (ticks [][]uint32) {
	wheel := newVergeDriver(&world{}, coarseTimers)
	for d, w := range map[driver]*world{wheel: wheel.world, peer: peerWorld} {
		d.start(draws(coarseTimers, uniform(measure.Spread{Min: coarseTimers / 2 * tick})))
		for i, key := range measure.Shuffled(coarseTimers) {
			w.moves = both(measure.Spread{Min: time.Duration(i+1) * tick})
			move(d, int(key), int(key)+1)
		}
	}
	for now := verge.Time(tick); wheel.wheel.Len() > 0; now = now.Add(tick) {
		var keys []uint32
		for _, key := range wheel.wheel.Expired(now) {
			keys = append(keys, uint32(key))
		}
		ticks = append(ticks, keys)
	}
	return ticks
}

// The callbacks do nothing, so each timer is asked whether it has fired: it must
// have at its own tick, and must not have one tick earlier.
func TestStdFiresAsTheWheelDoes(t *testing.T) {
	for name, move := range moves {
		for _, fresh := range []bool{false, true} {
			for _, early := range []bool{false, true} {
				synctest.Test(t, func(t *testing.T) {
					d := newStdDriver(fresh)(&world{}, coarseTimers)
					ticks := scatter(d, d.world, move)
					if !early {
						time.Sleep(tick)
					}
					for _, keys := range ticks {
						synctest.Wait()
						if pending := d.timers[keys[0]].Stop(); pending != early {
							t.Fatalf("%s, fresh %t, early %t: timer %d pending: %t", name, fresh, early, keys[0], pending)
						}
						time.Sleep(tick)
					}
				})
			}
		}
	}
}

func TestTraceKeepsTheShortestOfEachStretch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tr trace
		for _, run := range [][]time.Duration{{30, 900, 20}, {800, 40, 20}} {
			tr.rewind()
			for i, stretch := range run {
				time.Sleep(stretch)
				tr.regain(verge.Time(10*i), i > 0)
			}
		}
		// The stretches are 30, 40 and 20, so the timer due at 20 fires at 90.
		if pause, late := tr.worst(0); pause != 40 || late != 70 {
			t.Errorf("pause %d and lateness %d, want 40 and 70", pause, late)
		}
	})
}
