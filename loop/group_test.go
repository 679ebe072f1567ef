package loop_test

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge/internal/poller"
	"github.com/verge/verge/internal/pollertest"
	"github.com/verge/verge/loop"
)

func startGroup(t *testing.T, n int, opts ...loop.Option) *loop.Group {
	t.Helper()
	g, err := loop.StartGroup(n, opts...)
	must(t, err)
	t.Cleanup(func() {
		check(t, g.Close())
		receive(t, g.Done())
	})
	return g
}

func TestGroupSize(t *testing.T) {
	wantEqual(t, "the default size", len(startGroup(t, 0).Loops()), runtime.GOMAXPROCS(0))
	if _, err := loop.StartGroup(-1); err == nil {
		t.Error("a negative size was accepted")
	}
}

func TestAGroupsLoopsRunSideBySideAndCloseTogether(t *testing.T) {
	eachBackend(t, func(t *testing.T, backend loop.Option) {
		pollertest.ForbidFDLeaks(t)
		g := startGroup(t, 3, backend)
		loops := g.Loops()
		resume := stall(t, loops[1])
		settle(t, loops[0])
		settle(t, loops[2])

		must(t, g.Close())
		wantClosed(t, loops[0])
		wantClosed(t, loops[2])
		wantEqual(t, "whether Done is closed with one loop running", isClosed(g.Done()), false)
		resume()
		receive(t, g.Done())
		wantEqual(t, "whether the last loop is done", isClosed(loops[1].Done()), true)
		wantErr(t, "Err", g.Err(), nil)
	})
}

func TestNextGoesRoundEvenly(t *testing.T) {
	g := startGroup(t, 3)
	loops := g.Loops()
	first := slices.Index(loops, g.Next())
	for i := 1; i < 6; i++ {
		wantEqual(t, "the next loop", slices.Index(loops, g.Next()), (first+i)%3)
	}
	var picked [3]atomic.Int64
	together(4, func(int) {
		for range 300 {
			picked[slices.Index(loops, g.Next())].Add(1)
		}
	})
	for i := range picked {
		wantEqual(t, "a loop's share", picked[i].Load(), 400)
	}
}

func TestKeysSpreadStablyAndUnpredictably(t *testing.T) {
	const size, keys = 3, 900
	g, other := startGroup(t, size), startGroup(t, size)
	var shares [size]int
	agreed := 0
	for i := range keys {
		key := []byte("192.0.2.1:" + strconv.Itoa(i))
		index := g.Index(key)
		shares[index]++
		if g.For(slices.Clone(key)) != g.Loops()[index] {
			t.Errorf("For and Index disagree about %s", key)
		}
		if other.Index(key) == index {
			agreed++
		}
	}
	// Each count is 300 ± 14, so these bounds are ten deviations away.
	if slices.Min(shares[:]) < 150 || agreed > 450 {
		t.Errorf("the shares are %v, and another group agrees on %d keys", shares, agreed)
	}
	wantEqual(t, "the index of a nil key", g.Index(nil), g.Index([]byte{}))
}

func TestGroupStatsAreSummed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := startGroup(t, 3, loop.WithoutPoller())
		for _, l := range g.Loops() {
			l.AfterFunc(ms, func() { time.Sleep(ms) })
			l.AfterFunc(time.Hour, nop)
		}
		pass(time.Second)
		want := loop.Stats{Pending: 3, Fired: 3, Busy: 3 * ms, Lateness: loop.Histogram{0: 3}}
		for _, l := range g.Loops() {
			s := l.Stats()
			want.Turns += s.Turns
			want.Wakeups += s.Wakeups
			want.WakeCalls += s.WakeCalls
		}
		wantEqual(t, "Stats", g.Stats(), want)
	})
}

func TestALoopThatFailsEndsItsGroup(t *testing.T) {
	g := startGroup(t, 2)
	must(t, g.Loops()[1].Post(runtime.Goexit))
	receive(t, g.Done())
	wantErr(t, "Err", g.Err(), loop.ErrGoexit)
}

func TestAGroupThatFailsToStartLeavesNoLoopRunning(t *testing.T) {
	pollertest.Each(t, func(t *testing.T, b pollertest.Backend) {
		var opened []*closeChecker
		refusal := errors.New("no third poller")
		_, err := loop.StartGroup(4, loop.WithBackend(func() (poller.Poller, error) {
			if len(opened) == 2 {
				return nil, refusal
			}
			p, err := b.Open()
			opened = append(opened, &closeChecker{Poller: p, t: t})
			return opened[len(opened)-1], err
		}))
		wantErr(t, "StartGroup", err, refusal)
		for _, p := range opened {
			wantEqual(t, "whether an earlier loop's poller is closed", p.closed.Load(), true)
		}
	})
}
