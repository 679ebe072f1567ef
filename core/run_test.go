package core

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/verge/verge/alloc"
)

func byTime(a, b item) int { return cmp.Compare(a.at, b.at) }

func TestRunStaysInOrderThroughEdits(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{3, shortWalk + 2, 200} {
		r, want := run{items: make([]item, size+size/2)}, []item{}
		for id := range alloc.Index(5000) {
			if rng.IntN(size) < len(want) {
				i := rng.IntN(len(want))
				r.remove(want[i])
				want = slices.Delete(want, i, i+1)
			} else {
				if r.atEnd() {
					r.compact()
				}
				it := item{rng.Uint64N(50), id}
				r.insert(it)
				want = append(want, it)
				slices.SortStableFunc(want, byTime)
			}
			if got := r.items[r.lo:r.hi]; !slices.Equal(got, want) {
				t.Fatalf("the run is %v, want %v", got, want)
			}
		}
	}
}

func TestSortIsStableAndNoticesTies(t *testing.T) {
	rng, s := rand.New(rand.NewPCG(1, 2)), make(sorter, 2*maxRun)
	for range 1000 {
		src, bits, clustered := make([]item, rng.IntN(1+maxRun>>rng.IntN(9))), rng.IntN(65), rng.IntN(2)
		for i := range src {
			src[i] = item{rng.Uint64() >> (64 - bits) >> (clustered * rng.IntN(64)), alloc.Index(i)}
		}
		want, got := slices.Clone(src), make([]item, len(src))
		slices.SortStableFunc(want, byTime)
		tied := s.sort(got, src)
		if !slices.Equal(got, want) {
			t.Fatalf("sorted as %v, want %v", got, want)
		}
		if distinct := slices.CompactFunc(want, func(a, b item) bool { return a.at == b.at }); tied != (len(distinct) < len(got)) {
			t.Fatalf("tied is %t for %v", tied, got)
		}
	}
}
