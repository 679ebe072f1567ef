package fuzz

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/verge/verge"
)

// FuzzWheel drives every operation, inside passes too, against the reference.
func FuzzWheel(f *testing.F) {
	fuzz(f, 300, 2000, func(t *testing.T, in *input) {
		origins := [...]verge.Time{0, -1 << 30, math.MinInt64, math.MaxInt64 - 1<<36, verge.Time(in.bits(64))}
		now := origins[in.below(len(origins))]
		r := &wheelRun{T: t, in: in, w: verge.New[int](now), ref: newReference(now), issued: map[verge.ID]bool{}}
		r.maxBits = 1 + in.below(63)
		r.step = in.mix(r.schedule, r.scheduleCrowd, r.reset, r.resetMany, r.set, r.cancel, r.cancelFirst, r.inspect,
			r.jump, r.follow, r.earliest, r.all, r.resize, r.clear, r.verify, r.swell, r.thin, r.shuffle, r.reuse)
		r.budget = [...]int{0, 100, 1000, 1000, 1000, 10_000, 10_000, 60_000}[in.below(8)]
		if r.budget > 2*large {
			r.swellTo(large - in.below(2)*in.below(5000))
			if in.below(8) == 0 {
				r.w.Grow(1 << 20)
			}
		}
		for !in.spent() {
			r.step()
		}
		r.verify()
		r.pass(math.MaxInt64)
		r.verify()
	})
}

type wheelRun struct {
	*testing.T
	in      *input
	step    func()
	maxBits int // the scale of this run's delays
	budget  int // timers left for operations in bulk, which keeps a run short

	w      *verge.Wheel[int]
	ref    *reference
	ids    []verge.ID
	issued map[verge.ID]bool
	inPass bool
	behind bool // the latest pass has not run to its end
}

