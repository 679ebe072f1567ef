package highwater

import (
	"maps"
	"runtime"
	"testing"
)

func liveBytes() int64 {
	runtime.GC()
	var m runtime.MemStats
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestAMapGivesMemoryBackAndKeepsItsSurvivors(t *testing.T) {
	const n, survivorEvery = 200_000, 1000
	var m Map[int, int]
	before := liveBytes()
	for key := range n {
		m.Put(key, -key)
	}
	taken, want := liveBytes()-before, map[int]int{}
	for key, v := range m.All() {
		if key%survivorEvery == 0 {
			want[key] = v
		} else {
			m.Delete(key)
		}
	}
	if kept := liveBytes() - before; kept > taken/20 {
		t.Errorf("%d bytes are kept of %d", kept, taken)
	}
	if got := maps.Collect(m.All()); len(got) != n/survivorEvery || !maps.Equal(got, want) {
		t.Errorf("the survivors are %v", got)
	}
}
