package loop

import (
	"container/list"
	"sync"
)

// hooks are the funcs that wait for the loop, or one of its scopes, to close.
type hooks struct {
	mu         sync.Mutex // also guards each scope's list
	onClose    list.List  // of *hook
	afterClose list.List  // this package's own hooks, which run after those
	sealed     bool       // onClose has been run to its end, so a new hook runs at once
}

type hook struct {
	f      func()
	places []place // nil once run or stopped
}

// A place is where a hook is in one list.
type place struct {
	list    *list.List
	element *list.Element
}

// OnClose has f called on the loop when it closes, after the last post and after
// the funcs registered earlier. If that time has passed, f runs at once on a new
// goroutine. Calling stop cancels f, and reports whether it was in time.
func (l *Loop) OnClose(f func()) (stop func() bool) {
	l.mustBeMade()
	return l.hooks.add(f, &l.hooks.onClose)
}

// add puts f on each of the lists. Whichever is run first calls it.
func (hs *hooks) add(f func(), lists ...*list.List) (stop func() bool) {
	needFunc(f != nil)
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.sealed {
		go f()
		return func() bool { return false }
	}
	h := &hook{f: f}
	for _, l := range lists {
		h.places = append(h.places, place{l, l.PushBack(h)})
	}
	return func() bool {
		hs.mu.Lock()
		defer hs.mu.Unlock()
		return h.take() != nil
	}
}

// take removes h from its lists and returns its func, the first time only.
func (h *hook) take() func() {
	f := h.f
	for _, p := range h.places {
		p.list.Remove(p.element)
	}
	*h = hook{}
	return f
}

// runHooks calls the funcs on a list until it is empty, and then sets sealed if asked to.
func (l *Loop) runHooks(from *list.List, seal bool) {
	for {
		l.hooks.mu.Lock()
		first := from.Front()
		if first == nil {
			l.hooks.sealed = l.hooks.sealed || seal
			l.hooks.mu.Unlock()
			return
		}
		f := first.Value.(*hook).take()
		l.hooks.mu.Unlock()
		l.call(f)
	}
}

func (hs *hooks) sealIfEmpty() bool {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.sealed = hs.sealed || hs.onClose.Len() == 0
	return hs.sealed
}
