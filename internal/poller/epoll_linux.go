package poller

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/verge/verge/internal/alarm"
)

// epoll holds a timerfd, which ends a Block without the slack that a timeout has,
// and an eventfd for wake-ups. Both are edge-triggered, so neither is ever read.
//
// The kernel ties a registration to the open file, not to the descriptor. If the
// descriptor is closed first and a duplicate lives on, the registration is an
// orphan: it goes on reporting, and nothing can delete it. When one shows
// itself, Poll moves the other registrations to a new epoll instance.
type epoll struct {
	timerFD, wakeFD int
	gate            gate
	mayHaveOrphans  atomic.Bool

	mu       sync.Mutex
	fd       int // only Poll and Close change it, so their goroutine reads it without mu
	registry registry

	// These belong to Poll and Block.
	timer blockTimer
	raw   []unix.EpollEvent
	ready []Event
	stray Key // the latest event that matched no registration
}

// Open returns the epoll back end.
func Open() (Poller, error) {
	p := &epoll{fd: unopened, timerFD: unopened, wakeFD: unopened}
	if err := p.open(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *epoll) open() error {
	if err := create(&p.timerFD, "timerfd_create", alarm.CreateTimerfd); err != nil {
		return err
	}
	if err := create(&p.wakeFD, "eventfd", func() (int, error) {
		return unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	}); err != nil {
		return err
	}
	if err := p.gate.open(); err != nil {
		return err
	}
	return p.openInstance()
}

// openInstance sets p.fd to a new instance that holds the timerfd and the eventfd.
func (p *epoll) openInstance() error {
	if err := createEpoll(&p.fd); err != nil {
		return err
	}
	for _, fd := range [...]int{p.timerFD, p.wakeFD} {
		if err := control(p.fd, unix.EPOLL_CTL_ADD, Key{FD: int32(fd)}, Readable|EdgeTriggered); err != nil {
			return err
		}
	}
	return p.gate.arm(unix.EPOLL_CTL_ADD, p.fd)
}

func (p *epoll) Add(k Key, ev Events) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if fd := int(k.FD); fd == p.fd || fd == p.timerFD || fd == p.wakeFD || fd == p.gate.fd || p.registry.Has(k.FD) {
		return explain(unix.EEXIST)
	}
	err := control(p.fd, unix.EPOLL_CTL_ADD, k, ev)
	if errors.Is(err, unix.EEXIST) { // an orphan, whose file is back under its old number
		err = control(p.fd, unix.EPOLL_CTL_MOD, k, ev)
	}
	if err == nil {
		p.registry.Put(k.FD, registration{serial: k.Serial, interest: ev})
	}
	return explain(err)
}

func (p *epoll) Modify(k Key, ev Events) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.registry.get(k); !ok {
		return explain(unix.ENOENT)
	}
	err := control(p.fd, unix.EPOLL_CTL_MOD, k, ev)
	if err == nil {
		p.registry.Put(k.FD, registration{serial: k.Serial, interest: ev})
	}
	return explain(err)
}

// Intact tries to add the descriptor again. Unlike a modification, that does not
// make an edge-triggered registration report.
func (p *epoll) Intact(k Key) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.registry.get(k); !ok {
		return false, nil
	}
	trial := Key{k.FD, ^k.Serial} // any event that it causes matches no registration
	err := control(p.fd, unix.EPOLL_CTL_ADD, trial, 0)
	if errors.Is(err, unix.EEXIST) {
		return true, nil
	} else if err == nil {
		err = control(p.fd, unix.EPOLL_CTL_DEL, trial, 0)
	}
	return false, unlessGone(err)
}

func (p *epoll) Remove(k Key) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.registry.take(k); !ok {
		return nil
	}
	err := control(p.fd, unix.EPOLL_CTL_DEL, k, 0)
	if err != nil {
		p.mayHaveOrphans.Store(true)
	}
	return unlessGone(err)
}

