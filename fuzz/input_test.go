package fuzz

import (
	"math/rand/v2"
	"testing"
)

// An input turns a fuzzer's bytes into choices. Once spent, it gives zeros.
type input struct{ data []byte }

func (in *input) spent() bool { return len(in.data) == 0 }

func (in *input) byte() byte {
	if in.spent() {
		return 0
	}
	b := in.data[0]
	in.data = in.data[1:]
	return b
}

// bits returns a number of up to n bits.
func (in *input) bits(n int) (x uint64) {
	for i := 0; i < n; i += 8 {
		x = x<<8 | uint64(in.byte())
	}
	return x & (1<<n - 1)
}

// below returns a number from 0 to n-1.
func (in *input) below(n int) int {
	if n <= 256 {
		return int(in.byte()) % n
	}
	return int(in.bits(24)) % n
}

// mix draws this run's own weights for ops, leaving some out, and returns a
// function that runs one of them. Faults that one operation hides from another
// show in the runs that lack it.
func (in *input) mix(ops ...func()) func() {
	weighted := ops[:1:1]
	for _, op := range ops {
		for range [...]int{0, 1, 2, 6}[in.below(4)] {
			weighted = append(weighted, op)
		}
	}
	return func() { weighted[in.below(len(weighted))]() }
}

// fuzz runs target on the fuzzer's inputs, starting from a number of seeded
// random ones, which are all that plain "go test" runs.
func fuzz(f *testing.F, seeds, size int, target func(*testing.T, *input)) {
	f.Helper()
	if testing.Short() {
		seeds /= 8
	}
	for seed := range seeds {
		data := make([]byte, size>>(seed%4))
		_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data) // never fails
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) { target(t, &input{data[:min(len(data), size)]}) })
}
