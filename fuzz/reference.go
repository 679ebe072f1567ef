// Package fuzz holds Verge's fuzz targets and the reference queue that they
// compare it with. It is outside the compatibility promise.
package fuzz

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/verge/verge"
)

// A timer is what the reference knows about one pending timer.
type timer struct {
	id    verge.ID
	value int
	at    verge.Time
	seq   int  // rises with each scheduling and reset
	reset bool // its place among its ties is unspecified
}

func firingOrder(a, b timer) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.seq, b.seq)) }

// A reference is a timer queue that is plainly right: a sorted slice.
type reference struct {
	clock   verge.Time
	seq     int
	passSeq int // seq when the latest pass began
	sorted  []timer
	byID    map[verge.ID]timer
}

func newReference(now verge.Time) *reference {
	return &reference{clock: now, byID: map[verge.ID]timer{}}
}

// note records a timer in byID alone, and returns it as stored.
func (r *reference) note(t timer) timer {
	r.seq++
	t.at, t.seq = max(t.at, r.clock), r.seq
	r.byID[t.id] = t
	return t
}

func (r *reference) add(t timer) {
	t = r.note(t)
	i, _ := slices.BinarySearchFunc(r.sorted, t, firingOrder)
	r.sorted = slices.Insert(r.sorted, i, t)
}

func (r *reference) remove(id verge.ID) (timer, bool) {
	t, ok := r.byID[id]
	if !ok {
		return t, false
	}
	if i, _ := slices.BinarySearchFunc(r.sorted, t, firingOrder); i == 0 {
		r.sorted = r.sorted[1:]
	} else {
		r.sorted = slices.Delete(r.sorted, i, i+1)
	}
	delete(r.byID, id)
	return t, true
}

// rebuild brings sorted up to date with byID, after changes to many timers.
func (r *reference) rebuild() { r.sorted = slices.SortedFunc(maps.Values(r.byID), firingOrder) }

func (r *reference) clear() {
	r.sorted = nil
	clear(r.byID)
}

func (r *reference) earliest() (verge.Time, bool) {
	if len(r.sorted) == 0 {
		return 0, false
	}
	return r.sorted[0].at, true
}

func (r *reference) beginPass(now verge.Time) {
	r.clock, r.passSeq = max(r.clock, now), r.seq
}

func (r *reference) due(t timer) bool { return t.at <= r.clock && t.seq <= r.passSeq }

// fire removes a timer that the wheel has yielded, or says why it was not next.
func (r *reference) fire(id verge.ID, value int) error {
	t, ok := r.byID[id]
	if !ok || t.value != value || !r.due(t) {
		return fmt.Errorf("yielded ID %#x with value %d at %d; the reference has %+v", id, value, r.clock, t)
	}
	for _, u := range r.sorted {
		if u.id == id || u.at == t.at && t.reset {
			break
		}
		if u.at < t.at || !u.reset {
			return fmt.Errorf("yielded %+v before %+v", t, u)
		}
	}
	r.remove(id)
	return nil
}

// endPass reports a timer that a whole pass should have yielded.
func (r *reference) endPass() error {
	if len(r.sorted) > 0 && r.due(r.sorted[0]) {
		return fmt.Errorf("the pass at %d left %+v", r.clock, r.sorted[0])
	}
	return nil
}
