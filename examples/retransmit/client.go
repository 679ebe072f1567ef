//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

const (
	handshakeTimeout = time.Second
	idleTimeout      = 2 * time.Second
	firstRTO         = 100 * time.Millisecond // until a round trip has been measured
	minRTO           = 5 * time.Millisecond
	maxRTO           = 500 * time.Millisecond

	setUp  = 100 * time.Millisecond // lets the loop start before the first timer is due
	rampUp = time.Second            // the connections open over this time
	talk   = 2 * time.Second        // each sends its messages within about this time
)

// A kind is one of a connection's timers.
type kind int

const (
	handshake kind = iota
	retransmit
	idle
	opening // these two stand in for an application
	sending
	kinds
)

// A timer is the value that the wheel holds.
type timer struct {
	conn *conn
	kind kind
	due  verge.Time // only to check the wheel
}

// A conn shakes hands and then sends its messages, one at a time.
type conn struct {
	id     uint32
	seq    uint32 // of the packet to be acknowledged next
	acked  uint32 // messages so far
	timers [kinds]verge.ID

	rtt, rttVar, rto time.Duration
}

type client struct {
	loop       *loop.Loop
	wheel      *verge.Wheel[timer]
	link       *link
	conns      []conn
	messages   uint32 // on each
	unfinished int
	report     *report
}

func newClient(l *loop.Loop, link *link, cfg config, r *report) *client {
	cl := &client{
		loop: l, link: link, report: r,
		conns: make([]conn, cfg.conns), messages: uint32(cfg.messages), unfinished: cfg.conns,
	}
	cl.wheel = loop.Attach(l, cl.fire)
	for i := range cl.conns {
		c := &cl.conns[i]
		c.id = uint32(i)
		cl.arm(c, opening, setUp+rampUp*time.Duration(i)/time.Duration(cfg.conns))
	}
	return cl
}

// arm starts or moves a timer. Neither it nor cancel needs to know whether the
// timer is pending, because a stale ID is harmless.
func (cl *client) arm(c *conn, k kind, d time.Duration) {
	due := cl.loop.Now().Add(d)
	c.timers[k] = cl.wheel.Set(c.timers[k], due, timer{c, k, due})
	cl.report.timerOps++
}

func (cl *client) cancel(c *conn, k kind) {
	if cl.wheel.Cancel(c.timers[k]) {
		cl.report.timerOps++
	}
}

func (cl *client) fire(_ verge.ID, t timer) {
	cl.report.countFiring(cl.loop.Now().Sub(t.due))
	switch c := t.conn; t.kind {
	case opening:
		cl.open(c)
	case sending:
		cl.transmit(c)
	case retransmit:
		cl.report.retransmissions++
		c.rto = min(2*c.rto, maxRTO)
		cl.transmit(c)
	case handshake:
		cl.report.handshakeTimeouts++
		cl.close(c)
	case idle:
		cl.report.idleTimeouts++
		cl.close(c)
	}
}

func (cl *client) open(c *conn) {
	cl.report.open++
	c.seq, c.rtt, c.rto = hello, 0, firstRTO
	cl.arm(c, handshake, handshakeTimeout)
	cl.arm(c, idle, idleTimeout)
	cl.transmit(c)
}

func (cl *client) transmit(c *conn) {
	cl.link.send(packet{c.id, c.seq, cl.loop.Now()})
	cl.arm(c, retransmit, c.rto)
}

// receive takes an acknowledgement.
func (cl *client) receive(p packet) {
	if p.conn >= uint32(len(cl.conns)) || p.seq != cl.conns[p.conn].seq {
		return // a stray or a duplicate
	}
	c := &cl.conns[p.conn]
	c.measure(cl.loop.Now().Sub(p.sent))
	cl.cancel(c, retransmit)
	cl.arm(c, idle, idleTimeout)
	if p.seq == hello {
		cl.cancel(c, handshake)
	} else {
		c.acked++
	}
	c.seq = c.acked + 1

	switch {
	case c.acked < cl.messages:
		cl.arm(c, sending, min(talk/time.Duration(cl.messages), idleTimeout/4))
	case c.id%100 != 99: // one in a hundred is left to its idle timeout
		cl.close(c)
	}
}

// close cancels all of a connection's timers. If it has messages left, it starts
// over with a new handshake.
func (cl *client) close(c *conn) {
	cl.report.open--
	for k := range kinds {
		cl.cancel(c, k)
	}
	if c.acked < cl.messages {
		cl.open(c)
	} else if cl.unfinished--; cl.unfinished == 0 {
		cl.loop.Close()
	}
}

// measure sets the retransmission timeout from a round trip, as in RFC 6298.
func (c *conn) measure(sample time.Duration) {
	if c.rtt == 0 {
		c.rtt, c.rttVar = sample, sample/2
	} else {
		c.rttVar += ((c.rtt - sample).Abs() - c.rttVar) / 4
		c.rtt += (sample - c.rtt) / 8
	}
	c.rto = min(max(c.rtt+4*c.rttVar, minRTO), maxRTO)
}
