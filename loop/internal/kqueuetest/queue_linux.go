package kqueuetest

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/loop/internal/poller"
)

// longestTimeout is the most that macOS accepts.
const longestTimeout = 1e8 * time.Second

// queue is a [poller.Queue]. It has room for one timer, which must be one-shot
// and must not be changed during a Collect.
type queue struct {
	coalesces bool

	mu          sync.Mutex
	read, write *filter
	timer       poller.Kevent
	timerAt     time.Time // zero when there is no timer
}

// BSD returns a queue whose timeouts the back end may rely on.
func BSD() (poller.Queue, error) { return open(false) }

// Darwin returns a queue that claims to coalesce timeouts, as macOS does.
func Darwin() (poller.Queue, error) { return open(true) }

func open(coalesces bool) (poller.Queue, error) {
	read, err := openFilter(unix.EPOLLIN | unix.EPOLLRDHUP)
	if err != nil {
		return nil, err
	}
	write, err := openFilter(unix.EPOLLOUT)
	if err != nil {
		return nil, errors.Join(err, read.close())
	}
	return &queue{coalesces: coalesces, read: read, write: write}, nil
}

func (q *queue) Change(changes []poller.Kevent) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, c := range changes {
		var err error
		switch {
		case c.Filter == poller.FilterRead:
			err = q.read.change(c)
		case c.Filter == poller.FilterWrite:
			err = q.write.change(c)
		case c.Filter == poller.FilterTimer && c.Flags == poller.FlagAdd|poller.FlagOneShot && c.Data >= 0:
			q.timer, q.timerAt = c, time.Now().Add(time.Duration(c.Data))
		default:
			err = unix.EINVAL
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) Collect(events []poller.Kevent, timeout time.Duration) (int, error) {
	if timeout > longestTimeout {
		return 0, unix.EINVAL
	} else if timeout < 0 {
		timeout = longestTimeout
	}
	end := time.Now().Add(timeout)
	for {
		n, timerAt, err := q.retrieve(events)
		left := time.Until(end)
		if n > 0 || err != nil || left <= 0 || len(events) == 0 {
			return n, err
		}
		if !timerAt.IsZero() {
			left = max(0, min(left, time.Until(timerAt)))
		}
		fds := [...]unix.PollFd{{Fd: int32(q.read.epoll), Events: unix.POLLIN}, {Fd: int32(q.write.epoll), Events: unix.POLLIN}}
		limit := unix.NsecToTimespec(left.Nanoseconds())
		if _, err := unix.Ppoll(fds[:], &limit, nil); err != nil {
			return 0, err
		}
	}
}

// retrieve stores the pending events, and also returns when the timer is due.
func (q *queue) retrieve(events []poller.Kevent) (n int, timerAt time.Time, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(events) > 0 && !q.timerAt.IsZero() && time.Until(q.timerAt) <= 0 {
		events[0], q.timerAt = q.timer, time.Time{}
		events[0].Data = 1 // the number of expiries
		n++
	}
	// No order is promised, so keep a descriptor's two events apart.
	for _, f := range [...]*filter{q.write, q.read} {
		m, err := f.retrieve(events[n:])
		if err != nil {
			return 0, time.Time{}, err
		}
		n += m
	}
	return n, q.timerAt, nil
}

func (q *queue) CoalescesTimeouts() bool { return q.coalesces }

func (q *queue) Close() error { return errors.Join(q.read.close(), q.write.close()) }
