//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"bytes"
	"time"

	"github.com/panjf2000/gnet/v2"

	"github.com/verge/verge/loop"
)

// maxBuffered bounds what a peer can make gnet hold, in and out together.
const maxBuffered = 1 << 20

// A server does its I/O on gnet's loops, and keeps time on one of Verge's. Leases
// and timers are safe from any goroutine, so the two need no lock between them.
type server struct {
	gnet.BuiltinEventEngine
	loop        *loop.Loop
	idle        *loop.Idle[gnet.Conn]
	lineTimeout time.Duration
	booted      func(gnet.Engine)
}

// deadlines is the context of a connection.
type deadlines struct {
	idle    *loop.Lease // coarse, and cheap enough to touch on every read
	line    *loop.Timer // exact, and armed only while midLine
	midLine bool
}

// newServer returns a server that closes l when it shuts down.
func newServer(l *loop.Loop, idle, line time.Duration) *server {
	return &server{loop: l, idle: loop.NewIdle(l, idle, drop), lineTimeout: line}
}

// drop may run on Verge's loop: Close only queues a task for gnet's.
func drop(c gnet.Conn) { _ = c.Close() }

func (s *server) OnBoot(engine gnet.Engine) gnet.Action {
	s.booted(engine)
	return gnet.None
}

func (s *server) OnOpen(c gnet.Conn) ([]byte, gnet.Action) {
	c.SetContext(&deadlines{idle: s.idle.Add(c), line: s.loop.NewTimer(func() { drop(c) })})
	return nil, gnet.None
}

func (s *server) OnTraffic(c gnet.Conn) gnet.Action {
	data, err := c.Peek(c.InboundBuffered())
	if err != nil || len(data)+c.OutboundBuffered() > maxBuffered {
		return gnet.Close
	}
	whole := bytes.LastIndexByte(data, '\n') + 1

	d := c.Context().(*deadlines)
	d.idle.Touch()
	if whole > 0 && d.midLine {
		d.line.Stop()
		d.midLine = false
	}
	if whole < len(data) && !d.midLine {
		d.line.Reset(s.lineTimeout)
		d.midLine = true
	}

	if whole > 0 {
		if _, err := c.Write(data[:whole]); err != nil {
			return gnet.Close
		}
		_, _ = c.Discard(whole) // no more than Peek has shown
	}
	return gnet.None
}

func (s *server) OnClose(c gnet.Conn, _ error) gnet.Action {
	d := c.Context().(*deadlines)
	d.idle.Stop()
	d.line.Stop()
	return gnet.None
}

// OnShutdown waits for the last callback, so that none uses gnet after its end.
func (s *server) OnShutdown(gnet.Engine) {
	_ = s.loop.Close()
	<-s.loop.Done()
}
