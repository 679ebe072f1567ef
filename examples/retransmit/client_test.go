//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"slices"
	"testing"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
	"github.com/verge/verge/loop"
)

// newTestClient returns a client with one connection of two messages, which has
// sent its hello. The loop does not run, and the link drops everything.
func newTestClient(t *testing.T) *client {
	l, err := loop.New()
	exampletest.Check(t, err)
	t.Cleanup(func() { l.Close() })
	cl := newClient(l, &link{drop: func() bool { return true }}, config{conns: 1, messages: 2}, &report{})
	expire(t, cl, opening)
	return cl
}

// expire does what the wheel would when the timer was due.
func expire(t *testing.T, cl *client, k kind) {
	t.Helper()
	id := cl.conns[0].timers[k]
	if !cl.wheel.Cancel(id) {
		t.Fatalf("timer %d is not pending", k)
	}
	cl.fire(id, timer{&cl.conns[0], k, cl.loop.Now()})
}

func acknowledge(cl *client, seq uint32) { cl.receive(packet{0, seq, cl.loop.Now()}) }

func wantPending(t *testing.T, cl *client, want ...kind) {
	t.Helper()
	var got []kind
	for _, timer := range cl.wheel.All() {
		got = append(got, timer.kind)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("timers %v are pending, want %v", got, want)
	}
}

func TestTimersFollowTheConnection(t *testing.T) {
	cl := newTestClient(t)
	wantPending(t, cl, handshake, retransmit, idle)
	for seq := range uint32(2) {
		acknowledge(cl, seq)
		wantPending(t, cl, idle, sending)
		expire(t, cl, sending)
		acknowledge(cl, seq) // a duplicate
		wantPending(t, cl, retransmit, idle)
	}
	acknowledge(cl, 2)
	wantPending(t, cl)
	acknowledge(cl, 2)
	wantPending(t, cl)
}

func TestTimeoutsStartOver(t *testing.T) {
	cl := newTestClient(t)
	expire(t, cl, handshake)
	wantPending(t, cl, handshake, retransmit, idle)
	acknowledge(cl, hello)
	acknowledge(cl, 1)
	expire(t, cl, idle)
	wantPending(t, cl, handshake, retransmit, idle)
	acknowledge(cl, hello)
	if r, seq := cl.report, cl.conns[0].seq; seq != 2 || r.handshakeTimeouts != 1 || r.idleTimeouts != 1 || r.open != 1 {
		t.Errorf("resumed at message %d, with %+v", seq, r)
	}
}

func TestRetransmissionBacksOff(t *testing.T) {
	cl := newTestClient(t)
	for _, want := range []time.Duration{2 * firstRTO, 4 * firstRTO, maxRTO, maxRTO} {
		before := cl.loop.Now()
		expire(t, cl, retransmit)
		due, _ := cl.wheel.Deadline(cl.conns[0].timers[retransmit])
		if due < before.Add(want) || due > cl.loop.Now().Add(want) {
			t.Fatalf("the next retransmission is in %v, want %v", due.Sub(before), want)
		}
	}
}

func TestTimeoutFollowsTheRoundTrip(t *testing.T) {
	var c conn
	for _, rtt := range []time.Duration{20 * time.Millisecond, 200 * time.Millisecond, time.Microsecond} {
		for range 200 {
			c.measure(rtt)
		}
		if want := max(rtt, minRTO); (c.rto - want).Abs() > time.Microsecond {
			t.Errorf("a steady round trip of %v gives a timeout of %v, want %v", rtt, c.rto, want)
		}
	}
}

func TestServerCountsEachMessageOnce(t *testing.T) {
	cl := newTestClient(t)
	s := newServer(cl.link, config{conns: 2}, cl.report)
	for _, p := range []packet{{0, hello, 0}, {0, 1, 0}, {0, 1, 0}, {0, 3, 0}, {0, hello, 0}, {0, 2, 0}, {1, 1, 0}, {2, 1, 0}} {
		s.receive(p)
	}
	if got := cl.report.delivered; got != 3 {
		t.Errorf("%d messages were delivered, want 3", got)
	}
}