func (r *wheelRun) must(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

func (r *wheelRun) verify() { r.must(r.w.Verify()) }

// time favours the places where a wheel goes wrong.
func (r *wheelRun) time() verge.Time {
	scale := r.in.below(r.maxBits + 1)
	d := time.Duration(r.in.bits(scale))
	nudge := time.Duration(r.in.below(3) - 1)
	switch r.in.below(8) {
	case 0:
		return r.ref.clock.Add(-d)
	case 1: // a tie, or nearly
		if n := len(r.ref.sorted); n > 0 {
			return r.ref.sorted[r.in.below(n)].at.Add(nudge)
		}
	case 2: // a slot's edge
		return (r.ref.clock.Add(d) &^ (1<<r.in.below(scale+1) - 1)).Add(nudge)
	case 3: // about as far as a ring reaches
		slot := time.Duration(1) << (scale / 8 * 8)
		return r.ref.clock.Add(2*slot + d%(3*slot))
	case 4:
		if scale == 63 {
			return verge.Time(math.MaxInt64).Add(nudge)
		}
	}
	return r.ref.clock.Add(d)
}

// id returns an ID that is pending, stale or made up.
func (r *wheelRun) id() verge.ID {
	kind := r.in.below(8)
	switch n := len(r.ref.sorted); {
	case kind < 5 && n > 0:
		return r.ref.sorted[r.in.below(min(n, 1<<(4*kind)))].id
	case kind < 7 && len(r.ids) > 0:
		return r.ids[r.in.below(len(r.ids))] ^ verge.ID(kind/6)<<r.in.below(64)
	}
	return verge.ID(r.in.bits(r.in.below(65)))
}

func (r *wheelRun) scheduled(id verge.ID, at verge.Time) { r.ref.add(r.issue(id, at)) }

// issue checks and records a new timer's ID.
func (r *wheelRun) issue(id verge.ID, at verge.Time) timer {
	if id == 0 || r.issued[id] {
		r.Fatalf("issued ID %#x, which is zero or not new", id)
	}
	r.ids, r.issued[id] = append(r.ids, id), true
	return timer{id: id, value: len(r.ids) - 1, at: at}
}

func (r *wheelRun) schedule() {
	at := r.time()
	r.scheduled(r.w.Schedule(at, len(r.ids)), at)
}

func (r *wheelRun) scheduleCrowd() {
	start, spread := r.time(), uint64(1)<<r.in.below(r.maxBits)
	rng := rand.New(rand.NewPCG(r.in.bits(8), 0))
	for range min(r.in.below(40)*r.in.below(40), 3000-len(r.ids)) {
		at := start.Add(time.Duration(rng.Uint64N(spread)))
		r.scheduled(r.w.Schedule(at, len(r.ids)), at)
	}
}

// exactLen is the most timers for which Next promises the earliest deadline.
const exactLen = 256

// large is enough timers for rings, and for a crowd in one of their slots.
const large = 20_000

// size returns about a number of timers at which a wheel changes its method, or its
// slab a chunk.
func (r *wheelRun) size() int {
	sizes := [...]int{1, 16, 32, 128, exactLen, 1024, 4096, 8192, 16_384, large}
	return sizes[r.in.below(len(sizes))] + r.in.below(3) - 1
}

// bulk runs an operation on n timers, if the budget allows. The operation updates only
// the reference's map, and draws deadlines from one range, which may be a single time.
func (r *wheelRun) bulk(n int, op func(rng *rand.Rand, deadline func() verge.Time)) {
	if n <= 0 || n > r.budget {
		return
	}
	r.budget -= n
	start, spread := r.time(), uint64(1)<<(r.in.below(r.maxBits)*min(r.in.below(4), 1))
	rng := rand.New(rand.NewPCG(r.in.bits(8), 0))
	op(rng, func() verge.Time { return start.Add(time.Duration(rng.Uint64N(spread))) })
	r.ref.rebuild()
	r.verify()
}

func (r *wheelRun) scheduleInBulk(at verge.Time) {
	r.ref.note(r.issue(r.w.Schedule(at, len(r.ids)), at))
}

func (r *wheelRun) cancelInBulk(id verge.ID) {
	if delete(r.ref.byID, id); !r.w.Cancel(id) {
		r.Fatalf("Cancel(%#x) = false", id)
	}
}

// swell schedules timers up to a size.
func (r *wheelRun) swell() { r.swellTo(r.size()) }

func (r *wheelRun) swellTo(size int) {
	n := size - r.w.Len()
	r.bulk(n, func(_ *rand.Rand, deadline func() verge.Time) {
		for range n {
			r.scheduleInBulk(deadline())
		}
	})
}

// thin cancels timers down to a size: the newest, or a scattering. It may then shrink.
func (r *wheelRun) thin() {
	n := r.w.Len() - r.size()
	r.bulk((n+3)/4, func(rng *rand.Rand, _ func() verge.Time) {
		timers := r.ref.sorted
		if r.in.below(2) == 0 {
			slices.SortFunc(timers, func(a, b timer) int { return b.seq - a.seq })
		} else {
			rng.Shuffle(len(timers), func(i, j int) { timers[i], timers[j] = timers[j], timers[i] })
		}
		for _, t := range timers[:n] {
			r.cancelInBulk(t.id)
		}
		if r.in.below(2) == 0 {
			r.w.Shrink()
		}
	})
}

// shuffle replaces or resets timers in a random order, so that neighbours in the slab
// are unrelated. Few are reset to one time: the reference is slow to check such ties.
func (r *wheelRun) shuffle() {
	n := r.w.Len() >> r.in.below(3)
	r.bulk(n, func(rng *rand.Rand, deadline func() verge.Time) {
		replace, resets := r.in.below(2) == 0, map[verge.Time]int{}
		for _, i := range rng.Perm(r.w.Len())[:n] {
			t, at := r.ref.sorted[i], deadline()
			if resets[max(at, r.ref.clock)]++; replace || resets[max(at, r.ref.clock)] > 100 {
				r.cancelInBulk(t.id)
				r.scheduleInBulk(at)
			} else if r.ref.note(timer{id: t.id, value: t.value, at: at, reset: true}); !r.w.Reset(t.id, at) {
				r.Fatalf("Reset(%#x) = false", t.id)
			}
		}
	})
}

// reuse takes one place in the slab through enough generations to affect its neighbours.
func (r *wheelRun) reuse() {
	const uses = 130
	r.bulk(uses+r.w.Len()/4, func(_ *rand.Rand, deadline func() verge.Time) {
		for range uses {
			r.scheduleInBulk(deadline())
			r.cancelInBulk(r.ids[len(r.ids)-1])
		}
	})
}

func (r *wheelRun) reset() { r.resetID(r.id(), r.time()) }

// resetMany resets the first few timers, some of them more than once.
func (r *wheelRun) resetMany() {
	start, spread := r.time(), uint64(1)<<r.in.below(r.maxBits)
	rng, among := rand.New(rand.NewPCG(r.in.bits(8), 0)), min(1<<r.in.below(10), len(r.ref.sorted))
	for range min(r.in.below(150), 2*among) {
		r.resetID(r.ref.sorted[rng.IntN(among)].id, start.Add(time.Duration(rng.Uint64N(spread))))
	}
}

func (r *wheelRun) resetID(id verge.ID, at verge.Time) {
	t, want := r.ref.remove(id)
	if got := r.w.Reset(id, at); got != want {
		r.Fatalf("Reset(%#x) = %t", id, got)
	}
	if want {
		r.ref.add(timer{id: id, value: t.value, at: at, reset: true})
	}
}

func (r *wheelRun) set() {
	id, at := r.id(), r.time()
	got := r.w.Set(id, at, len(r.ids))
	switch _, pending := r.ref.remove(id); {
	case !pending:
		r.scheduled(got, at)
	case got != id:
		r.Fatalf("Set(%#x) = %#x for a pending timer", id, got)
	default:
		r.ref.add(timer{id: id, value: len(r.ids), at: at, reset: true})
	}
}

func (r *wheelRun) cancel() { r.cancelID(r.id()) }

func (r *wheelRun) cancelID(id verge.ID) {
	if _, want := r.ref.remove(id); r.w.Cancel(id) != want {
		r.Fatalf("Cancel(%#x) = %t", id, !want)
	}
}

func (r *wheelRun) cancelFirst() {
	for range min(1<<r.in.below(12), len(r.ref.sorted)) {
		r.cancelID(r.ref.sorted[0].id)
	}
	r.next()
}

func (r *wheelRun) inspect() {
	id := r.id()
	want, pending := r.ref.byID[id]
	at, ok1 := r.w.Deadline(id)
	value, ok2 := r.w.Value(id)
	if at != want.at || value != want.value || ok1 != pending || ok2 != pending {
		r.Fatalf("ID %#x has deadline %d, %t and value %d, %t; want %+v", id, at, ok1, value, ok2, want)
	}
}

func (r *wheelRun) next() verge.Time {
	got, ok := r.w.Next()
	want, wantOK := r.ref.earliest()
	if ok != wantOK || got > want || got < want && (r.w.Len() <= exactLen || got < r.ref.clock && !r.behind) {
		r.Fatalf("Next() = %d, %t; the clock is %d and the earliest of %d timers %d", got, ok, r.ref.clock, r.w.Len(), want)
	}
	if id, value, ok := r.w.Peek(); ok {
		if t, pending := r.ref.byID[id]; !pending || t.value != value || t.at != want || t.at != got {
			r.Fatalf("Peek() = %#x, %d; the reference has %+v, and the earliest is %d", id, value, t, want)
		}
	} else if wantOK && r.w.Len() <= exactLen {
		r.Fatal("Peek missed the first of a few timers")
	}
	return got
}

func (r *wheelRun) earliest() {
	got, ok := r.w.Earliest()
	if want, wantOK := r.ref.earliest(); got != want || ok != wantOK {
		r.Fatalf("Earliest() = %d, %t; want %d, %t", got, ok, want, wantOK)
	}
}

func (r *wheelRun) all() {
	seen := map[verge.ID]bool{}
	for id, value := range r.w.All() {
		if t, ok := r.ref.byID[id]; !ok || t.value != value || seen[id] {
			r.Fatalf("All yielded ID %#x with value %d", id, value)
		}
		seen[id] = true
	}
	if want := len(r.ref.sorted); len(seen) != want || r.w.Len() != want {
		r.Fatalf("All yielded %d timers and Len is %d; want %d", len(seen), r.w.Len(), want)
	}
}

func (r *wheelRun) resize() {
	r.w.Shrink()
	switch n := r.in.below(64); {
	case n < 32:
		r.w.Grow(r.in.below(64) * r.in.below(100))
	case n < 34 && r.budget >= large/2: // a slab that is too large for the cache
		r.budget -= large / 2
		r.w.Grow(1 << (19 + n%2))
	}
}

func (r *wheelRun) clear() {
	if r.in.below(4) == 0 {
		r.w.Clear()
		r.ref.clear()
	}
}

func (r *wheelRun) jump() { r.pass(r.time()) }

func (r *wheelRun) follow() {
	for range 1 << r.in.below(6) {
		if r.w.Len() > 0 {
			r.pass(r.next())
		}
	}
}

// pass runs a pass whose body may do anything, and may end by break or panic.
// Inside another pass it must panic and change nothing.
func (r *wheelRun) pass(now verge.Time) {
	if r.inPass {
		if recovered(func() { r.w.Expired(now)(nil) }) == nil {
			r.Fatal("a pass inside a pass did not panic")
		}
		return
	}
	r.inPass, r.behind = true, true
	r.ref.beginPass(now)
	meddle := r.in.below(4) == 1
	p := recovered(func() {
		for id, value := range r.w.Expired(now) {
			r.must(r.ref.fire(id, value))
			if !meddle {
				continue
			}
			switch r.in.below(16) {
			case 1:
				return
			case 2:
				panic(r)
			case 3, 4, 5, 6, 7, 8, 9:
				r.step()
			}
		}
		r.must(r.ref.endPass())
		r.behind = false
	})
	if p != nil && p != r {
		panic(p)
	}
	r.inPass = false
}

func recovered(f func()) (p any) {
	defer func() { p = recover() }()
	f()
	return nil
}
