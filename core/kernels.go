package core

import (
	"math/bits"

	"github.com/verge/verge/alloc"
)

// Kernels are the searches that vector instructions can do. Package verge has them
// in assembly, and passes them to [Init].
type Kernels struct {
	// Split sets Near and Rest in each probe, given the last time that counts as near.
	Split func(probes []Probe, last uint64)

	// Scan returns a bit for each word of b that is not zero.
	Scan func(b *Bitmap) uint16
}

// A Probe is a block on its way through a gather or a cascade. The assembly depends on
// its layout.
//
// Rest is the bound to file the block under. It starts as the block's present bound, and
// Split makes it the earliest deadline in Far that is not in Near, or never.
type Probe struct {
	At    *alloc.Deadlines
	Rest  uint64
	Far   alloc.Mask // the lanes to search
	Near  alloc.Mask // those of them that are due by the given time
	block alloc.Block
}

// load points p at a block.
func (p *Probe) load(c *alloc.Chunk, b alloc.Block) {
	h := c.Header(b)
	p.At, p.Rest, p.Far, p.block = c.Deadlines(b), h.Bound, h.Far, b
}

// Portable returns the kernels in Go.
func Portable() Kernels { return Kernels{splitGo, scanGo} }

func splitGo(probes []Probe, last uint64) {
	for i := range probes {
		p := &probes[i]
		rest, later := uint64(never), uint64(0)
		for lanes := p.Far; lanes != 0; lanes &= lanes - 1 {
			at := p.At[lanes.Lowest()]
			_, isLater := bits.Sub64(last, at, 0)
			rest = min(rest, at|(isLater-1))
			later |= isLater << lanes.Lowest()
		}
		p.Near, p.Rest = p.Far&^alloc.Mask(later), rest
	}
}

func scanGo(b *Bitmap) (words uint16) {
	for i, word := range b {
		words |= uint16((word|-word)>>63) << i
	}
	return words
}
