package core

import (
	"math/rand/v2"
	"testing"

	"github.com/verge/verge/alloc"
)

// The blocks are spread over every digit, as only a slab of billions could have them.
func TestTreeAgreesWithASearchAtEveryHeight(t *testing.T) {
	var (
		slab    alloc.Slab
		tr      tree
		rng     = rand.New(rand.NewPCG(1, 2))
		numbers = []alloc.Block{1, 2, 0x10, 0x1f, 0x100, 0x1000, 0x10000, 0xfffff} // of chunks
		entries = map[alloc.Block]entry{}
	)
	alloc.Init[struct{}](&slab, 1<<30)
	slab.Grow((len(numbers) + 1) * alloc.ChunkLen)
	full := slab.Filled()[len(slab.Filled())-len(numbers):]
	tr.extend(1 << 20)

	for seq := range uint64(50_000) {
		k := rng.IntN(len(numbers))
		c, b := slab.Chunk(full[k]), numbers[k]*chunkLeaves+alloc.Block(rng.IntN(4)*85)
		if _, ok := entries[b]; ok {
			delete(entries, b)
			tr.remove(c, b)
		} else {
			entries[b] = entry{rank{never - rng.Uint64N(4), seq}, b}
			tr.push(c, entries[b])
		}
		want := entry{rank: rank{never, never}}
		for _, e := range entries {
			if e.at < want.at || e.at == want.at && e.seq < want.seq {
				want = e
			}
		}
		if got := tr.top(); got != want {
			t.Fatalf("after %d changes the top is %v, want %v", seq+1, got, want)
		}
	}
}
