package wheel

import (
	"time"

	"github.com/verge/verge/bench/measure"
)

// A workload is one of those in the package comment.
type workload struct {
	name   string
	moves  [2]measure.Spread
	rearms measure.Spread
	exact  bool // it needs an exactDriver

	// One of these two does a batch of its work.
	move func(d driver, lo, hi int)
	fire func(d driver, n int) int

	paired bool // an operation moves two timers
}

var (
	usual      = measure.Usual
	idle       = measure.Spread{Min: time.Minute}
	retransmit = measure.Spread{Min: 200 * time.Millisecond, Width: 800 * time.Millisecond}
	brief      = measure.Spread{Min: 10 * time.Microsecond, Width: 100 * time.Millisecond}

	churn  = workload{name: "churn", moves: both(usual), rearms: usual, move: driver.replace}
	reset  = workload{name: "reset", moves: both(usual), rearms: usual, move: driver.reset}
	extend = workload{name: "extend", moves: both(idle), rearms: usual, move: driver.reset}
	hold   = workload{name: "hold", rearms: usual, fire: driver.hold}
	follow = workload{name: "follow", rearms: usual, exact: true, fire: followNext}
	soon   = workload{name: "follow-100ms", rearms: brief, exact: true, fire: followNext}
	quic   = workload{name: "quic", moves: [2]measure.Spread{retransmit, idle}, rearms: usual, move: packets, paired: true}
	oldest = workload{name: "oldest", rearms: usual, exact: true, move: replaceOldest}
)

func both(s measure.Spread) [2]measure.Spread { return [2]measure.Spread{s, s} }

func followNext(d driver, n int) int { return d.(exactDriver).follow(n) }

func replaceOldest(d driver, lo, hi int) { d.(exactDriver).replaceOldest(lo, hi) }

// packets is one turn of a server. Peers that drive themselves are not asked
// when they are next due.
func packets(d driver, lo, hi int) {
	d.reset(lo, hi)
	if exact, ok := d.(exactDriver); ok {
		exact.next()
	}
}

// A run is a workload in progress on one driver.
type run struct {
	workload
	world  *world
	driver driver
	n      int
	cursor int // the next key to move
}

// begin starts n timers, in shuffled order, on a new driver.
func (wl workload) begin(im impl, n int) *run {
	w := &world{moves: wl.moves, rearms: wl.rearms}
	delays := make([]time.Duration, n)
	for i := range delays {
		// What remains of a uniform lifetime, met at a random moment, is
		// distributed like the lesser of two.
		delays[i] = min(w.random.Delay(wl.rearms), w.random.Delay(wl.rearms))
	}
	d := im.open(w, n)
	d.start(measure.Shuffled(n), delays)
	return &run{workload: wl, world: w, driver: d, n: n}
}

// advance moves or fires at least the given number of timers, and returns how
// many operations that was.
func (r *run) advance(timers int) (ops int) {
	if r.fire != nil {
		return r.fire(r.driver, timers)
	}
	for ops < timers {
		hi := min(r.cursor+batch, r.n)
		r.move(r.driver, r.cursor, hi)
		r.driver.tick()
		ops += hi - r.cursor
		r.cursor = hi % r.n
	}
	if r.paired {
		ops /= 2
	}
	return ops
}

// settle brings the run to its steady state.
func (r *run) settle() {
	if r.fire == nil {
		r.advance(r.n)
		return
	}
	for end := r.world.after(2 * time.Second); r.world.now < end; {
		r.advance(batch)
	}
}

// contender enters an implementation for the workload with n timers.
func (wl workload) contender(im impl, n int) measure.Contender {
	start := func() measure.Trial {
		r, stride := wl.begin(im, n), 4*batch
		if im.sweeps && wl.move != nil && n <= 1e6 {
			stride = n // so that every step pays for about one sweep
		}
		if !im.alone {
			r.settle()
		}
		r.advance(1 << 14)
		return measure.Trial{Step: func() int { return r.advance(stride) }, Close: func() { stop(r.driver) }}
	}
	return measure.Contender{Name: im.name, Start: start, Alone: im.alone, Slow: im.slow && n > 1e6}
}
