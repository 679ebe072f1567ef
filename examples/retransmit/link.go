//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

type packet struct {
	conn uint32
	seq  uint32     // hello, then the messages from 1
	sent verge.Time // comes back in the acknowledgement, to time the round trip
}

const (
	hello        = 0
	packetSize   = 16
	datagramSize = 75 * packetSize
)

// A link is a UDP socket that drops some packets on purpose. Those sent in one turn
// of the loop share datagrams, which spares system calls and socket buffers.
type link struct {
	loop *loop.Loop
	fd   int
	drop func() bool
	out  []byte
	err  error // why the link closed the loop
}

// openLinks returns two links on loopback, connected to each other. They last as
// long as the loop.
func openLinks(l *loop.Loop, drop func() bool) (a, b *link, err error) {
	a, b = &link{loop: l, drop: drop}, &link{loop: l, drop: drop}
	if err = errors.Join(a.bind(), b.bind()); err == nil {
		err = errors.Join(a.connect(b), b.connect(a))
	}
	if err != nil {
		return nil, nil, fmt.Errorf("open UDP sockets on loopback: %w", err)
	}
	return a, b, nil
}

func (k *link) bind() (err error) {
	if k.fd, err = unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0); err != nil {
		return err
	}
	k.loop.OnClose(func() { _ = unix.Close(k.fd) })
	loopback := &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}
	return errors.Join(unix.SetNonblock(k.fd, true), unix.Bind(k.fd, loopback))
}

func (k *link) connect(peer *link) error {
	addr, err := unix.Getsockname(peer.fd)
	if err != nil {
		return err
	}
	return unix.Connect(k.fd, addr)
}

// listen has the loop pass each packet that arrives to receive.
func (k *link) listen(receive func(packet)) error {
	buf := make([]byte, datagramSize)
	_, err := k.loop.Watch(k.fd, loop.Readable, func(loop.Events) {
		for range 64 { // leave the timers their turn
			n, err := unix.Read(k.fd, buf)
			if err != nil {
				k.fail("read", err)
				return
			}
			for b := buf[:n]; len(b) >= packetSize; b = b[packetSize:] {
				receive(packet{
					conn: binary.BigEndian.Uint32(b),
					seq:  binary.BigEndian.Uint32(b[4:]),
					sent: verge.Time(binary.BigEndian.Uint64(b[8:])),
				})
			}
		}
	})
	return err
}

func (k *link) send(p packet) {
	if k.drop() {
		return
	}
	if len(k.out) == 0 && k.loop.Post(k.flush) != nil { // posts run at the end of the turn
		return
	}
	k.out = binary.BigEndian.AppendUint32(k.out, p.conn)
	k.out = binary.BigEndian.AppendUint32(k.out, p.seq)
	k.out = binary.BigEndian.AppendUint64(k.out, uint64(p.sent))
}

func (k *link) flush() {
	for datagram := range slices.Chunk(k.out, datagramSize) {
		if _, err := unix.Write(k.fd, datagram); err != nil {
			k.fail("write", err)
		}
	}
	k.out = k.out[:0]
}

// fail ends the run, unless the buffer was just empty or full: that is only loss.
func (k *link) fail(call string, err error) {
	if !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.ENOBUFS) && !errors.Is(err, unix.EINTR) {
		k.err = fmt.Errorf("%s UDP socket: %w", call, err)
		k.loop.Close()
	}
}
