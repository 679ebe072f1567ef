package precise

import (
	"math/bits"
	"runtime"
	"sync/atomic"
	"unsafe"
)

// A goroutine keeps to one shard for its new timers, which so stays in its processor's
// cache. It moves to another when it finds its own locked, and after each spreadEvery
// timers that it leaves there, in case other goroutines are to reset them.
const spreadEvery = 256

var (
	shards    [256]shard
	shardMask = uint32(min(1<<bits.Len(uint(max(2*runtime.NumCPU(), 8)-1)), len(shards)) - 1)

	// moves counts how often the goroutines with each hash have moved on.
	moves [1024]atomic.Uint32
)

// goroutineHash hashes the address of the caller's stack. It may change at any time.
func goroutineHash() uint32 {
	var local byte
	return uint32(uintptr(unsafe.Pointer(&local))>>12) * 0x9e3779b1 >> 22
}

func chosenShard() *shard {
	h := goroutineHash()
	return &shards[uint8((h+moves[h].Load())&shardMask)]
}

func chooseAnother() { moves[goroutineHash()].Add(1) }

// lockToAdd locks s for a new timer. If it has to wait, the caller's next ones go elsewhere.
func (s *shard) lockToAdd() {
	if !s.mu.TryLock() {
		chooseAnother()
		s.mu.Lock()
	}
}
