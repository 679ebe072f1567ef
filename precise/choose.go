package precise

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A goroutine puts its new timers in one shard, so that the shard stays in its processor's
// cache. It moves to the next shard when it finds its own locked. It also moves whenever
// it brings a shard's pending funcs to a multiple of spreadEvery, so that the timers that
// one goroutine makes for others to reset are not all behind one lock.
const spreadEvery = 256

var (
	shards [256]shard

	// shardMask picks among the shards in use: two for each CPU and at least 8, rounded up
	// to a power of two.
	shardMask = uint32(min(1<<bits.Len(uint(max(2*runtime.NumCPU(), 8)-1)), len(shards)) - 1)

	// shardOffsets counts how often the goroutines with each hash have moved to the next shard.
	shardOffsets [1024]atomic.Uint32
)

// goroutineHash hashes the address of the caller's stack to 10 bits. It may change at any time.
func goroutineHash() uint32 {
	var local byte
	return uint32(uintptr(unsafe.Pointer(&local))>>12) * 0x9e3779b1 >> 22
}

func chosenShard() *shard {
	h := goroutineHash()
	return &shards[uint8((h+shardOffsets[h].Load())&shardMask)]
}

func chooseAnother() { shardOffsets[goroutineHash()].Add(1) }

// lockToAdd locks s for a new timer. If it has to wait, the caller's next ones go elsewhere.
func (s *shard) lockToAdd() {
	if !s.mu.TryLock() {
		chooseAnother()
		s.mu.Lock()
	}
}
