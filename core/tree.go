package core

import (
	"math/bits"

	"github.com/verge/verge/alloc"
)

// A rank is a place in the firing order: a deadline, and among ties a sequence number.
type rank struct{ at, seq uint64 }

// precedes reports whether r fires before other. It has no branch, because the answer
// is as good as random.
func (r rank) precedes(other rank) bool {
	_, borrow := bits.Sub64(r.seq, other.seq, 0)
	_, borrow = bits.Sub64(r.at, other.at, borrow)
	return borrow != 0
}

// An entry stands for a block in the tree, at the rank of its first far timer.
type entry struct {
	rank
	block alloc.Block
}

func entryOf(n *alloc.Node) entry { return entry{rank{n.At, n.Seq}, n.Block} }

func (e entry) store(n *alloc.Node) { n.At, n.Seq, n.Block = e.at, e.seq, e.block }

const (
	// A block's number has treeDepth digits of digitBits each. They are its path in the tree.
	digitBits = 4
	fanout    = alloc.Fanout
	treeDepth = 7

	// chunkHeight is the height of the node that covers one chunk.
	chunkHeight = 2
	chunkLeaves = alloc.ChunkLen / alloc.BlockLen
)

// The slab's geometry must match the tree's.
var _ [fanout][chunkLeaves]struct{} = [1 << digitBits][1 << (chunkHeight * digitBits)]struct{}{}

// A tree is a tournament tree: a priority queue of blocks whose depth is fixed. Every
// block has its own leaf, at height 0. A node above has a bit for each child with an
// entry, and a copy of the first of those entries. A change climbs only as far as its
// block comes first: at most treeDepth nodes, however many blocks there are.
//
// The nodes below chunkHeight are in the chunks, and come and go with them.
type tree struct {
	root  alloc.Node
	upper [treeDepth - chunkHeight][]alloc.Node // from chunkHeight up
}

// extend makes room for the blocks of so many chunks.
func (t *tree) extend(chunks int) {
	for k, nodes := range t.upper {
		n := (chunks-1)>>(k*digitBits) + 1
		t.upper[k] = append(nodes, make([]alloc.Node, n-len(nodes))...)
	}
}

func (t *tree) empty() bool { return t.root.Block == 0 }

// top returns the first entry, or else one with no block that follows every timer.
func (t *tree) top() entry {
	if t.empty() {
		return entry{rank: rank{never, never}}
	}
	return entryOf(&t.root)
}

// family finds the node on the path of b at a height below the root's. That node is
// siblings[digit].
func (t *tree) family(c *alloc.Chunk, b alloc.Block, height uint) (siblings []alloc.Node, digit uint) {
	i := uint(b) >> (height * digitBits % 32)
	switch height {
	case 0:
		siblings = c.Leaves()[i%chunkLeaves&^(fanout-1):]
	case 1:
		siblings = c.Branches()
	default:
		siblings = t.upper[height-chunkHeight][i&^(fanout-1):]
	}
	return siblings, i % fanout
}

// path calls visit for each node above the leaf of b, from the lowest, until it reports
// false. It passes the node's children, and which of them leads to b.
func (t *tree) path(c *alloc.Chunk, b alloc.Block, visit func(n *alloc.Node, children []alloc.Node, digit uint) bool) {
	children, digit := t.family(c, b, 0)
	for height := uint(1); height < treeDepth; height++ {
		siblings, next := t.family(c, b, height)
		if !visit(&siblings[next], children, digit) {
			return
		}
		children, digit = siblings, next
	}
	visit(&t.root, children, digit)
}

// leaf returns the leaf of b, which is in c.
func leaf(c *alloc.Chunk, b alloc.Block) *alloc.Node { return &c.Leaves()[b%chunkLeaves] }

// push adds an entry, whose block is in c.
func (t *tree) push(c *alloc.Chunk, e entry) {
	e.store(leaf(c, e.block))
	t.path(c, e.block, func(n *alloc.Node, _ []alloc.Node, digit uint) bool {
		wins := n.Children == 0 || e.precedes(entryOf(n).rank)
		if n.Children |= 1 << digit; wins {
			e.store(n)
		}
		return wins
	})
}

// remove deletes the entry of b, which is in c.
func (t *tree) remove(c *alloc.Chunk, b alloc.Block) {
	leaf(c, b).Block = 0
	t.path(c, b, func(n *alloc.Node, children []alloc.Node, digit uint) bool {
		if children[digit].Block == 0 {
			n.Children &^= 1 << digit
		}
		if n.Block != b {
			return false
		}
		winner(children, n.Children).store(n)
		return true
	})
}

// winner returns the first entry of the nodes that have a bit in mask.
func winner(nodes []alloc.Node, mask uint16) entry {
	first := entry{rank: rank{never, never}}
	for rest := uint32(mask); rest != 0; rest &= rest - 1 {
		if e := entryOf(&nodes[bits.TrailingZeros32(rest)]); e.precedes(first.rank) {
			first = e
		}
	}
	return first
}
