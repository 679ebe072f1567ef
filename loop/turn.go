package loop

import (
	"github.com/verge/verge/internal/budget"
	"github.com/verge/verge/internal/poller"
)

// turn is one round of the loop.
func (l *Loop) turn() error {
	events, err := l.wait()
	if err != nil {
		return err
	}
	owed := l.serveAndCount(events)
	for {
		before := l.stats.calls
		l.resume()
		l.fireTimers()
		l.fireAttached()
		l.runPosts()
		ran := int(l.stats.calls - before)
		if owed -= ran; owed <= 0 || ran == 0 {
			break
		}
	}
	l.shrink()
	return nil
}

// maxOwed bounds the extra callbacks that each ready descriptor can add to a turn.
const maxOwed = 16

// serveAndCount serves the ready descriptors, and returns how many timers, leases
// and posts that added.
//
// Descriptors have no budget, as all must be read before a timeout may fire. So the
// other parts of a turn get further budgets, until they have run as many callbacks
// as the descriptors gave them. Otherwise enough busy descriptors would outrun them.
func (l *Loop) serveAndCount(events []poller.Event) (added int) {
	if len(events) == 0 {
		return 0
	}
	before := l.backlog()
	l.serve(events)
	return min(l.backlog()-before, maxOwed*len(events))
}

// backlog returns the number of callbacks that the loop has yet to run, due or not.
func (l *Loop) backlog() int {
	return l.timers.len() + l.attachedLen() + int(l.leases.Load()) + l.posts.len()
}

// resume gives another budget to each job that its last one did not finish.
func (l *Loop) resume() {
	unfinished := l.unfinished
	l.unfinished = nil
	for _, f := range unfinished {
		l.call(f)
	}
}

func (l *Loop) newBudget() budget.Budget { return budget.Start(l.realTime) }

// call runs a callback.
func (l *Loop) call(f func()) {
	l.stats.calls++
	if l.onPanic == nil {
		f()
		return
	}
	l.callGuarded(f)
}

func (l *Loop) callGuarded(f func()) {
	defer func() {
		if p := recover(); p != nil {
			l.onPanic(p)
		}
	}()
	f()
}
