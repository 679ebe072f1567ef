//go:build unix

package fuzz

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"syscall"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

const (
	soakClients = 64
	idleTimeout = 300 * time.Millisecond
	messageLen  = 64 // small enough that an echo never has to wait for room
)

func (r *soakRun) listen() *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		r.Fatal(err)
	}
	return listener
}

// loadSockets runs an echo server that drops idle peers, and clients for it.
func (r *soakRun) loadSockets(listener *net.TCPListener) {
	s := &echoServer{soakRun: r, leases: r.ledger("leases"), deadlines: r.ledger("scoped timers"), conns: r.ledger("connections")}
	idles := map[*loop.Loop]*loop.Idle[func()]{}
	for _, l := range r.group.Loops() {
		idles[l] = loop.NewIdle(l, idleTimeout, func(drop func()) { drop() })
	}
	context.AfterFunc(r.ctx, func() { r.must(listener.Close()) })
	r.workers.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				r.mustUnlessOver(err)
				return
			}
			l := r.group.For([]byte(conn.RemoteAddr().String()))
			s.conns.armed.Add(1)
			r.must(l.Post(func() { s.serve(l, idles[l], conn) }))
		}
	})

	echoes := r.ledger("echoes")
	for k := range uint64(soakClients) {
		rng := rand.New(rand.NewPCG(k, 5))
		r.work(func() { r.mustUnlessOver(r.converse(listener.Addr(), rng, echoes)) })
	}
}

// mustUnlessOver excuses the errors that come of closing the listener.
func (r *soakRun) mustUnlessOver(err error) {
	if end, _ := r.ctx.Deadline(); r.ctx.Err() == nil && time.Now().Before(end) {
		r.must(err)
	}
}

// converse has some messages echoed, and then hangs up or waits to be dropped. A
// stop of the process can get it dropped at any point.
func (r *soakRun) converse(server net.Addr, rng *rand.Rand, echoes *ledger) error {
	conn, err := new(net.Dialer).DialContext(r.ctx, server.Network(), server.String())
	if err != nil {
		return err
	}
	defer func() { r.must(conn.Close()) }()
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	echo := make([]byte, messageLen)
	for range rng.IntN(40) {
		message := bytes.Repeat([]byte{byte(rng.Uint32())}, messageLen)
		echoes.armed.Add(1)
		if _, err = conn.Write(message); err == nil {
			_, err = io.ReadFull(conn, echo)
		}
		if err != nil {
			echoes.cancelled.Add(1)
			return unlessDropped(err)
		}
		if echoes.fired.Add(1); !bytes.Equal(echo, message) {
			return errors.New("an echo differs from its message")
		}
		time.Sleep(upTo(rng, 20*time.Millisecond))
	}
	if rng.IntN(2) == 0 {
		_, err = conn.Read(echo)
	}
	return unlessDropped(err)
}

func unlessDropped(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

type echoServer struct {
	*soakRun
	leases, deadlines, conns *ledger
}

// serve gives a connection a scope, with a watcher, a timer and a lease.
func (s *echoServer) serve(l *loop.Loop, idle *loop.Idle[func()], conn *net.TCPConn) {
	scope, accepted := l.NewScope(), l.Now()
	touched, ended := accepted, false

	s.leases.armed.Add(1)
	lease := idle.Add(func() {
		s.fired(s.leases, touched.Add(idleTimeout))
		ended = true
		s.must(scope.Close())
	})

	s.deadlines.armed.Add(1)
	pending := true
	scope.AfterFunc(idleTimeout, func() {
		if s.fired(s.deadlines, accepted.Add(idleTimeout)); ended || !pending {
			s.failf("a scope's timer fired twice, or after Close")
		}
		pending = false
	})

	scope.OnClose(func() {
		if pending {
			s.deadlines.cancelled.Add(1)
		}
		s.must(conn.Close())
		s.fired(s.conns, accepted)
	})

	_, err := scope.WatchConn(conn, loop.Readable, func(loop.Events) {
		if touched = verge.Now(); ended || !lease.Touch() {
			s.failf("a connection was served after its end")
		}
		if err := echoOnce(conn); err != nil {
			s.must(unlessDropped(err))
			ended = true
			if lease.Stop() {
				s.leases.cancelled.Add(1)
			}
			s.must(scope.Close())
		}
	})
	s.must(err)
}

// echoOnce does not block if conn is as readable as the loop says.
func echoOnce(conn *net.TCPConn) error {
	var message [messageLen]byte
	if err := conn.SetDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	n, err := conn.Read(message[:])
	if err == nil {
		_, err = conn.Write(message[:n])
	}
	return err
}
