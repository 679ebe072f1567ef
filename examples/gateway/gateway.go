package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/verge/verge/loop"
)

const acceptBackoff = 100 * time.Millisecond

type config struct{ ping, idle, grace time.Duration }

// A gateway does all its I/O on the clients' goroutines. Callbacks only nudge them:
// one that blocked on a slow client would hold up the timers of all the others.
type gateway struct {
	config
	loop    *loop.Loop
	clients *loop.Idle[net.Conn]
	running sync.WaitGroup
}

func newGateway(l *loop.Loop, cfg config) *gateway {
	return &gateway{config: cfg, loop: l, clients: loop.NewIdle(l, cfg.idle, cutOff)}
}

// cutOff fails the reads and writes of conn, so that its goroutine closes it. Close
// itself can block: it waits for calls in progress, and under TLS it writes.
func cutOff(conn net.Conn) {
	_ = conn.SetDeadline(time.Unix(1, 0)) // fails only if conn is closed already
}

// serve accepts clients until ctx is done, and returns once all have gone.
func (g *gateway) serve(ctx context.Context, ln net.Listener) {
	context.AfterFunc(ctx, func() { _ = ln.Close() })
	for {
		conn, err := ln.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		}
		if err != nil {
			log.Print(err)
			time.Sleep(acceptBackoff)
			continue
		}
		g.admit(ctx, conn)
	}

	graceOver := g.loop.AfterFunc(g.grace, func() {
		for conn := range g.clients.All() {
			cutOff(conn)
		}
	})
	defer graceOver.Stop()
	g.running.Wait()
}

func (g *gateway) admit(ctx context.Context, conn net.Conn) {
	lease := g.clients.Add(conn)
	gone := make(chan struct{})
	g.running.Go(func() { g.heartbeat(ctx, conn, gone) })
	g.running.Go(func() {
		answer(conn, lease)
		lease.Stop()
		_ = conn.Close()
		close(gone)
	})
}

// answer serves a client until it leaves or is cut off.
func answer(conn net.Conn, lease *loop.Lease) {
	for lines := bufio.NewScanner(conn); lines.Scan() && lease.Touch(); {
		if line := lines.Text(); line != "PONG" && !say(conn, "OK "+line) {
			return
		}
	}
}

// heartbeat pings a client until it has gone, or says goodbye once ctx is done.
func (g *gateway) heartbeat(ctx context.Context, conn net.Conn, gone <-chan struct{}) {
	due := make(chan struct{}, 1)
	nudge := func() {
		select {
		case due <- struct{}{}:
		default: // the last ping has yet to be written
		}
	}

	// A random phase keeps clients that connect together from being pinged together.
	pings := g.loop.EveryFunc(g.ping, nudge, loop.FirstAfter(rand.N(g.ping)))
	defer pings.Stop()
	for {
		select {
		case <-due:
			say(conn, "PING")
		case <-ctx.Done():
			say(conn, "BYE")
			return
		case <-gone:
			return
		}
	}
}

// say writes a line in one piece, and reports whether it could.
func say(conn net.Conn, line string) bool {
	_, err := fmt.Fprintln(conn, line)
	return err == nil
}
