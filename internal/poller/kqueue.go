//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package poller

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/verge/verge"
)

// kqueue gives each descriptor a read filter, a write filter or both, and merges
// what they report into one event.
type kqueue struct {
	queue Queue
	wake  wakePipe

	mu       sync.Mutex
	registry registry
	changes  [4]Kevent // room for the longest change list

	awaiting sync.Mutex // held by Await, so that Close can wait for it
	closed   bool       // guarded by awaiting

	// These belong to Poll and Block.
	timer blockTimer
	raw   []Kevent
	ready []Event
}

// OpenKqueue returns the kqueue back end, on the queue that open returns.
func OpenKqueue(open func() (Queue, error)) (Poller, error) {
	p := &kqueue{wake: wakePipe{r: unopened, w: unopened}}
	if err := call("kqueue", func() (err error) {
		p.queue, err = open()
		return err
	}); err != nil {
		return nil, err
	}
	err := p.wake.open()
	if err == nil {
		err = p.change(Kevent{Ident: int32(p.wake.r), Filter: FilterRead, Flags: FlagAdd})
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *kqueue) Add(k Key, ev Events) error {
	f, err := inspect(p.queue, int(k.FD))
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if int(k.FD) == p.wake.r || p.registry.Has(k.FD) {
		return explain(unix.EEXIST)
	}
	reg := registration{serial: k.Serial, file: f}.asking(ev)
	if err := p.addFilters(k.FD, reg); err != nil {
		return errors.Join(f.explain(err), p.deleteFilters(k.FD, reg))
	}
	p.registry.Put(k.FD, reg)
	return nil
}

func (p *kqueue) Modify(k Key, ev Events) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	old, ok := p.registry.get(k)
	if !ok {
		return explain(unix.ENOENT)
	}
	return explain(p.replace(k.FD, old, old.asking(ev)))
}

// Intact replaces the filters with identical ones. Edge-triggered ones that are ready
// report once more.
func (p *kqueue) Intact(k Key) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	reg, ok := p.registry.get(k)
	if !ok {
		return false, nil
	}
	err := p.replace(k.FD, reg, reg)
	return err == nil, unlessGone(err)
}

// replace deletes the old filters before it adds the new. Adding again would not
// change FlagClear, nor notice that the number now names another file.
func (p *kqueue) replace(fd int32, old, reg registration) error {
	deletions := old.appendFilters(p.changes[:0], fd, FlagDelete)
	switch err := p.applyTo(reg.file, reg.appendFilters(deletions, fd, FlagAdd)); {
	case err == nil:
		p.registry.Put(fd, reg)
		return nil
	case errors.Is(err, unix.EBADF), errors.Is(err, unix.ENOENT):
		return err
	default: // some changes may have been applied, so go back to the old interest
		return errors.Join(err, p.deleteFilters(fd, reg), p.addFilters(fd, old))
	}
}

func (p *kqueue) Remove(k Key) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if reg, ok := p.registry.take(k); ok {
		return p.deleteFilters(k.FD, reg)
	}
	return nil
}

func (p *kqueue) Poll(watched int) ([]Event, error) {
	p.raw = fit(p.raw, 2*watched+2)
	p.ready = fit(p.ready, 2*watched+2)
	var n int
	if err := call("kevent", func() (err error) {
		n, err = p.queue.Collect(p.raw)
		return err
	}); err != nil {
		return nil, err
	}
	return p.merge(p.raw[:n])
}

func (p *kqueue) Block(now, deadline verge.Time) error {
	if err := p.timer.ensure(now, deadline, p.setTimer); err != nil {
		return err
	}
	_, err := p.pending(true)
	return err
}

func (p *kqueue) Ready() bool {
	ok, err := p.pending(false)
	return ok || err != nil
}

// AwaitParks is false because the runtime's poller refuses a kqueue: it asks for
// a write filter too.
func (*kqueue) AwaitParks() bool { return false }

func (p *kqueue) Await() (err error) {
	p.awaiting.Lock()
	defer p.awaiting.Unlock()
	if !p.closed {
		_, err = p.pending(true)
	}
	return err
}

func (p *kqueue) pending(block bool) (ok bool, err error) {
	err = call("poll", func() (err error) {
		ok, err = p.queue.Pending(block)
		return unlessInterrupted(err)
	})
	return ok, err
}

