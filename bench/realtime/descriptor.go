package realtime

import (
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

// Descriptors is the suite that finds the longest wait of a ready descriptor while
// a crowd fires. A stall of the machine can only lengthen that, so the best of
// several rounds is the one least touched by stalls. The collector is held off.
func Descriptors() measure.Suite {
	s := measure.Suite{
		Name:    "Descriptor",
		Title:   "The longest wait of a ready socket while timers due within 1 ms, or leases, fire together",
		Metrics: []measure.Metric{measure.Pause},
		Rounds:  3,
		Best:    true,
	}
	add := func(work string, n int, arm func(*crowd, *loop.Loop)) {
		own := func() measure.Figures { return descriptorWait(func() time.Duration { return waitOnLoop(n, arm) }) }
		std := func() measure.Figures { return descriptorWait(func() time.Duration { return waitOnRuntime(n) }) }
		s.Cases = append(s.Cases, measure.Case{Work: work, N: n, Contenders: []measure.Contender{
			{Name: loopName, Start: measure.Probe(own)},
			// The runtime starts a goroutine for each timer, and takes many seconds over a million.
			{Name: stdName, Start: measure.Probe(std), Alone: true, Slow: n >= 1e6},
		}})
	}
	add("timers", 1e6, armTimers)
	add("attached", 1e6, armAttached)
	add("leases", 1e6, armLeases)
	add("leases", 1e5, armLeases)
	return s
}

func descriptorWait(longest func() time.Duration) measure.Figures {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	return measure.Figures{measure.Pause: measure.Micros(longest())}
}

// gaps keeps the longest time between calls of mark.
type gaps struct {
	last, longest atomic.Int64
}

// startGaps sleeps until just before the crowd is due.
func startGaps(c *crowd) *gaps {
	time.Sleep(c.due.Sub(verge.Now()) - 5*time.Millisecond)
	g := new(gaps)
	g.last.Store(int64(verge.Now()))
	return g
}

// mark may be called from any goroutine, one at a time.
func (g *gaps) mark() time.Duration {
	now := int64(verge.Now())
	g.longest.Store(max(g.longest.Load(), now-g.last.Swap(now)))
	return time.Duration(g.longest.Load())
}

// waitOnLoop never reads its socket's one byte. The socket is then always ready,
// and every gap between two callbacks is a wait.
func waitOnLoop(n int, arm func(*crowd, *loop.Loop)) (longest time.Duration) {
	conns, l := connect(1), startLoop()
	defer disconnect(conns)
	defer closeAndWait(l)
	measure.Must(conns[0].Write([]byte{0}))

	c := newCrowd(n, time.Millisecond)
	arm(c, l)
	g := startGaps(c)
	measure.Must(l.WatchConn(conns[1], loop.Readable, func(loop.Events) { g.mark() }))
	<-c.done
	do(l, func() { longest = g.mark() })
	return longest
}

// waitOnRuntime has two goroutines bounce a byte, so that one of their sockets is
// always ready.
func waitOnRuntime(n int) time.Duration {
	conns := connect(1)
	defer disconnect(conns)

	c := newCrowd(n, time.Millisecond)
	armStd(c)
	g := startGaps(c)
	measure.Must(conns[0].Write([]byte{0}))
	measure.Together(2, func(i int) {
		for last := []byte{0}; last[0] == 0; {
			measure.Must(conns[i].Read(last))
			g.mark()
			if c.left.Load() == 0 {
				last[0] = 1
			}
			measure.Must(conns[i].Write(last))
		}
	})
	return g.mark()
}

// Echo is the suite of TCP echo servers on loopback.
func Echo() measure.Suite {
	return measure.Suite{
		Name:    "Echo",
		Title:   "Echoing 64 bytes over loopback TCP, with n clients in the same process",
		Metrics: []measure.Metric{measure.Wall, measure.CPU},
		Rounds:  5,
		Window:  100 * time.Millisecond,
		Cases:   echoCases(),
	}
}
