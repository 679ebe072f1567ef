package realtime

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
	"github.com/verge/verge/precise"
)

// A loneOperation has no peer. Its setUp returns a func that does it to one of n things.
type loneOperation struct {
	name  string
	setUp func(l *loop.Loop, n int) func(key int)
}

func withTimers(name string, op func(*loop.Loop, *loop.Timer)) loneOperation {
	return loneOperation{name, func(l *loop.Loop, n int) func(int) {
		var r measure.Random
		timers := shuffled(n, func(int) *loop.Timer { return l.AfterFunc(r.Delay(distant), nothing) })
		return func(key int) { op(l, timers[key]) }
	}}
}

func withLeases(name string, op func(idle *loop.Idle[int], leases []*loop.Lease, key int)) loneOperation {
	return loneOperation{name, func(l *loop.Loop, n int) func(int) {
		idle := loop.NewIdle(l, idleTimeout, func(int) {})
		leases := shuffled(n, idle.Add)
		return func(key int) { op(idle, leases, key) }
	}}
}

func withTable(name string, op func(table *precise.Table[int, int], key int)) loneOperation {
	return loneOperation{name, func(l *loop.Loop, n int) func(int) {
		var r measure.Random
		table := precise.NewTable[int, int](nil)
		for key := range n {
			table.Set(key, key, r.Delay(distant))
		}
		l.OnClose(func() { measure.Check(table.Close()) })
		return func(key int) { op(table, key) }
	}}
}

func withWatcher(name string, op func(w **loop.Watcher, watch func() *loop.Watcher, key int)) loneOperation {
	return loneOperation{name, func(l *loop.Loop, _ int) func(int) {
		conns := connect(1)
		l.OnClose(func() { disconnect(conns) })
		watch := func() *loop.Watcher { return measure.Must(l.WatchConn(conns[0], loop.Readable, func(loop.Events) {})) }
		w := watch()
		return func(key int) { op(&w, watch, key) }
	}}
}

// sized are the operations whose cost may grow with n. An All counts for each thing that it yields.
var sized = []loneOperation{
	withTimers("Timer.Deadline", func(_ *loop.Loop, t *loop.Timer) { t.Deadline() }),
	withTimers("AtFunc+Stop", func(l *loop.Loop, _ *loop.Timer) { l.AtFunc(time.Now().Add(time.Hour), nothing).Stop() }),
	withTimers("EveryFunc+Stop", func(l *loop.Loop, _ *loop.Timer) { l.EveryFunc(time.Hour, nothing).Stop() }),
	withTimers("Stats", func(l *loop.Loop, _ *loop.Timer) { l.Stats() }),
	withLeases("Lease.Stop+Add", func(idle *loop.Idle[int], leases []*loop.Lease, key int) {
		leases[key].Stop()
		leases[key] = idle.Add(key)
	}),
	withLeases("Lease.Reset", func(_ *loop.Idle[int], leases []*loop.Lease, key int) { leases[key].Reset(idleTimeout) }),
	withLeases("Idle.All", func(idle *loop.Idle[int], _ []*loop.Lease, key int) {
		if key == 0 {
			for range idle.All() {
			}
		}
	}),
	withTable("Table.Get", func(t *precise.Table[int, int], key int) { t.Get(key) }),
	withTable("Table.Reset", func(t *precise.Table[int, int], key int) { t.Reset(key, time.Hour) }),
	withTable("Table.Delete+Set", func(t *precise.Table[int, int], key int) {
		t.Delete(key)
		t.Set(key, key, time.Hour)
	}),
	withTable("Table.Len", func(t *precise.Table[int, int], _ int) { t.Len() }),
	withTable("Table.All", func(t *precise.Table[int, int], key int) {
		if key == 0 {
			for range t.All() {
			}
		}
	}),
}

var unsized = []loneOperation{
	withTimers("InLoop", func(l *loop.Loop, _ *loop.Timer) { l.InLoop() }),
	withTimers("PostWait", func(l *loop.Loop, _ *loop.Timer) { measure.Check(l.PostWait(context.Background(), nothing)) }),
	withTimers("OnClose+stop", func(l *loop.Loop, _ *loop.Timer) { l.OnClose(nothing)() }),
	withTimers("Loop.Sleep-0", func(l *loop.Loop, _ *loop.Timer) { measure.Check(l.Sleep(context.Background(), 0)) }),
	withTimers("Start+Close", func(*loop.Loop, *loop.Timer) { closeAndWait(startLoop()) }),
	withTable("NewTable+Set+Close", func(*precise.Table[int, int], int) {
		t := precise.NewTable[int, int](nil)
		t.Set(0, 0, time.Hour)
		measure.Check(t.Close())
	}),
	withWatcher("Watcher.Set-twice", func(w **loop.Watcher, _ func() *loop.Watcher, _ int) {
		measure.Check((*w).Set(0))
		measure.Check((*w).Set(loop.Readable))
	}),
	withWatcher("Watch+Close", func(w **loop.Watcher, watch func() *loop.Watcher, _ int) {
		measure.Check((*w).Close())
		*w = watch()
	}),
	{"Group.For", func(l *loop.Loop, _ int) func(int) {
		group, address := measure.Must(loop.StartGroup(2)), make([]byte, 18)
		l.OnClose(func() { measure.Check(group.Close()) })
		return func(key int) {
			binary.LittleEndian.PutUint64(address, uint64(key))
			group.For(address)
		}
	}},
}

// Operations is the suite of the exported operations that no other suite times.
func Operations() measure.Suite {
	s := measure.Suite{
		Name:    "Op",
		Title:   "Other operations of loop and precise, among n timers, leases or entries",
		Metrics: []measure.Metric{measure.CPU},
		Rounds:  3,
		Window:  15 * time.Millisecond,
	}
	add := func(op loneOperation, n int) {
		s.Cases = append(s.Cases, measure.Case{Work: op.name, N: n, Contenders: []measure.Contender{{Name: "verge", Start: func() measure.Trial {
			l := startLoop()
			do := op.setUp(l, n)
			return measure.Trial{Close: func() { closeAndWait(l) }, Step: func() int {
				for key := range n {
					do(key)
				}
				return n
			}}
		}}}})
	}
	for _, op := range sized {
		add(op, 1e3)
		add(op, 1e6)
	}
	for _, op := range unsized {
		add(op, 64)
	}
	return s
}