// merge turns the events of filters into one event for each descriptor.
func (p *kqueue) merge(raw []Kevent) ([]Event, error) {
	slices.SortFunc(raw, func(a, b Kevent) int { return cmp.Compare(a.Ident, b.Ident) })
	p.mu.Lock()
	defer p.mu.Unlock()
	ready := p.ready[:0]
	for _, e := range raw {
		k := Key{e.Ident, e.Udata}
		reg, registered := p.registry.get(k)
		var err error
		switch {
		case e.Filter == FilterTimer:
			p.timer.rang()
		case int(e.Ident) == p.wake.r:
			err = p.wake.drain()
		case registered:
			ready = appendMerged(ready, Event{k, reg.conditions(e)})
			if e.Flags&FlagEOF != 0 && reg.file.kind == pipe {
				err = p.markBroken(e.Ident, reg)
			}
		case !p.registry.Has(e.Ident): // Remove came in between, or failed
			err = p.deleteFilter(e)
		}
		if err != nil {
			return nil, err
		}
	}
	return ready, nil
}

// markBroken records that the other end of a pipe has closed. From then on the read
// filter stands in for the write filter, and so must be triggered as that was.
func (p *kqueue) markBroken(fd int32, old registration) error {
	reg := old
	reg.file.broken = true
	was, _ := old.filters()
	if read, _ := reg.filters(); read == was {
		return nil
	}
	return unlessGone(p.replace(fd, old, reg))
}

func (p *kqueue) Wake() { p.wake.send() }

func (p *kqueue) Close() error {
	err := release(&p.wake.w) // the end of file makes the queue ready, which ends an Await
	p.awaiting.Lock()
	defer p.awaiting.Unlock()
	p.closed = true
	return errors.Join(err, closed(p.queue.Close()), release(&p.wake.r))
}

func (p *kqueue) setTimer(d time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	timer := Kevent{Filter: FilterTimer, Flags: FlagAdd | FlagOneShot, Data: d.Nanoseconds()}
	if p.timer.armed { // on DragonFly, adding it again would leave it running to its old time
		if err := p.deleteFilter(timer); err != nil {
			return err
		}
	}
	return p.change(timer)
}

func (p *kqueue) addFilters(fd int32, reg registration) error {
	return p.applyTo(reg.file, reg.appendFilters(p.changes[:0], fd, FlagAdd))
}

// deleteFilters deletes whichever of a registration's filters exist.
func (p *kqueue) deleteFilters(fd int32, reg registration) (err error) {
	var filters [2]Kevent
	for _, f := range reg.appendFilters(filters[:0], fd, FlagDelete) {
		err = errors.Join(err, p.deleteFilter(f))
	}
	return err
}

func (p *kqueue) deleteFilter(f Kevent) error {
	return unlessGone(p.change(Kevent{Ident: f.Ident, Filter: f.Filter, Flags: FlagDelete}))
}

// applyTo applies changes to the filters of f. A pipe whose other end has closed may
// have lost its write filter or refuse one, which is no error.
func (p *kqueue) applyTo(f file, changes []Kevent) error {
	if f.kind != pipe {
		return p.apply(changes)
	}
	for i, c := range changes {
		err := p.apply(changes[i : i+1])
		if refused := c.Filter == FilterWrite && (isGone(err) || errors.Is(err, unix.EPIPE)); err != nil && !refused {
			return err
		}
	}
	return nil
}

func (p *kqueue) change(c Kevent) error { return p.apply(append(p.changes[:0], c)) }

func (p *kqueue) apply(changes []Kevent) error {
	return call("kevent", func() error {
		if err := p.queue.Change(changes); !errors.Is(err, unix.EINTR) {
			return err
		}
		return nil // a signal interrupts kevent only after it has made the changes
	})
}

// appendMerged adds e to ready, whose last event may be for the same descriptor.
func appendMerged(ready []Event, e Event) []Event {
	if last := len(ready) - 1; last >= 0 && ready[last].Key == e.Key {
		ready[last].Events |= e.Events
	} else if e.Events != 0 {
		ready = append(ready, e)
	}
	return ready
}
