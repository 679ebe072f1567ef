//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"bytes"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/loop"
)

// sendBuffer is small because a socket is writable again only once a good part of
// its buffer is free. Behind megabytes, a slow reader would look idle.
const sendBuffer = 128 << 10

// A worker is what the connections of one loop share. Only that loop uses it.
type worker struct {
	loop *loop.Loop
	idle *loop.Idle[*conn]
	buf  [64 << 10]byte
}

func newWorker(l *loop.Loop, idle time.Duration) *worker {
	return &worker{loop: l, idle: loop.NewIdle(l, idle, (*conn).close)}
}

// A conn either reads or has data to write, never both. So a peer that does not
// read is slowed down, and one that half-closes has had everything echoed by the
// time that its end of file is seen.
type conn struct {
	*worker
	fd      int
	scope   *loop.Scope
	watcher *loop.Watcher
	lease   *loop.Lease
	unsent  []byte
}

// adopt serves a new connection, and closes it when it or the loop ends.
func (w *worker) adopt(fd int) {
	c := &conn{worker: w, fd: fd, scope: w.loop.NewScope()}
	c.scope.OnClose(func() { _ = unix.Close(fd) })
	c.lease = w.idle.Add(c)

	unix.CloseOnExec(fd)
	err := errors.Join(
		unix.SetNonblock(fd, true),
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, sendBuffer),
	)
	if err == nil {
		c.watcher, err = c.scope.Watch(fd, loop.Readable, c.ready)
	}
	if err != nil {
		c.close()
	}
}

func (c *conn) close() {
	c.lease.Stop()
	_ = c.scope.Close()
}

// ready needs no look at the events: after a hang-up or an error, the read or the
// write says so.
func (c *conn) ready(loop.Events) {
	step := c.echo
	if len(c.unsent) > 0 {
		step = c.flush
	}
	switch err := step(); {
	case err == nil:
		c.lease.Touch() // data has moved, in either direction
	case !transient(err):
		c.close()
	}
}

func (c *conn) echo() error {
	n, err := unix.Read(c.fd, c.buf[:])
	if err != nil {
		return err
	}
	if n == 0 {
		return io.EOF
	}
	sent, err := unix.Write(c.fd, c.buf[:n])
	if sent == n || err != nil && !transient(err) {
		return err
	}
	c.unsent = bytes.Clone(c.buf[max(sent, 0):n])
	return c.watcher.Set(loop.Writable)
}

func (c *conn) flush() error {
	sent, err := unix.Write(c.fd, c.unsent)
	if err != nil {
		return err
	}
	if c.unsent = c.unsent[sent:]; len(c.unsent) > 0 {
		return nil
	}
	c.unsent = nil
	return c.watcher.Set(loop.Readable)
}

func transient(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }
