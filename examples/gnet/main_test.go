//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

const timeout = 500 * time.Millisecond

// startServer runs a server. Calling stop checks that it ends cleanly on SIGINT.
func startServer(t *testing.T, args ...string) (addr string, stop func()) {
	server, addr := exampletest.StartServer(t, args...)
	return addr, func() {
		server.Interrupt()
		server.Exits(0, "stopped")
	}
}

func TestDropsOnlyTheSilentPeer(t *testing.T) {
	t.Parallel()
	exampletest.Outlast(t, timeout, dropsOnlyTheSilentPeer)
}

func dropsOnlyTheSilentPeer(t *testing.T, timeout time.Duration) error {
	addr, stop := startServer(t, "-idle", timeout.String())
	start := time.Now()
	silent, talker := exampletest.Dial(t, addr), exampletest.Dial(t, addr)
	dropped := make(chan error, 1)
	go func() { dropped <- silent.Dropped(start.Add(timeout)) }()

	err := exampletest.KeepAlive(start, timeout, exampletest.After(3*timeout), func() error {
		return talker.Echo("still here\n")
	})
	exampletest.Check(t, <-dropped)
	stop()
	return err
}

func TestDropsAPeerThatTricklesALine(t *testing.T) {
	t.Parallel()
	addr, stop := startServer(t, "-idle", "1h", "-line", timeout.String())
	c, start := exampletest.Dial(t, addr), time.Now()
	go func() {
		for c.Send("x") == nil {
			time.Sleep(timeout / 10)
		}
	}()
	exampletest.Check(t, c.Dropped(start.Add(timeout)))
	stop()
}

func TestEachLineHasADeadlineOfItsOwn(t *testing.T) {
	t.Parallel()
	exampletest.Outlast(t, timeout, eachLineHasADeadlineOfItsOwn)
}

func eachLineHasADeadlineOfItsOwn(t *testing.T, timeout time.Duration) error {
	addr, stop := startServer(t, "-idle", "1h", "-line", timeout.String())
	c, start := exampletest.Dial(t, addr), time.Now()
	exampletest.Check(t, c.Send("one "))
	done := exampletest.After(2 * timeout)
	midLine := true
	if err := exampletest.KeepAlive(start, timeout, done, func() error {
		if !midLine {
			return nil
		}
		next := "line\none "
		select {
		case <-done:
			next, midLine = "line\n", false
		default:
		}
		return errors.Join(c.Send(next), c.Expect("one line\n"))
	}); err != nil {
		return err
	}

	time.Sleep(2 * timeout)
	exampletest.Check(t, c.Echo("no deadline runs between lines\n"))
	stop()
	return nil
}

func TestDropsAPeerThatFillsTheBuffers(t *testing.T) {
	t.Parallel()
	addr, stop := startServer(t, "-idle", "1h", "-line", "1h")
	for _, end := range []string{"", "\n"} { // one endless line, and lines whose echo is never read
		c, text := exampletest.Dial(t, addr), strings.Repeat("x", 64<<10)+end
		var err error
		for sent := 0; err == nil && sent < 256<<20; sent += len(text) {
			err = c.Send(text)
		}
		if err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("with the line end %q, the peer was not dropped: %v", end, err)
		}
	}
	stop()
}

func TestInterruptWithDeadlinesPending(t *testing.T) {
	t.Parallel()
	addr, stop := startServer(t, "-idle", "1h", "-line", "1h")
	c := exampletest.Dial(t, addr)
	exampletest.Check(t, errors.Join(c.Send("whole\nhalf"), c.Expect("whole\n")))
	stop()
	exampletest.Check(t, c.Dropped(time.Time{}))
}

func TestBadFlags(t *testing.T) {
	for _, args := range []string{"-idle 0", "-line -1s", "7009"} {
		exampletest.Start(t, strings.Fields(args)...).Exits(2, "must be positive")
	}
	exampletest.Start(t, "-addr", "127.0.0.1").Exits(1, "missing port")
}
