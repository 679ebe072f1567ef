package alloc

import "bytes"

// Tags let an ID be checked without touching its node. At a byte for each node,
// they stay in cache long after the nodes have ceased to.
//
// A tag is the low byte of the generation of a node in use. The other three bytes
// are kept once for each block of nodes, as its window. A tag of zero says nothing.
type tags struct {
	low    [ChunkLen]uint8
	window [ChunkLen / blockLen]uint32
}

const blockLen = 64

// noTags stands for the heads and for chunks given back. It is never written.
var noTags tags

// Tagged reports whether a tag vouches for id. If not, it may still be valid.
func (s *Slab) Tagged(id ID) bool {
	k, j := uint(Index(id)/ChunkLen), id%ChunkLen
	if k >= uint(len(s.tags)) || id&(1<<32) == 0 {
		return false
	}
	t := s.tags[k]
	return t.window[j/blockLen]|uint32(t.low[j]) == uint32(id>>32)
}

// Tag tags n, which is in use and whose index is i, if its block's window allows.
// The window moves on to a later generation only while it serves few nodes, so one
// much-used node cannot rob the rest of their tags.
func (s *Slab) Tag(i Index, n *Node) {
	t, j := s.tags[i/ChunkLen], i%ChunkLen
	window, block := &t.window[j/blockLen], t.low[j&^(blockLen-1):][:blockLen]
	n.tagged = true
	if own := n.Generation &^ 0xff; own != *window {
		if own < *window || bytes.Count(block, []byte{0}) < blockLen*3/4 {
			return
		}
		clear(block)
		*window = own
	}
	t.low[j] = uint8(n.Generation)
}

// untag clears the tag of a node just freed. It also skips the generations behind
// the window, so that the node's next use can be tagged.
func (s *Slab) untag(i Index, n *Node) {
	t, j := s.tags[i/ChunkLen], i%ChunkLen
	t.low[j], n.tagged = 0, false
	if n.Generation != 0 {
		n.Generation = max(n.Generation, t.window[j/blockLen])
	}
}
