package kqueuetest

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/alarm"
	"github.com/verge/verge/internal/poller"
)

// queue is a [poller.Queue]. It has room for one timer, which must be one-shot.
type queue struct {
	Kernel
	mu          sync.Mutex
	read, write *filter
	timer       poller.Kevent // zero unless it exists
	timerFD     int
	expiries    [8]byte
}

// Open returns an empty queue.
func (k Kernel) Open() (poller.Queue, error) {
	read, err := openFilter(k, unix.EPOLLIN|unix.EPOLLRDHUP)
	if err != nil {
		return nil, err
	}
	write, err := openFilter(k, unix.EPOLLOUT)
	if err != nil {
		return nil, errors.Join(err, read.close())
	}
	timerFD, err := alarm.CreateTimerfd()
	if err != nil {
		return nil, errors.Join(err, read.close(), write.close())
	}
	return &queue{Kernel: k, read: read, write: write, timerFD: timerFD}, nil
}

func (q *queue) Change(changes []poller.Kevent) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range changes {
		var err error
		switch c.Filter {
		case poller.FilterRead:
			err = q.read.change(c)
		case poller.FilterWrite:
			err = q.write.change(c)
		default:
			err = q.changeTimer(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) changeTimer(c poller.Kevent) error {
	exists := q.timer != poller.Kevent{}
	switch {
	case c.Flags == poller.FlagDelete && !exists:
		return unix.ENOENT
	case c.Flags == poller.FlagDelete:
		q.timer = poller.Kevent{}
		return unix.TimerfdSettime(q.timerFD, 0, new(unix.ItimerSpec), nil)
	case c.Flags != poller.FlagAdd|poller.FlagOneShot || c.Data < 0:
		return unix.EINVAL
	case exists && q.timerRunsOut:
		return nil
	}
	q.timer = c
	return alarm.SetTimerfd(q.timerFD, max((time.Duration(c.Data)+q.timerUnit-1).Truncate(q.timerUnit), 1))
}

func (q *queue) Collect(events []poller.Kevent) (n int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if _, err := unix.Read(q.timerFD, q.expiries[:]); err == nil {
		events[0], q.timer = q.timer, poller.Kevent{}
		events[0].Data = 1
		n++
	}
	// No order is promised, so keep a descriptor's two events apart.
	for _, f := range [...]*filter{q.write, q.read} {
		m, err := f.retrieve(events[n:])
		if err != nil {
			return 0, err
		}
		n += m
	}
	return n, nil
}

func (q *queue) Pending(block bool) (bool, error) {
	timeout := 0
	if block {
		timeout = -1
	}
	var fds [3]unix.PollFd
	for i, fd := range [...]int{q.read.epoll, q.write.epoll, q.timerFD} {
		fds[i] = unix.PollFd{Fd: int32(fd), Events: unix.POLLIN}
	}
	n, err := unix.Poll(fds[:], timeout)
	return n > 0, err
}

func (q *queue) Close() error {
	return errors.Join(q.read.close(), q.write.close(), unix.Close(q.timerFD))
}
