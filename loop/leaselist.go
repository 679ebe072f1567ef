package loop

import "slices"

// A leased is a lease with its value.
type leased[T any] struct {
	lease *Lease
	value T
}

// A leaseList is an array that grows and shrinks at its end. It is kept in chunks,
// so growing copies no lease and shrinking gives memory back at once.
type leaseList[T any] struct {
	chunks []*[leaseChunk]leased[T]
	len    int
}

const leaseChunk = 64

func (s *leaseList[T]) at(i int) *leased[T] { return &s.chunks[uint(i)/leaseChunk][uint(i)%leaseChunk] }

func (s *leaseList[T]) push(e leased[T]) {
	if s.len == len(s.chunks)*leaseChunk {
		s.chunks = append(s.chunks, new([leaseChunk]leased[T]))
	}
	*s.at(s.len) = e
	s.len++
}

func (s *leaseList[T]) pop() leased[T] {
	s.len--
	e := *s.at(s.len)
	*s.at(s.len) = leased[T]{}
	if n := len(s.chunks) - 1; s.len+leaseChunk/2 < n*leaseChunk { // half a chunk of hysteresis
		s.chunks[n] = nil
		if s.chunks = s.chunks[:n]; n < cap(s.chunks)/4 {
			s.chunks = slices.Clone(s.chunks)
		}
	}
	return e
}
