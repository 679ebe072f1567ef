//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"context"
	"errors"
	"log"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/loop"
)

const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = time.Second
)

// An acceptor takes connections from a listener, on one loop.
type acceptor struct {
	listener syscall.RawConn
	handOver func(fd int) error
	watcher  *loop.Watcher
	resume   *loop.Timer
	backoff  time.Duration
}

// accept has l pass each new connection to handOver, which owns the descriptor
// unless it returns an error.
func accept(l *loop.Loop, ln *net.TCPListener, handOver func(fd int) error) error {
	raw, err := ln.SyscallConn()
	if err != nil {
		return err
	}
	a := &acceptor{listener: raw, handOver: handOver}
	a.resume = l.NewTimer(func() { a.watch(loop.Readable) })

	// On the loop, so that no event can come before a.watcher is set.
	doErr := l.Do(context.Background(), func() { a.watcher, err = l.WatchConn(ln, loop.Readable, a.ready) })
	return errors.Join(doErr, err)
}

func (a *acceptor) ready(loop.Events) {
	if err := a.listener.Control(a.acceptSome); err != nil {
		log.Print(err)
	}
}

func (a *acceptor) acceptSome(listener uintptr) {
	for range 64 { // leave the connections their turn
		switch fd, _, err := unix.Accept(int(listener)); err {
		case nil:
			a.backoff = 0
			if a.handOver(fd) != nil {
				_ = unix.Close(fd)
			}
		case unix.EINTR, unix.ECONNABORTED:
		case unix.EAGAIN:
			return
		default:
			// Most likely out of descriptors. The listener stays readable, so to
			// go on watching it would spin.
			a.backoff = min(max(2*a.backoff, minBackoff), maxBackoff)
			log.Printf("accept: %v; retrying in %v", err, a.backoff)
			a.watch(0)
			a.resume.Reset(a.backoff)
			return
		}
	}
}

func (a *acceptor) watch(ev loop.Events) {
	if err := a.watcher.Set(ev); err != nil {
		log.Print(err)
	}
}
