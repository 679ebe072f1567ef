package measure

import (
	"math/bits"
	"math/rand/v2"
	"time"
)

// A Spread is a uniform range of delays, from Min up to Min+Width.
type Spread struct{ Min, Width time.Duration }

// Usual is the spread of deadlines wherever a workload names no other.
var Usual = Spread{Min: 10 * time.Millisecond, Width: time.Minute - 10*time.Millisecond}

// Random is a linear congruential generator, of which only the good, high bits
// are used. A draw is inlined and costs two multiplications. Any value is a seed.
type Random uint64

// Delay draws from s.
func (r *Random) Delay(s Spread) time.Duration {
	*r = *r*6364136223846793005 + 1442695040888963407
	offset, _ := bits.Mul64(uint64(*r), uint64(s.Width))
	return s.Min + time.Duration(offset)
}

// Shuffled returns the numbers below n, always in the same random order.
func Shuffled(n int) []uint32 {
	keys := make([]uint32, n)
	for i := range keys {
		keys[i] = uint32(i)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return keys
}
