package fuzz

import (
	"math"
	"testing"

	"github.com/verge/verge/alloc"
)

// FuzzSlab drives the slab against a list of the nodes in use. It ages nodes by
// hand, so that a short run sees them retire.
func FuzzSlab(f *testing.F) {
	fuzz(f, 64, 400, func(t *testing.T, in *input) {
		r := &slabRun{T: t, in: in, latest: map[alloc.Index]alloc.ID{}, budget: 8 * alloc.ChunkLen}
		r.limit = 1 + in.below(4)*alloc.ChunkLen + in.below(3)*in.below(alloc.ChunkLen)
		alloc.Init[alloc.ID](&r.slab, make([]alloc.Link, 1), r.limit)
		step := in.mix(r.alloc, r.free, r.age, r.tag, r.lookup, r.grow, r.slab.Shrink, r.all)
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
}

type use struct {
	id     alloc.ID
	node   *alloc.Node
	tagged bool
}

// count returns a few, or about a chunk's worth or two.
func (r *slabRun) count() int {
	return [...]int{1, 1, 2, 60, alloc.ChunkLen - 1, 2 * alloc.ChunkLen}[r.in.below(6)] + r.in.below(3)/2
}

// stretch returns some neighbours in the list of nodes in use, and their place.
func (r *slabRun) stretch() (from, to int) {
	n := min(r.count(), len(r.inUse))
	from = r.in.below(2) * r.in.below(len(r.inUse)-n+1)
	return from, from + n
}

// record notes the ID that n has been given, and stores it as the value too.
func (r *slabRun) record(i alloc.Index, n *alloc.Node) use {
	r.latest[i], *alloc.Value[alloc.ID](n) = n.ID(i), n.ID(i)
	return use{n.ID(i), n, false}
}

func (r *slabRun) alloc() {
	for range min(r.count(), r.budget) {
		if len(r.inUse) == r.limit {
			if recovered(r.slab.Reserve) == nil {
				r.Fatalf("Alloc went past the limit of %d", r.limit)
			}
			return
		}
		r.budget--
		r.slab.Reserve()
		i, n := r.slab.Alloc()
		if i < alloc.MaxHeads || n.ID(i) <= r.latest[i] {
			r.Fatalf("Alloc gave ID %#x at index %#x, which has had %#x", n.ID(i), i, r.latest[i])
		}
		r.inUse = append(r.inUse, r.record(i, n))
	}
}

func (r *slabRun) free() {
	from, to := r.stretch()
	for _, u := range r.inUse[from:to] {
		r.wantInUse(u)
		if !r.slab.Free(u.id.Index(), u.node) {
			r.slab.Put(u.id.Index())
		}
		r.wantFree(u.id)
		r.freed = append(r.freed, u.id)
	}
	r.inUse = append(r.inUse[:from], r.inUse[to:]...)
}

// age brings nodes forward: a little, or to about their last generation.
func (r *slabRun) age() {
	generation := [...]uint32{253, 255, 257, 1<<20 - 1, math.MaxUint32 - 4, math.MaxUint32 - 2, math.MaxUint32}[r.in.below(7)]
	from, to := r.stretch()
	for i, u := range r.inUse[from:to] {
		if !u.tagged {
			u.node.Generation = max(u.node.Generation, generation)
			r.inUse[from+i] = r.record(u.id.Index(), u.node)
		}
	}
}

func (r *slabRun) tag() {
	from, to := r.stretch()
	for i, u := range r.inUse[from:to] {
		r.slab.Tag(u.id.Index(), u.node)
		r.inUse[from+i].tagged = true
	}
}

func (r *slabRun) wantInUse(u use) {
	if n, ok := r.slab.Lookup(u.id); !ok || n != u.node || *alloc.Value[alloc.ID](u.node) != u.id {
		r.Fatalf("the node of ID %#x is lost, moved or overwritten", u.id)
	}
}

func (r *slabRun) wantFree(id alloc.ID) {
	if _, ok := r.slab.Lookup(id); ok || r.slab.Tagged(id) {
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
	for i, n := range r.slab.All() {
		count, sum = count+1, sum+n.ID(i)
	}
	for _, u := range r.inUse {
		r.wantInUse(u)
		sum -= u.id
	}
	if count != len(r.inUse) || sum != 0 {
		r.Fatalf("All yielded %d nodes, which are not the %d in use", count, len(r.inUse))
	}
}
