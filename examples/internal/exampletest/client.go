//go:build !plan9

package exampletest

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// Listen returns a listener on a free loopback port, for the caller to close.
func Listen(t *testing.T) *net.TCPListener {
	t.Helper()
	ln, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	Check(t, err)
	return ln
}

// A Client is a connection that is closed when its test ends, and cannot hang.
type Client struct{ *net.TCPConn }

// Dial connects to addr.
func Dial(t *testing.T, addr string) Client {
	t.Helper()
	conn, err := net.DialTimeout("tcp", addr, Patience)
	Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	Check(t, conn.SetDeadline(time.Now().Add(2*Patience)))
	return Client{conn.(*net.TCPConn)}
}

// Send writes text.
func (c Client) Send(text string) error {
	_, err := io.WriteString(c, text)
	return err
}

// Expect checks that want is the next thing to arrive.
func (c Client) Expect(want string) error {
	got := make([]byte, len(want))
	if _, err := io.ReadFull(c, got); err != nil {
		return fmt.Errorf("waiting for %q: %w", want, err)
	}
	if string(got) != want {
		return fmt.Errorf("got %q, want %q", got, want)
	}
	return nil
}

// Echo checks that text comes back.
func (c Client) Echo(text string) error {
	if err := c.Send(text); err != nil {
		return err
	}
	return c.Expect(text)
}

// Dropped checks that the server closes or resets the connection, whatever it sends
// first, and not before the given time.
func (c Client) Dropped(notBefore time.Time) error {
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("the connection was never dropped")
	}
	if early := time.Until(notBefore); early > 0 {
		return fmt.Errorf("the connection was dropped %v early", early)
	}
	return nil
}

// ErrStalled means that a test fell so far behind that the server was right to drop
// a client which was meant to stay.
var ErrStalled = errors.New("the machine stalled for longer than the server's timeout")

// KeepAlive repeats step, which a server with the given timeout should count as
// activity, until done is closed, and then once more. The latest activity began at
// since.
func KeepAlive(since time.Time, timeout time.Duration, done <-chan struct{}, step func() error) error {
	for last, stalled := false, false; !last; {
		select {
		case <-done:
			last = true
		case <-time.After(timeout / 5):
		}
		began := time.Now()
		err := step()
		stalled = stalled || time.Since(since) >= timeout // buffers can hide the drop for a step or two
		if err != nil {
			if stalled && !errors.Is(err, os.ErrDeadlineExceeded) {
				return ErrStalled
			}
			return err
		}
		since = began
	}
	return nil
}

// Outlast runs a test of a server with the given timeout. While the test returns
// [ErrStalled], it is run again with twice the timeout. A stall in the fourth run is a
// failure, since the server may be what stalls.
func Outlast(t *testing.T, timeout time.Duration, test func(t *testing.T, timeout time.Duration) error) {
	t.Helper()
	Check(t, outlast(timeout, func(timeout time.Duration) (err error) {
		t.Run(timeout.String(), func(t *testing.T) { err = test(t, timeout) })
		return err
	}))
}

func outlast(timeout time.Duration, test func(time.Duration) error) (err error) {
	for doublings := range 4 {
		if err = test(timeout << doublings); !errors.Is(err, ErrStalled) {
			break
		}
	}
	return err
}

// After returns a channel that is closed once d has passed.
func After(d time.Duration) <-chan struct{} {
	done := make(chan struct{})
	time.AfterFunc(d, func() { close(done) })
	return done
}
