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

	replaces bool // a timer is cancelled and scheduled anew, not reset
	paired   bool // an operation moves two timers
}

var (
	usual      = measure.Usual
	idle       = measure.Spread{Min: time.Minute}
	retransmit = measure.Spread{Min: 200 * time.Millisecond, Width: 800 * time.Millisecond}
	brief      = measure.Spread{Min: 10 * time.Microsecond, Width: 100 * time.Millisecond}

	churn  = workload{name: "churn", moves: both(usual), rearms: usual, move: driver.replace, replaces: true}
	reset  = workload{name: "reset", moves: both(usual), rearms: usual, move: driver.reset}
	extend = workload{name: "extend", moves: both(idle), rearms: usual, move: driver.reset}
	hold   = workload{name: "hold", rearms: usual, fire: driver.hold}
	follow = workload{name: "follow", rearms: usual, exact: true, fire: followNext}
	soon   = workload{name: "follow-100ms", rearms: brief, exact: true, fire: followNext}
	quic   = workload{name: "quic", moves: [2]measure.Spread{retransmit, idle}, rearms: usual, move: packets, paired: true}
	oldest = workload{name: "oldest", moves: both(idle), rearms: usual, exact: true, move: replaceOldest, replaces: true}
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
	w := &world{moves: wl.moves, rearms: wl.rearms, holding: wl.fire != nil}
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

// age gives each timer in turn the deadline that it would have now, had the
// workload just finished a lap of them all. That leaves the same order, and the
// same deferred work, as a real lap, and takes a fraction of the time.
func (r *run) age() {
	w, move := r.world, driver.reset
	if r.replaces {
		move = driver.replace
	}
	for key := range r.n {
		delay := w.random.Delay(r.moves[key&1]) - time.Duration(r.n-key)*(tick/batch)
		for delay <= 0 {
			delay += w.random.Delay(r.rearms)
		}
		w.moves = both(measure.Spread{Min: delay})
		move(r.driver, key, key+1)
	}
	w.moves = r.moves
}

// settle brings the run to its steady state.
func (r *run) settle() {
	if r.move != nil {
		r.age()
	}
	for end := r.world.after(time.Second); r.world.now < end; {
		r.advance(batch)
	}
}

// contender enters an implementation for the workload with n timers.
func (wl workload) contender(im impl, n int) measure.Contender {
	start := func() measure.Trial {
		r, stride := wl.begin(im, n), 4*batch
		if im.sweeps && wl.move != nil && n <= 1e6 {
			// Every step pays for about one sweep. With 10M timers, stale entries
			// reach the top before there are enough of them for any.
			stride = max(stride, n)
		}
		if !im.slow {
			r.settle()
		}
		r.advance(16 * batch)
		return measure.Trial{Step: func() int { return r.advance(stride) }, Close: func() { stop(r.driver) }}
	}
	// Among a million timers, the rounds are too short for garbage to start a collection.
	alone := im.realTime || im.garbage && n < 1e6
	return measure.Contender{Name: im.name, Start: start, Alone: alone, Slow: im.slow && n > 1e6}
}
