package precise

import (
	"hash/maphash"
	"iter"
	"time"

	"github.com/verge/verge"
)

// A Table is a map whose entries expire, for caches, sessions and delayed jobs. Make
// one with [NewTable]. Its methods are safe from any goroutine, and each has taken
// effect when it returns.
//
// An entry ends exactly once: it expires, or is deleted, replaced or dropped by Close.
// It never expires early, and it is in the table until its call of expire is about to
// begin. An entry has no allocation of its own, and the table gives memory back as it
// empties.
//
// A table has room for a billion entries. A hash with a random seed spreads the keys
// over 64 shards, each with its own lock and a limit of 1<<24 entries. The hash is
// [maphash.Comparable], which under the purego build tag panics on a nil interface.
type Table[K comparable, V any] struct {
	seed   maphash.Seed
	shards *[tableShards]tableShard[K, V]
}

const tableShards = 64

// NewTable returns an empty table that calls expire with each entry that expires.
// If expire is nil, entries just vanish.
//
// The calls hold no lock and may use the table. They come on other goroutines, up to
// one for each shard at a time, so a slow one delays some of this table's entries and
// nothing else.
func NewTable[K comparable, V any](expire func(K, V)) *Table[K, V] {
	if expire == nil {
		expire = func(K, V) {}
	}
	t := &Table[K, V]{maphash.MakeSeed(), new([tableShards]tableShard[K, V])}
	for i := range t.shards {
		t.shards[i].seed, t.shards[i].expire, t.shards[i].limit = t.seed, expire, 1<<24
	}
	return t
}

func (t *Table[K, V]) mustBeMade() {
	if t.shards == nil {
		panic("precise: a Table must be made by NewTable")
	}
}

// lock locks the shard for a key, and returns it with the key's hash.
func (t *Table[K, V]) lock(key K) (*tableShard[K, V], uint32) {
	t.mustBeMade()
	hash := maphash.Comparable(t.seed, key)
	s := &t.shards[hash>>32%tableShards]
	s.mu.Lock()
	return s, uint32(hash)
}

// Set adds an entry that expires after d, and replaces any that the key had. It
// panics, changing nothing, if the table has no room. After Close it does nothing.
func (t *Table[K, V]) Set(key K, v V, d time.Duration) {
	now := verge.Now()
	s, hash := t.lock(key)
	defer s.mu.Unlock()
	s.set(hash, pair[K, V]{key, v}, now, d)
}

// Reset makes the key's entry expire after d, and reports whether it has one.
func (t *Table[K, V]) Reset(key K, d time.Duration) bool {
	now := verge.Now()
	s, hash := t.lock(key)
	defer s.mu.Unlock()
	slot, _, ok := s.find(hash, key)
	if ok {
		at := s.deadline(now, d)
		s.wheel.Reset(s.index.id(slot), at)
		s.wakeFor(now, at)
	}
	return ok
}

// Get returns the value of the key's entry, and whether it has one. It leaves the
// deadline as it is.
func (t *Table[K, V]) Get(key K) (V, bool) {
	s, hash := t.lock(key)
	defer s.mu.Unlock()
	_, v, ok := s.find(hash, key)
	return v, ok
}

// Delete removes the key's entry and returns its value. If it reports true, expire is
// not called for that entry.
func (t *Table[K, V]) Delete(key K) (V, bool) {
	s, hash := t.lock(key)
	defer s.mu.Unlock()
	slot, v, ok := s.find(hash, key)
	if ok {
		s.wheel.Cancel(s.index.id(slot))
		s.index.remove(slot)
		s.shrink()
	}
	return v, ok
}

// Len returns the number of entries. It counts one shard at a time.
func (t *Table[K, V]) Len() (n int) {
	t.mustBeMade()
	for i := range t.shards {
		s := &t.shards[i]
		s.mu.Lock()
		n += s.len()
		s.mu.Unlock()
	}
	return n
}

// All returns the entries, in no order. As with a map, the body may change the table:
// an entry that ends before its turn is not yielded, and a new one may be.
func (t *Table[K, V]) All() iter.Seq2[K, V] {
	t.mustBeMade()
	return func(yield func(K, V) bool) {
		var pairs []pair[K, V]
		for i := range t.shards {
			pairs = t.shards[i].appendPairs(pairs[:0])
			for _, p := range pairs {
				ok := true
				if findable(p.key) {
					p.value, ok = t.Get(p.key)
				}
				if ok && !yield(p.key, p.value) {
					return
				}
			}
		}
	}
}

// Close drops every entry without calling expire. It always returns nil, is safe
// twice, and does not wait for calls of expire for entries that have expired already.
// An empty table needs no Close to be collected.
func (t *Table[K, V]) Close() error {
	t.mustBeMade()
	for i := range t.shards {
		t.shards[i].close()
	}
	return nil
}
