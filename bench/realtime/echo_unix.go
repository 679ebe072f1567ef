//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package realtime

import (
	"net"
	"syscall"
	"time"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/loop"
)

const echoSize = 64

// echoCases has n clients in this process, each with one message in flight.
func echoCases() (cases []measure.Case) {
	for _, n := range []int{1, 64} {
		cases = append(cases, measure.Case{Work: "round-trip", N: n, Contenders: []measure.Contender{
			echoContender(loopName, n, echoOnLoop()),
			echoContender("loop-spin", n, echoOnLoop(loop.WithSpin(100*time.Microsecond))),
			echoContender(stdName, n, echoOnGoroutines),
		}})
	}
	return cases
}

// An echoServer echoes what arrives on each connection, until it is stopped.
type echoServer func(conns []*net.TCPConn) (stop func())

func echoContender(name string, n int, serve echoServer) measure.Contender {
	return measure.Contender{Name: name, Start: func() measure.Trial {
		conns := connect(n)
		var served []*net.TCPConn
		for i := range n {
			served = append(served, conns[2*i+1])
		}
		stop := serve(served)
		step := func() int {
			const trips = 100
			measure.Together(n, func(i int) {
				var message [echoSize]byte
				for range trips {
					measure.Must(conns[2*i].Write(message[:]))
					measure.Must(conns[2*i].Read(message[:]))
				}
			})
			return n * trips
		}
		return measure.Trial{Step: step, Close: func() {
			stop()
			disconnect(conns)
		}}
	}}
}

// echoOnLoop serves duplicates, and closes the originals to take them out of Go's poller.
func echoOnLoop(opts ...loop.Option) echoServer {
	return func(conns []*net.TCPConn) (stop func()) {
		l := startLoop(opts...)
		var message [echoSize]byte
		for _, c := range conns {
			var fd int
			measure.Check(measure.Must(c.SyscallConn()).Control(func(original uintptr) {
				fd = measure.Must(syscall.Dup(int(original)))
			}))
			measure.Check(c.Close())
			measure.Must(l.Watch(fd, loop.Readable, func(loop.Events) {
				measure.Must(syscall.Write(fd, message[:measure.Must(syscall.Read(fd, message[:]))]))
			}))
			l.OnClose(func() { measure.Check(syscall.Close(fd)) })
		}
		return func() { closeAndWait(l) }
	}
}

func echoOnGoroutines(conns []*net.TCPConn) (stop func()) {
	for _, c := range conns {
		go func() {
			var message [echoSize]byte
			for n, err := c.Read(message[:]); err == nil; n, err = c.Read(message[:]) {
				measure.Must(c.Write(message[:n]))
			}
		}()
	}
	return nothing
}
