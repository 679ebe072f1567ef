//go:build !wasm && !plan9

package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
	"github.com/verge/verge/loop"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

// rarely is a time that does not come in a test, even as a random part of it.
const rarely = 1_000_000 * time.Hour

func startGateway(t *testing.T, cfg config, opts ...loop.Option) *gateway {
	l, err := loop.Start(opts...)
	exampletest.Check(t, err)
	t.Cleanup(func() { l.Close() })
	return newGateway(l, cfg)
}

// startServer serves in the test's own process. Calling stop begins the shutdown,
// and stopped is closed when that is over.
func startServer(t *testing.T, cfg config) (addr string, stop func(), stopped <-chan struct{}) {
	g, ln := startGateway(t, cfg), exampletest.Listen(t)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		g.serve(ctx, ln)
	}()
	t.Cleanup(func() {
		<-done
		if n := g.clients.Len() + g.loop.Stats().Pending; n > 0 {
			t.Errorf("%d leases and timers outlived their clients", n)
		}
	})
	return ln.Addr().String(), stop, done
}

func ask(c exampletest.Client, line string) error {
	return errors.Join(c.Send(line+"\n"), c.Expect("OK "+line+"\n"))
}

func TestDropsOnlyClientsThatIgnorePings(t *testing.T) {
	t.Parallel()
	exampletest.Outlast(t, 500*time.Millisecond, dropsOnlyClientsThatIgnorePings)
}

func dropsOnlyClientsThatIgnorePings(t *testing.T, idle time.Duration) error {
	addr, _, _ := startServer(t, config{ping: idle / 5, idle: idle})
	start := time.Now()
	deaf, alive := exampletest.Dial(t, addr), exampletest.Dial(t, addr)
	dropped := make(chan error, 1)
	go func() { dropped <- deaf.Dropped(start.Add(idle)) }()

	err := exampletest.KeepAlive(start, idle, exampletest.After(3*idle), func() error {
		return errors.Join(alive.Expect("PING\n"), alive.Send("PONG\n"))
	})
	exampletest.Check(t, <-dropped)
	return err
}

func TestClientThatNeverReadsIsDropped(t *testing.T) {
	t.Parallel()
	addr, _, _ := startServer(t, config{ping: 10 * time.Millisecond, idle: 300 * time.Millisecond})
	c, line := exampletest.Dial(t, addr), strings.Repeat("x", 32<<10)+"\n"
	var err error
	for err == nil {
		err = c.Send(line)
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the client was never dropped")
	}
}

func TestShutdownServesClientsUntilTheyLeave(t *testing.T) {
	t.Parallel()
	addr, stop, stopped := startServer(t, config{ping: rarely, idle: rarely, grace: rarely})
	c := exampletest.Dial(t, addr)
	exampletest.Check(t, ask(c, "first"))
	stop()
	exampletest.Check(t, c.Expect("BYE\n"))
	exampletest.Check(t, ask(c, "last"))
	exampletest.Check(t, c.Close())
	<-stopped
}

func TestShutdownCutsOffClientsAfterGrace(t *testing.T) {
	t.Parallel()
	const grace = 200 * time.Millisecond
	addr, stop, stopped := startServer(t, config{ping: rarely, idle: rarely, grace: grace})
	c := exampletest.Dial(t, addr)
	exampletest.Check(t, ask(c, "hello"))
	start := time.Now()
	stop()
	exampletest.Check(t, c.Dropped(start.Add(grace)))
	<-stopped
}

// A pipe has no buffer, so the first ping to a client that does not read blocks.
func TestPingsAreStaggeredAndOnTimeBesideABlockedClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ping, clients = 10 * time.Second, 200
		g := startGateway(t, config{ping: ping, idle: 4 * ping}, loop.WithoutPoller())
		connect := func() net.Conn {
			client, server := net.Pipe()
			g.admit(t.Context(), server)
			return client
		}
		blocked := connect()

		start := time.Now()
		phases := make([]time.Duration, clients)
		var reading sync.WaitGroup
		for i := range clients {
			lines := bufio.NewScanner(connect())
			reading.Go(func() {
				var times []time.Duration
				for lines.Scan() {
					times = append(times, time.Since(start))
				}
				if len(times) < 4 || times[0] >= ping || times[3] != times[0]+3*ping {
					t.Errorf("client %d was pinged at %v", i, times)
					return
				}
				phases[i] = times[0]
			})
		}
		reading.Wait()
		g.running.Wait()

		for quarter := range time.Duration(4) {
			if !slices.ContainsFunc(phases, func(phase time.Duration) bool { return 4*phase/ping == quarter }) {
				t.Errorf("no client is pinged in quarter %d of the period", quarter)
			}
		}
		if _, err := blocked.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("the blocked client reads %v, want it dropped", err)
		}
	})
}

func TestInterrupt(t *testing.T) {
	t.Parallel()
	server, addr := exampletest.StartServer(t, "-ping", rarely.String(), "-idle", (2 * rarely).String(), "-grace", "1h")
	c := exampletest.Dial(t, addr)
	exampletest.Check(t, ask(c, "hello"))
	server.Interrupt()
	exampletest.Check(t, c.Expect("BYE\n"))
	exampletest.Check(t, c.Close())
	server.Exits(0, "stopped")
}

func TestBadFlags(t *testing.T) {
	for _, args := range []string{"-ping 0", "-ping 2s -idle 1s", "-grace -1s", "7008"} {
		exampletest.Start(t, strings.Fields(args)...).Exits(2, "gateway: want")
	}
	exampletest.Start(t, "-addr", "127.0.0.1").Exits(1, "missing port")
}
