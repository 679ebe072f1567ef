package verge

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/verge/verge/alloc"
	"github.com/verge/verge/core"
)

// checkKernels compares this CPU's kernels and their Go twins with plain loops. Each
// of the blocks is both a bitmap and 16 deadlines.
func checkKernels(t *testing.T, blocks []alloc.Deadlines, far alloc.Mask, last uint64) {
	t.Helper()
	for name, k := range map[string]core.Kernels{"kernel": kernels(), "twin": core.Portable()} {
		got := make([]core.Probe, len(blocks)+1) // the last must be left alone
		for i := range blocks {
			got[i] = core.Probe{At: &blocks[i], Far: far ^ alloc.Mask(i*i*0x1235)}
		}
		want := slices.Clone(got)
		k.Split(got[:len(blocks)], last)
		for i := range blocks {
			p, words := &want[i], uint16(0)
			p.Rest = math.MaxUint64
			for lane, at := range p.At {
				if at != 0 {
					words |= 1 << lane
				}
				if p.Far>>lane&1 != 0 && at <= last {
					p.Near |= 1 << lane
				} else if p.Far>>lane&1 != 0 {
					p.Rest = min(p.Rest, at)
				}
			}
			if scanned := k.Scan((*core.Bitmap)(p.At)); scanned != words {
				t.Fatalf("the %s scans %x as %016b", name, *p.At, scanned)
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("the %s splits %x at %x as %+v, want %+v", name, blocks, last, got, want)
		}
	}
}

func TestKernelsSeeEveryBit(t *testing.T) {
	for bit := range alloc.BlockLen * 64 {
		blocks := make([]alloc.Deadlines, 1)
		blocks[0][bit/64] = 1 << (bit % 64)
		checkKernels(t, blocks, math.MaxUint16, 0)
		checkKernels(t, blocks, 1<<(bit/64), 1<<(bit%64))
	}
}

func TestKernelsCompareTimesAsUnsigned(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	edges := [...]uint64{0, 1 << 31, 1 << 32, 1 << 63, 3 << 62}
	edge := func() uint64 { return edges[rng.IntN(len(edges))] + rng.Uint64N(5) - 2 }
	for range 2000 {
		blocks := make([]alloc.Deadlines, rng.IntN(12))
		for i := range len(blocks) * alloc.BlockLen {
			blocks[i/alloc.BlockLen][i%alloc.BlockLen] = edge()
		}
		checkKernels(t, blocks, alloc.Mask(rng.Uint32()), edge())
	}
}

// FuzzScan checks both kernels. It is here and not with the other targets in package
// fuzz, because they are not exported. The words repeat the pattern, and only those in
// the mask are kept.
func FuzzScan(f *testing.F) {
	f.Add(uint8(0), uint16(0), uint64(0), uint64(0), []byte{})
	f.Add(uint8(1), uint16(1), uint64(1), uint64(1<<63), []byte{0x80})
	f.Add(uint8(9), uint16(0xf0f0), uint64(1<<8|1<<40), uint64(1<<56), []byte{0, 0, 0, 0, 0, 0, 0, 1})
	f.Add(uint8(11), uint16(0xffff), uint64(math.MaxUint64), uint64(255), append(make([]byte, 100), 0xff))
	f.Fuzz(func(t *testing.T, count uint8, far uint16, mask, last uint64, pattern []byte) {
		blocks := make([]alloc.Deadlines, count%12)
		raw := make([]byte, len(blocks)*alloc.BlockLen*8)
		for i := 0; i < len(raw) && len(pattern) > 0; i += len(pattern) {
			copy(raw[i:], pattern)
		}
		for i := range len(raw) / 8 {
			blocks[i/alloc.BlockLen][i%alloc.BlockLen] = binary.LittleEndian.Uint64(raw[8*i:]) * (mask >> (i % 64) & 1)
		}
		checkKernels(t, blocks, alloc.Mask(far), last)
	})
}
