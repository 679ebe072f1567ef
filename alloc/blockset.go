package alloc

import "math/bits"

// A blockSet is a set of blocks that finds its lowest member quickly.
type blockSet struct {
	words   []uint64 // a bit for each block
	summary []uint64 // a bit for each word that is not zero
	from    int      // the summary is zero before this word
}

// extend makes room for the blocks of so many chunks.
func (s *blockSet) extend(chunks int) {
	for len(s.words) < chunks*chunkBlocks/64 {
		if len(s.words)%64 == 0 {
			s.summary = append(s.summary, 0)
		}
		s.words = append(s.words, 0)
	}
}

func (s *blockSet) add(b Block) {
	w := b / 64
	s.words[w] |= 1 << (b % 64)
	s.summary[w/64] |= 1 << (w % 64)
	s.from = min(s.from, int(w/64))
}

func (s *blockSet) remove(b Block) {
	w := b / 64
	if s.words[w] &^= 1 << (b % 64); s.words[w] == 0 {
		s.summary[w/64] &^= 1 << (w % 64)
	}
}

// lowest returns the lowest block of the set, which must not be empty.
func (s *blockSet) lowest() Block {
	for s.summary[s.from] == 0 {
		s.from++
	}
	w := s.from*64 + bits.TrailingZeros64(s.summary[s.from])
	return Block(w*64 + bits.TrailingZeros64(s.words[w]))
}
