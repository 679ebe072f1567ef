package precise_test

import (
	"hash/maphash"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/precise"
)

// The model is a map, and the fake clock makes each expiry exact.
func TestTableAgreesWithAModel(t *testing.T) {
	type entry struct {
		value    int
		deadline verge.Time
	}
	for seed := range uint64(8) {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			model := map[int]entry{}
			table := precise.NewTable(func(key, value int) {
				mu.Lock()
				defer mu.Unlock()
				if got := (entry{value, verge.Now()}); model[key] != got {
					t.Errorf("seed %d: key %d expired as %v, want %v", seed, key, got, model[key])
				}
				delete(model, key)
			})
			defer table.Close()
			rng, keys := rand.New(rand.NewPCG(seed, 2)), 4<<(2*seed)
			for step := range 20_000 {
				if step%(keys/2) == 0 {
					time.Sleep(upTo(rng, 1<<rng.IntN(38)))
					synctest.Wait()
				}
				mu.Lock()
				key, d := rng.IntN(keys), upTo(rng, 1<<(10+rng.IntN(28)))
				want, wantOK := model[key]
				got, ok := want.value, wantOK
				switch rng.IntN(6) {
				case 0:
					got, ok = table.Get(key)
				case 1:
					got, ok = table.Delete(key)
					delete(model, key)
				case 2:
					if ok = table.Reset(key, d); ok {
						model[key] = entry{want.value, verge.Now().Add(d)}
					}
				default:
					table.Set(key, step, d)
					model[key] = entry{step, verge.Now().Add(d)}
				}
				if got != want.value || ok != wantOK || step%64 == 0 && table.Len() != len(model) {
					t.Fatalf("seed %d, step %d: got %d, %t among %d; want %d, %t among %d",
						seed, step, got, ok, table.Len(), want.value, wantOK, len(model))
				}
				mu.Unlock()
			}
			mu.Lock()
			if !maps.EqualFunc(maps.Collect(table.All()), model, func(v int, e entry) bool { return v == e.value }) {
				t.Errorf("seed %d: All differs from the model", seed)
			}
			mu.Unlock()
			time.Sleep(time.Hour)
			mu.Lock()
			defer mu.Unlock()
			if len(model) != 0 || table.Len() != 0 {
				t.Errorf("seed %d: %d entries never expired", seed, len(model))
			}
		})
	}
}

// Each goroutine has its own keys, and deletes before it sets, so it knows which
// of its entries must expire.
func TestEachEntryEndsExactlyOnce(t *testing.T) {
	type entry struct {
		ends      atomic.Int32
		notBefore atomic.Int64
	}
	const writers, steps = 6, 20_000
	table := precise.NewTable(func(_ [2]int, e *entry) {
		if early := e.notBefore.Load() - int64(verge.Now()); early > 0 {
			t.Errorf("an entry expired %d ns early", early)
		}
		e.ends.Add(1)
	})
	var made [writers][]*entry
	together(writers, func(g int, rng *rand.Rand) {
		latest := map[[2]int]*entry{}
		for range steps {
			key, d := [2]int{g, rng.IntN(500)}, upTo(rng, ms)
			deadline := int64(verge.Now().Add(d))
			if e := latest[key]; e != nil && rng.IntN(2) == 0 {
				if e.notBefore.Store(0); table.Reset(key, d) {
					e.notBefore.Store(deadline)
				}
				continue
			}
			if e, ok := table.Delete(key); ok {
				e.ends.Add(1)
			}
			e := new(entry)
			e.notBefore.Store(deadline)
			table.Set(key, e, d)
			latest[key], made[g] = e, append(made[g], e)
		}
	})
	eventually(t, "the table was idle", func() bool { return table.Len() == 0 && ownGoroutines() == 0 })
	for _, entries := range made {
		for _, e := range entries {
			if n := e.ends.Load(); n != 1 {
				t.Fatalf("an entry ended %d times", n)
			}
		}
	}
}

func TestExpireMayUseTheTable(t *testing.T) {
	done := make(chan int)
	var table *precise.Table[string, int]
	table = precise.NewTable(func(key string, calls int) {
		if _, ok := table.Get(key); ok || table.Len() != 0 {
			t.Error("an entry is still there in its expire")
		}
		switch calls {
		case 3:
			table.Set(key, calls+1, 0)
			runtime.Goexit()
		case 9:
			table.Close()
			done <- calls
		default:
			table.Set(key, calls+1, 50*us)
		}
	})
	table.Set("job", 0, -time.Hour)
	if calls := <-done; calls != 9 {
		t.Errorf("%d calls", calls)
	}
}

func TestASlowExpireDelaysOnlyItsTable(t *testing.T) {
	const n = 1000
	var calls atomic.Int32
	release := make(chan struct{})
	slow := precise.NewTable(func(int, int) { calls.Add(1); <-release })
	for key := range n {
		slow.Set(key, key, 0)
	}
	eventually(t, "expire was called", func() bool { return calls.Load() > 0 })
	for _, wait := range waits {
		wait(ms)
	}
	if stuck := calls.Load(); stuck > precise.TableShards {
		t.Errorf("%d calls of expire at once", stuck)
	}
	close(release)
	eventually(t, "every entry expired", func() bool { return calls.Load() == n })
}

