package loop

import (
	"errors"
	"fmt"
)

var (
	// ErrClosed means that the loop, or the scope or watcher, has been closed.
	ErrClosed = errors.New("loop: closed")

	// ErrFull means that the limit of [WithPostLimit] has been reached.
	ErrFull = errors.New("loop: too many posts are waiting")

	// ErrRunning means that the loop is being run already.
	ErrRunning = errors.New("loop: already running")

	// ErrInLoop means that a callback called [Loop.Sleep], or [Loop.PostWait] on a full
	// queue. Either would wait for the loop that the callback is holding up. Those two
	// and [Loop.Do] also return it where loops would wait for each other.
	ErrInLoop = errors.New("loop: a callback cannot wait for its own loop")

	// ErrWatched means that the descriptor has a watcher on this loop.
	ErrWatched = errors.New("descriptor is already watched")

	// ErrGoexit is what [Loop.Err] returns after a callback has ended the loop's
	// goroutine with runtime.Goexit, as testing.T.Fatal does.
	ErrGoexit = errors.New("loop: a callback called runtime.Goexit")
)

// wrap says where an error, if there is one, came from.
func wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("loop: %w", err)
}

// needFunc panics at the call that was given a nil callback, and not later on
// the loop, where nothing would point to the caller.
func needFunc(given bool) {
	if !given {
		panic("loop: nil func")
	}
}