func (p *epoll) Poll(watched int) ([]Event, error) {
	p.raw = fit(p.raw, watched+2)
	n, err := epollPoll(p.fd, p.raw)
	if err != nil {
		return nil, err
	}

	p.ready = fit(p.ready, watched+2)
	ready := p.ready[:0]
	for _, e := range p.raw[:n] {
		switch int(e.Fd) {
		case p.timerFD:
			p.timer.rang()
		case p.wakeFD:
		default:
			ready = append(ready, Event{Key{e.Fd, uint32(e.Pad)}, fromEpoll(e.Events)})
		}
	}
	if p.mayHaveOrphans.Load() {
		return p.dropOrphans(ready)
	}
	return ready, nil
}

// dropOrphans filters out the events that match no registration. One such event
// may only have raced with Remove; a second for the same key proves an orphan.
func (p *epoll) dropOrphans(ready []Event) ([]Event, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	earlier, proven := p.stray, false
	ready = slices.DeleteFunc(ready, func(e Event) bool {
		_, ok := p.registry.get(e.Key)
		if !ok {
			p.stray, proven = e.Key, proven || e.Key == earlier
		}
		return !ok
	})
	if proven {
		if err := p.replaceInstance(); err != nil {
			return nil, err
		}
	}
	return ready, nil
}

// replaceInstance moves the registrations whose descriptors are still open to a
// new instance. Edge-triggered ones that are ready report once more.
func (p *epoll) replaceInstance() error {
	for fd := range p.registry.All() {
		// Deletion succeeds only while the number names the file that was added.
		if err := control(p.fd, unix.EPOLL_CTL_DEL, Key{FD: fd}, 0); isGone(err) {
			p.registry.Delete(fd)
		} else if err != nil {
			return err
		}
	}
	// Closing first leaves a number free, even in a process that has run out.
	if err := release(&p.fd); err != nil {
		return err
	}
	if err := p.openInstance(); err != nil {
		return err
	}
	for fd, reg := range p.registry.All() {
		if err := control(p.fd, unix.EPOLL_CTL_ADD, Key{fd, reg.serial}, reg.interest); err != nil && !isGone(err) {
			return err
		}
	}
	p.mayHaveOrphans.Store(false)
	return nil
}

func (p *epoll) Close() error {
	err := p.gate.close()
	p.mu.Lock()
	defer p.mu.Unlock()
	return errors.Join(err, release(&p.fd, &p.timerFD, &p.wakeFD))
}

func createEpoll(fd *int) error {
	return create(fd, "epoll_create1", func() (int, error) { return unix.EpollCreate1(unix.EPOLL_CLOEXEC) })
}

// create stores in fd the descriptor that the system call f returns.
func create(fd *int, name string, f func() (int, error)) error {
	return call(name, func() error {
		opened, err := f()
		if err == nil {
			*fd = opened
		}
		return err
	})
}

func control(instance, op int, k Key, ev Events) error {
	// Fd and Pad are the two halves of the kernel's 64 bits of user data.
	e := unix.EpollEvent{Events: toEpoll(ev), Fd: k.FD, Pad: int32(k.Serial)}
	return call("epoll_ctl", func() error { return unix.EpollCtl(instance, op, int(k.FD), &e) })
}

func toEpoll(ev Events) (mask uint32) {
	if ev&Readable != 0 {
		mask |= unix.EPOLLIN | unix.EPOLLRDHUP
	}
	if ev&Writable != 0 {
		mask |= unix.EPOLLOUT
	}
	if ev&EdgeTriggered != 0 || ev&directions == 0 {
		mask |= unix.EPOLLET
	}
	return mask
}

func fromEpoll(mask uint32) (ev Events) {
	if mask&unix.EPOLLIN != 0 {
		ev |= Readable
	}
	if mask&unix.EPOLLOUT != 0 {
		ev |= Writable
	}
	if mask&(unix.EPOLLHUP|unix.EPOLLRDHUP) != 0 {
		ev |= Hangup
	}
	if mask&unix.EPOLLERR != 0 {
		ev |= Error
	}
	return ev
}
