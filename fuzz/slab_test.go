package fuzz

import (
	"math"
	"testing"

	"github.com/verge/verge/alloc"
)

// FuzzSlab drives the slab against a list of the timers in use. It ages blocks by
// hand, so that a short run sees them retire.
func FuzzSlab(f *testing.F) {
	fuzz(f, 64, 400, func(t *testing.T, in *input) {
		r := &slabRun{T: t, in: in, latest: map[alloc.Index]alloc.ID{}, aged: map[alloc.Block]bool{}, budget: 8 * alloc.ChunkLen}
		r.limit = 1 + in.below(4)*alloc.ChunkLen + in.below(3)*in.below(alloc.ChunkLen)
		alloc.Init[alloc.ID](&r.slab, r.limit)
		step := in.mix(r.alloc, r.free, r.age, r.reuse, r.lookup, r.grow, r.slab.Shrink, r.all)
		for !in.spent() {
			step()
			if r.slab.Len() != len(r.inUse) {
				t.Fatalf("Len = %d, want %d", r.slab.Len(), len(r.inUse))
			}
		}
		r.all()
		for _, id := range r.freed {
			r.wantFree(id)
		}
	})
}

type slabRun struct {
	*testing.T
	in     *input
	budget int // allocations left, which keeps a run short

	slab   alloc.Slab
	limit  int
	inUse  []use
	freed  []alloc.ID
	latest map[alloc.Index]alloc.ID
	aged   map[alloc.Block]bool
}

type use struct {
	id   alloc.ID
	cell *alloc.Cell
}

// count returns a few, or about a chunk's worth or two.
func (r *slabRun) count() int {
	return [...]int{1, 1, 2, alloc.BlockLen - 1, 60, 500, alloc.ChunkLen - 1, 2 * alloc.ChunkLen}[r.in.below(8)] + r.in.below(3)/2
}

// stretch returns some neighbours in the list of timers in use, and their place.
func (r *slabRun) stretch() (from, to int) {
	n := min(r.count(), len(r.inUse))
	from = r.in.below(2) * r.in.below(len(r.inUse)-n+1)
	return from, from + n
}

func (r *slabRun) alloc() {
	for range min(r.count(), r.budget) {
		r.allocOne()
	}
}

// allocOne stores the new timer's ID as its value.
func (r *slabRun) allocOne() {
	if r.slab.Spare() == 0 {
		full := len(r.inUse) == r.limit
		if refused := recovered(func() { r.slab.Reserve() }); (refused != nil) != full {
			r.Fatalf("Reserve with %d of %d in use: %v", len(r.inUse), r.limit, refused)
		} else if full {
			return
		}
	}
	r.budget--
	i := r.slab.Spare()
	id, cell := r.slab.Alloc(i, r.slab.Header(i.Block())), r.slab.Cell(r.slab.Chunk(i.Block()), i)
	if id.Index() != i || id <= r.latest[i] || len(r.inUse) == r.limit {
		r.Fatalf("Alloc gave ID %#x at index %#x, which has had %#x", id, i, r.latest[i])
	}
	r.latest[i], *(*alloc.ID)(cell.Value()) = id, id
	r.inUse = append(r.inUse, use{id, cell})
}

func (r *slabRun) free() { r.freeStretch(r.stretch()) }

func (r *slabRun) freeStretch(from, to int) {
	for _, u := range r.inUse[from:to] {
		r.wantInUse(u)
		if i, h := u.id.Index(), r.slab.Header(u.id.Index().Block()); !r.slab.TryFree(i, h) {
			r.slab.Free(i, h)
		}
		r.wantFree(u.id)
		r.freed = append(r.freed, u.id)
	}
	r.inUse = append(r.inUse[:from], r.inUse[to:]...)
}

// reuse takes one lane through a window or two.
func (r *slabRun) reuse() {
	for range min(r.in.below(300), r.budget) {
		r.allocOne()
		r.freeStretch(len(r.inUse)-1, len(r.inUse))
	}
}

// age brings the blocks of some timers to about their last window.
func (r *slabRun) age() {
	window := alloc.LastWindow - uint32(r.in.below(3))<<8
	from, to := r.stretch()
	for _, u := range r.inUse[from:to] {
		// A block may be old already, from an aged neighbour before a Shrink.
		if b := u.id.Index().Block(); !r.aged[b] && u.id>>32 < math.MaxInt32 {
			r.slab.SkipTo(b, window)
			r.aged[b] = true
		}
	}
}

// find returns the cell of a timer in use, or else nil.
func (r *slabRun) find(id alloc.ID) *alloc.Cell {
	if c, ok := r.slab.Find(id); ok && c.Holds(id, c.Header(id.Index().Block())) {
		return r.slab.Cell(c, id.Index())
	}
	return nil
}

func (r *slabRun) wantInUse(u use) {
	if r.find(u.id) != u.cell || *(*alloc.ID)(u.cell.Value()) != u.id {
		r.Fatalf("the timer with ID %#x is lost, moved or overwritten", u.id)
	}
}

func (r *slabRun) wantFree(id alloc.ID) {
	if r.find(id) != nil {
		r.Fatalf("ID %#x passes for valid, but is not in use", id)
	}
}

// lookup tries an ID that has been freed, and one that may never have been issued.
func (r *slabRun) lookup() {
	if len(r.freed) > 0 {
		r.wantFree(r.freed[r.in.below(len(r.freed))])
	}
	id := alloc.ID(r.in.below(4))<<32 | alloc.ID(r.in.bits(r.in.below(33)))
	if id == 0 || id != r.latest[id.Index()] {
		r.wantFree(id)
	}
}

func (r *slabRun) grow() {
	n := r.count()
	if refused := recovered(func() { r.slab.Grow(n) }); (refused != nil) != (len(r.inUse)+n > r.limit) {
		r.Fatalf("Grow(%d) with %d of %d in use: %v", n, len(r.inUse), r.limit, refused)
	}
}

func (r *slabRun) all() {
	var count int
	var sum alloc.ID
	for id := range r.slab.All() {
		count, sum = count+1, sum+id
	}
	for _, u := range r.inUse {
		r.wantInUse(u)
		sum -= u.id
	}
	if count != len(r.inUse) || sum != 0 {
		r.Fatalf("All yielded %d timers, which are not the %d in use", count, len(r.inUse))
	}
}
