//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"testing"
	"time"

	"github.com/verge/verge/examples/internal/exampletest"
	"github.com/verge/verge/loop"
)

// startServer serves in the test's own process, until stop is called or the test ends.
func startServer(t *testing.T, idle time.Duration) (addr string, stop func()) {
	ln := exampletest.Listen(t)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- serve(ctx, ln, idle) }()
	t.Cleanup(func() { exampletest.Check(t, <-done) })
	return ln.Addr().String(), stop
}

func stream() io.Reader { return rand.NewChaCha8([32]byte{}) }

// fill writes stream to c, without reading, until c takes no more. It returns how
// much was written.
func fill(t *testing.T, c exampletest.Client) int64 {
	t.Helper()
	const tooMuch = 256 << 20 // far more than the buffers of two sockets
	var total int64
	for source := stream(); total < tooMuch; {
		exampletest.Check(t, c.SetWriteDeadline(time.Now().Add(200*time.Millisecond)))
		n, err := io.CopyN(c, source, 1<<20)
		if total += n; errors.Is(err, os.ErrDeadlineExceeded) {
			return total
		}
		exampletest.Check(t, err)
	}
	t.Fatalf("the server took %d bytes from a peer that does not read", total)
	return 0
}

func TestBackPressureThenHalfClose(t *testing.T) {
	t.Parallel()
	addr, _ := startServer(t, time.Hour)
	c := exampletest.Dial(t, addr)
	sent := fill(t, c)
	for range 8 {
		exampletest.Check(t, exampletest.Dial(t, addr).Echo("others are still served"))
	}

	exampletest.Check(t, c.CloseWrite())
	got, err := io.ReadAll(c)
	exampletest.Check(t, err)
	want, err := io.ReadAll(io.LimitReader(stream(), sent))
	exampletest.Check(t, err)
	if !bytes.Equal(got, want) {
		t.Errorf("the %d bytes echoed differ from the %d sent", len(got), sent)
	}
}

func TestResetPeerLeavesServerWorking(t *testing.T) {
	t.Parallel()
	addr, _ := startServer(t, time.Hour)
	c := exampletest.Dial(t, addr)
	fill(t, c)
	exampletest.Check(t, errors.Join(c.SetLinger(0), c.Close()))
	for range 8 {
		exampletest.Check(t, exampletest.Dial(t, addr).Echo("hello"))
	}
}

func TestShutdownClosesConnections(t *testing.T) {
	t.Parallel()
	addr, stop := startServer(t, time.Hour)
	c := exampletest.Dial(t, addr)
	exampletest.Check(t, c.Echo("hello"))
	stop()
	exampletest.Check(t, c.Dropped(time.Time{}))
}

func TestPeerThatNeverReadsIsDropped(t *testing.T) {
	t.Parallel()
	const idle = 300 * time.Millisecond
	addr, _ := startServer(t, idle)
	start := time.Now()
	_, err := io.Copy(exampletest.Dial(t, addr), stream())
	if elapsed := time.Since(start); errors.Is(err, os.ErrDeadlineExceeded) || elapsed < idle {
		t.Errorf("writing ended after %v with %v", elapsed, err)
	}
}

// The connection is given more to write than a read ever leaves it with, so for the
// whole test it has no activity but writing.
func TestWriteProgressIsActivity(t *testing.T) {
	t.Parallel()
	exampletest.Outlast(t, 500*time.Millisecond, writeProgressIsActivity)
}

func writeProgressIsActivity(t *testing.T, idle time.Duration) error {
	const step = 2 << 20
	l, err := loop.Start()
	exampletest.Check(t, err)
	t.Cleanup(func() { l.Close() })

	ln := exampletest.Listen(t)
	peer := exampletest.Dial(t, ln.Addr().String())
	exampletest.Check(t, peer.SetReadBuffer(sendBuffer))
	fd := acceptOne(t, ln)

	w, start := newWorker(l, idle), time.Now()
	exampletest.Check(t, l.Do(t.Context(), func() {
		w.adopt(fd)
		for c := range w.idle.All() {
			c.unsent = make([]byte, 20*step)
			err = c.watcher.Set(loop.Writable)
		}
	}))
	exampletest.Check(t, err)
	return exampletest.KeepAlive(start, idle, exampletest.After(3*idle), func() error {
		_, err := io.CopyN(io.Discard, peer, step)
		return err
	})
}

// acceptOne returns the descriptor of one connection, and closes ln.
func acceptOne(t *testing.T, ln *net.TCPListener) int {
	l, err := loop.Start()
	exampletest.Check(t, err)
	fds := make(chan int, 1)
	exampletest.Check(t, accept(l, ln, func(fd int) error {
		fds <- fd
		return l.Close()
	}))
	<-l.Done()
	exampletest.Check(t, ln.Close())
	return <-fds
}
