package realtime

import (
	"hash/maphash"
	"sync"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/precise"
)

// An expiringMap has 8-byte keys and values, and calls a func with those that expire.
type expiringMap interface {
	Set(key uint64, v verge.Time, d time.Duration)
	Close() error
}

// A mapKind is one contender among expiring maps.
type mapKind struct {
	name string
	open func(expire func(uint64, verge.Time)) expiringMap
}

var mapKinds = append([]mapKind{
	{preciseName, func(expire func(uint64, verge.Time)) expiringMap { return precise.NewTable(expire) }},
	{"timer-map", func(expire func(uint64, verge.Time)) expiringMap { return newTimerMap(expire) }},
}, goZeroKinds...)

// A timerMap is a sharded map with a time.AfterFunc for each key.
type timerMap struct {
	seed   maphash.Seed
	expire func(uint64, verge.Time)
	shards [64]timerMapShard
}

type timerMapShard struct {
	mu      sync.Mutex
	entries map[uint64]*timerMapEntry
	_       [48]byte
}

type timerMapEntry struct {
	value verge.Time
	timer *time.Timer
}

func newTimerMap(expire func(uint64, verge.Time)) *timerMap {
	m := &timerMap{seed: maphash.MakeSeed(), expire: expire}
	for i := range m.shards {
		m.shards[i].entries = map[uint64]*timerMapEntry{}
	}
	return m
}

func (m *timerMap) Set(key uint64, v verge.Time, d time.Duration) {
	s := &m.shards[maphash.Comparable(m.seed, key)%uint64(len(m.shards))]
	s.mu.Lock()
	defer s.mu.Unlock()
	if e := s.entries[key]; e != nil && e.timer.Reset(d) {
		e.value = v
		return
	} else if e != nil {
		e.timer.Stop() // it has fired, and its func will find another in its place
	}
	e := &timerMapEntry{value: v}
	s.entries[key] = e
	e.timer = time.AfterFunc(d, func() {
		s.mu.Lock()
		current := s.entries[key] == e
		if current {
			delete(s.entries, key)
		}
		s.mu.Unlock()
		if current {
			m.expire(key, e.value)
		}
	})
}

func (m *timerMap) Close() error {
	for i := range m.shards {
		s := &m.shards[i]
		s.mu.Lock()
		for _, e := range s.entries {
			e.timer.Stop()
		}
		clear(s.entries)
		s.mu.Unlock()
	}
	return nil
}

// Tables is the suite of expiring maps with N keys.
func Tables() measure.Suite {
	s := measure.Suite{
		Name:    "Table",
		Title:   "Expiring maps of n keys: 8 writers set random keys flat out, to last 10 ms to 60 s",
		Metrics: []measure.Metric{measure.Wall, P50, P99, measure.Bytes},
		Rounds:  3,
	}
	for _, n := range []int{1e3, 1e6} {
		c := measure.Case{Work: "flood", N: n}
		for _, kind := range mapKinds {
			c.Contenders = append(c.Contenders, measure.Contender{Name: kind.name, Alone: true, Start: func() measure.Trial { return flood(n, kind) }})
		}
		s.Cases = append(s.Cases, c)
	}
	return s
}

// flood times writes. For lateness, each writer also sets a key of its own now and
// then, which nobody renews.
func flood(n int, kind mapKind) measure.Trial {
	const writers, batch = 8, 256
	var (
		late   samples
		probes atomic.Uint64
		seeds  atomic.Uint64
	)
	before := measure.LiveBytes()
	m := kind.open(func(key uint64, due verge.Time) {
		if key >= uint64(n) {
			late.add(max(verge.Now().Sub(due), 0)) // go-zero's can be early
		}
	})
	for key := range uint64(n) {
		m.Set(key, 0, time.Hour)
	}
	bytes := (measure.LiveBytes() - before) / float64(n)

	return measure.Trial{Close: func() { measure.Check(m.Close()) }, Probe: func() measure.Figures {
		late.take()
		var writes atomic.Int64
		watch, end := measure.StartWatch(), verge.Now().Add(time.Second)
		measure.Together(writers, func(int) {
			random, keys := measure.Random(seeds.Add(1)<<32), measure.Spread{Width: time.Duration(n)}
			for now := verge.Now(); now < end; now = verge.Now() {
				d := random.Delay(measure.Spread{Min: 10 * time.Millisecond, Width: 10 * time.Millisecond})
				m.Set(uint64(n)+probes.Add(1), now.Add(d), d)
				for range batch - 1 {
					m.Set(uint64(random.Delay(keys)), 0, random.Delay(measure.Usual))
				}
				writes.Add(batch)
			}
		})
		wall := watch.Per(int(writes.Load()))[measure.Wall]
		time.Sleep(100 * time.Millisecond)
		figures := quantiles(late.take())
		figures[measure.Wall], figures[measure.Bytes] = wall, bytes
		return figures
	}}
}
