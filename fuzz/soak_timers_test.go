//go:build unix

package fuzz

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

// A soakTimer re-arms itself while other goroutines reset and stop it.
type soakTimer struct {
	mu    sync.Mutex
	timer *loop.Timer
	armed bool
	due   verge.Time

	// An arming that Stop or Reset came too late for. Its call has begun.
	owed    bool
	owedDue verge.Time
}

// loadTimers keeps n Timers armed, and meddles with them from two goroutines.
func (r *soakRun) loadTimers(n int) {
	book, timers := r.ledger("timers"), make([]soakTimer, n)

	// ended accounts for what Stop or Reset returned.
	ended := func(t *soakTimer, wasPending bool) {
		switch {
		case wasPending && t.armed:
			book.cancelled.Add(1)
		case wasPending, t.armed && t.owed:
			r.failf("Stop or Reset = %t; armed: %t, a call has begun: %t", wasPending, t.armed, t.owed)
		case t.armed:
			t.owed, t.owedDue = true, t.due
		}
		t.armed = false
	}
	arm := func(t *soakTimer, d time.Duration) {
		book.armed.Add(1)
		due := verge.Now().Add(d)
		ended(t, t.timer.Reset(d))
		t.armed, t.due = true, due
	}
	fire := func(t *soakTimer, rng *rand.Rand) {
		t.mu.Lock()
		defer t.mu.Unlock()
		switch {
		case t.owed:
			t.owed = false
			r.fired(book, t.owedDue)
		case t.armed:
			due := t.due
			if t.armed = false; r.ctx.Err() == nil {
				arm(t, upTo(rng, r.maxDelay))
			}
			r.fired(book, due)
		default:
			r.failf("a timer fired that was not armed")
		}
	}

	for k, l := range r.group.Loops() {
		onLoop, offLoop := rand.New(rand.NewPCG(uint64(k), 1)), rand.New(rand.NewPCG(uint64(k), 2))
		for i := k; i < n; i += len(r.group.Loops()) {
			t := &timers[i]
			t.mu.Lock()
			t.timer = l.NewTimer(func() { fire(t, onLoop) })
			arm(t, upTo(offLoop, r.maxDelay))
			t.mu.Unlock()
		}
	}
	for k := range uint64(2) {
		rng := rand.New(rand.NewPCG(k, 3))
		r.work(func() {
			for range 100 {
				// Half the calls go to a few timers on short delays, to race with firing.
				t, d := &timers[rng.IntN(n)], upTo(rng, r.maxDelay)
				if rng.IntN(2) == 0 {
					t, d = &timers[rng.IntN(100)], upTo(rng, time.Millisecond)
				}
				t.mu.Lock()
				if rng.IntN(4) == 0 {
					ended(t, t.timer.Stop())
				}
				arm(t, d)
				t.mu.Unlock()
			}
		})
	}
}

// loadAttached keeps n timers on an attached wheel, and moves them through posts.
func (r *soakRun) loadAttached(l *loop.Loop, n int) {
	book, posts := r.ledger("attached timers"), r.ledger("posts")
	rng := rand.New(rand.NewPCG(uint64(n), 4))
	ids, deadlines := make([]verge.ID, n), make([]verge.Time, n)
	var w *verge.Wheel[int]
	arm := func(i int) {
		book.armed.Add(1)
		deadlines[i] = l.TurnStart().Add(upTo(rng, r.maxDelay))
		old := ids[i]
		if ids[i] = w.Set(old, deadlines[i], i); ids[i] == old {
			book.cancelled.Add(1)
		}
	}
	r.must(l.Do(r.Context(), func() {
		w = loop.Attach(l, func(id verge.ID, i int) {
			if id != ids[i] {
				r.failf("an attached timer fired with ID %#x, want %#x", id, ids[i])
			}
			due := deadlines[i]
			if ids[i] = 0; r.ctx.Err() == nil {
				arm(i)
			}
			r.fired(book, due)
		})
		for i := range n {
			arm(i)
		}
	}))

	var sent, ran int
	r.work(func() {
		for range 10 {
			number, now := sent, verge.Now()
			sent++
			posts.armed.Add(1)
			r.must(l.Post(func() {
				if number != ran {
					r.failf("post %d ran in place %d", number, ran)
				}
				if ran++; r.ctx.Err() == nil {
					arm(rng.IntN(n))
				}
				r.fired(posts, now)
			}))
		}
	})
}

// loadRepeats runs n repeats. Each point of a grid is an arming, and one that was
// missed counts as cancelled.
func (r *soakRun) loadRepeats(l *loop.Loop, n int) {
	book := r.ledger("repeats")
	r.must(l.Do(r.Context(), func() {
		for i := range n {
			period := time.Duration(1+i) * 5 * time.Millisecond
			book.armed.Add(1)
			grid := l.Now()
			var t *loop.Timer
			t = l.EveryFunc(period, func() {
				missed := t.Missed()
				grid = grid.Add(time.Duration(1+missed) * period)
				book.armed.Add(int64(1 + missed))
				book.cancelled.Add(int64(missed))
				r.fired(book, grid)
				if r.ctx.Err() != nil && t.Stop() {
					book.cancelled.Add(1)
				}
			}, loop.CatchUp(i%3))
		}
	}))
}
