// Package realtime measures packages loop and precise beside the standard library,
// on the real clock.
//
// It keeps to the method of package wheel: calls on concrete types, dispatch by
// the batch, and handles read in sequence from a shuffled slice. CPU time is the
// whole process's, so work that is handed to a loop or the runtime still counts.
// Lateness is always taken from the intended deadline.
package realtime

import (
	"context"
	"errors"
	"net"
	"runtime"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

// The contenders that most cases have.
const (
	loopName    = "loop"
	preciseName = "precise"
	stdName     = "std"
)

func nothing() {}

func startLoop(opts ...loop.Option) *loop.Loop { return measure.Must(loop.Start(opts...)) }

// closeAndWait closes a loop or a group.
func closeAndWait(l interface {
	Close() error
	Done() <-chan struct{}
}) {
	measure.Check(l.Close())
	<-l.Done()
}

// do calls f on l and waits for it.
func do(l *loop.Loop, f func()) { measure.Check(l.Do(context.Background(), f)) }

// many is the number of goroutines that contend.
func many() int { return max(4, runtime.GOMAXPROCS(0)) }

// shuffled makes n things and returns them in an order unrelated to their addresses.
func shuffled[T any](n int, create func(key int) T) []T {
	things := make([]T, n)
	for _, key := range measure.Shuffled(n) {
		things[key] = create(int(key))
	}
	return things
}

// A sweep goes round and round the keys from lo up to hi.
type sweep struct{ lo, hi, next int }

// take calls batch on runs of keys until it has been given n, and returns n.
func (s *sweep) take(n int, batch func(lo, hi int)) int {
	for left := n; left > 0; {
		if s.next < s.lo || s.next == s.hi {
			s.next = s.lo
		}
		end := min(s.next+left, s.hi)
		batch(s.next, end)
		left, s.next = left-(end-s.next), end
	}
	return n
}

// connect returns both ends of each of n TCP connections on loopback.
func connect(n int) (conns []*net.TCPConn) {
	listener := measure.Must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	for range n {
		client := measure.Must(net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)))
		conns = append(conns, client, measure.Must(listener.AcceptTCP()))
	}
	measure.Check(listener.Close())
	return conns
}

func disconnect(conns []*net.TCPConn) {
	for _, c := range conns {
		if err := c.Close(); !errors.Is(err, net.ErrClosed) {
			measure.Check(err)
		}
	}
}