func TestCloseDropsEverything(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table := precise.NewTable(func(key, _ int) { t.Errorf("key %d expired", key) })
		for key := range 1000 {
			table.Set(key, key, time.Second)
		}
		for range 2 {
			if err := table.Close(); err != nil {
				t.Error(err)
			}
			table.Set(1, 1, 0)
		}
		time.Sleep(time.Hour)
		_, got := table.Get(1)
		_, deleted := table.Delete(1)
		if got || deleted || table.Reset(1, 0) || table.Len() != 0 || len(maps.Collect(table.All())) != 0 {
			t.Error("a closed table has an entry")
		}
	})
}

func TestAllSkipsEntriesThatEndedMeanwhile(t *testing.T) {
	table := precise.NewTable[int, int](nil)
	defer table.Close()
	for key := range 1000 {
		table.Set(key, key, time.Hour)
	}
	yielded := 0
	for key := range table.All() {
		table.Delete(key ^ 1)
		yielded++
	}
	if yielded != 500 {
		t.Errorf("%d entries were yielded, want one of each pair", yielded)
	}
}

func TestAFullTableRefusesAndLosesNothing(t *testing.T) {
	table := precise.NewTable[int, int](nil)
	defer table.Close()
	table.SetShardLimit(2)
	kept := map[int]int{}
	for key := range 10_000 {
		switch message := panicOf(func() { table.Set(key, key, time.Hour) }); {
		case message == "<nil>":
			kept[key] = -key
			table.Set(key, -key, time.Hour) // replacing needs no room
		case !strings.Contains(message, "full"):
			t.Fatal(message)
		}
	}
	if got := maps.Collect(table.All()); len(kept) != 2*precise.TableShards || !maps.Equal(got, kept) {
		t.Errorf("the table took %d entries and has %d", len(kept), len(got))
	}
}

func TestOddKeysBehaveAsInAMap(t *testing.T) {
	var none any
	if panicOf(func() { maphash.Comparable(maphash.MakeSeed(), none) }) != "<nil>" {
		none = struct{}{} // with the purego tag, hash/maphash cannot hash a nil interface
	}
	synctest.Test(t, func(t *testing.T) {
		var expired atomic.Int32
		table := precise.NewTable(func(any, int) { expired.Add(1) })
		for _, key := range []any{math.NaN(), math.NaN(), 0.0, math.Copysign(0, -1), none, "a"} {
			table.Set(key, 1, time.Second)
		}
		if message := panicOf(func() { table.Set([]int{}, 1, 0) }); !strings.Contains(message, "unhashable") {
			t.Errorf("a slice as a key: %s", message)
		}
		if _, ok := table.Get(math.NaN()); ok || table.Len() != 5 || len(maps.Collect(table.All())) != 5 {
			t.Errorf("found a NaN: %t; %d entries, want 5", ok, table.Len())
		}
		time.Sleep(time.Minute)
		if expired.Load() != 5 || table.Len() != 0 {
			t.Errorf("%d entries expired, and %d are left", expired.Load(), table.Len())
		}
	})
}

func TestTableSlips(t *testing.T) {
	var zero precise.Table[int, int]
	if message := panicOf(func() { zero.Set(1, 1, 0) }); !strings.Contains(message, "NewTable") {
		t.Errorf("a zero table: %s", message)
	}

	expired := make(chan verge.Time, 1)
	table := precise.NewTable(func(int, int) { expired <- verge.Now() })
	table.Set(1, 1, time.Hour)
	synctest.Test(t, func(t *testing.T) {
		if message := panicOf(func() { table.Reset(1, time.Hour) }); !strings.Contains(message, "synctest") {
			t.Errorf("a real entry reset in a bubble: %s", message)
		}
	})
	table.Delete(1)
	for range 2 { // once empty, it follows whichever clock it is used by
		synctest.Test(t, func(t *testing.T) {
			began := verge.Now()
			table.Set(1, 1, time.Minute)
			time.Sleep(time.Hour)
			if waited := (<-expired).Sub(began); waited != time.Minute {
				t.Errorf("a minute's entry expired after %v", waited)
			}
		})
	}
	table.Set(1, 1, ms)
	<-expired
}

func TestTableMemory(t *testing.T) {
	const n = 1_000_000
	before := liveBytes()
	table := precise.NewTable[uint64, uint64](nil)
	defer table.Close()
	for key := range uint64(n) {
		table.Set(key, key, time.Hour)
	}
	peak := liveBytes() - before
	if peak > 80*n {
		t.Errorf("%d bytes a key", peak/n)
	}
	for key := range uint64(n) {
		if key%1000 != 0 {
			table.Delete(key)
		}
	}
	if kept := liveBytes() - before; kept > peak/20 || table.Len() != n/1000 {
		t.Errorf("%d survivors keep %d bytes of %d", table.Len(), kept, peak)
	}
}
