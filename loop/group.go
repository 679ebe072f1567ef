package loop

import (
	"errors"
	"fmt"
	"hash/maphash"
	"runtime"
	"slices"
	"sync/atomic"
)

// A Group is a set of running loops that share a load. If one of them fails or is
// closed, all are closed, so that no part of the load goes unserved in silence. Its
// methods are safe from any goroutine.
type Group struct {
	loops    []*Loop
	seed     maphash.Seed
	rotation atomic.Uint64 // calls of Next
	done     chan struct{}
}

// StartGroup starts n loops with the given options, or GOMAXPROCS loops if n is 0.
// If one fails to start, none is left running. Any goroutine may call it.
func StartGroup(n int, opts ...Option) (*Group, error) {
	if n < 0 {
		return nil, fmt.Errorf("loop: StartGroup(%d): the count is negative", n)
	}
	if n == 0 {
		n = runtime.GOMAXPROCS(0)
	}
	c, err := configure(opts)
	if err != nil {
		return nil, err
	}
	g := &Group{seed: maphash.MakeSeed(), done: make(chan struct{})}
	for i := range n {
		own := c
		if c.pinned {
			own.cpus = c.cpus[i%len(c.cpus):]
		}
		l, err := start(own)
		if err != nil {
			g.Close()
			g.await()
			return nil, err
		}
		g.loops = append(g.loops, l)
	}
	for _, l := range g.loops {
		l.OnClose(func() { g.Close() })
	}
	go g.await()
	return g, nil
}

func (g *Group) await() {
	for _, l := range g.loops {
		<-l.done
	}
	close(g.done)
}

// Loops returns the loops, in the order that [Group.Index] counts them.
func (g *Group) Loops() []*Loop { return slices.Clone(g.loops) }

// Next returns the loops in rotation.
func (g *Group) Next() *Loop { return g.loops[(g.rotation.Add(1)-1)%g.size()] }

func (g *Group) size() uint64 {
	g.mustBeMade()
	return uint64(len(g.loops))
}

func (g *Group) mustBeMade() {
	if g.done == nil {
		panic("loop: a Group must be made by StartGroup")
	}
}

// Index returns the number of the loop for an address or other stable key. The
// hash is seeded at random for each group, so a remote peer cannot choose its loop.
func (g *Group) Index(key []byte) int {
	n := g.size()
	return int(maphash.Bytes(g.seed, key) % n)
}

// For returns the loop that [Group.Index] picks.
func (g *Group) For(key []byte) *Loop { return g.loops[g.Index(key)] }

// Stats returns the sum of the loops' figures.
func (g *Group) Stats() Stats {
	var sum Stats
	for _, l := range g.loops {
		sum.add(l.Stats())
	}
	return sum
}

// Close closes every loop, as [Loop.Close] does.
func (g *Group) Close() error {
	for _, l := range g.loops {
		l.Close()
	}
	return nil
}

// Done returns a channel that is closed once every loop has stopped.
func (g *Group) Done() <-chan struct{} {
	g.mustBeMade()
	return g.done
}

// Err returns the errors of the loops that have stopped, joined.
func (g *Group) Err() error {
	errs := make([]error, len(g.loops))
	for i, l := range g.loops {
		errs[i] = l.Err()
	}
	return errors.Join(errs...)
}
