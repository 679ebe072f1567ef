// Package loop is an event loop with precise timers. It runs on a locked thread
// over epoll or kqueue, and on channels where there is neither.
//
// # Goroutines
//
// Everything here is safe from any goroutine, except the wheels from [Attach].
// Callbacks run one at a time on the loop's thread, never under a lock, and may
// call anything that does not wait for the loop, as [Loop.Do] and [Loop.Sleep] do.
// A callback that blocks holds up all the others.
//
// A panic in a callback ends the program, unless there is a [WithPanicHandler].
// A nil callback panics at the call that is given it.
//
// # Turns
//
// A turn waits, reads the clock, serves the ready descriptors, fires the timers
// due by that reading, and runs posts. So after a stall, data that has arrived
// is read before a timeout blames its sender. Each descriptor is served once a
// turn, and each other part has a bounded share, so none can starve another.
//
// The loop is quiet. It wakes for events, posts and deadlines, for its wheels'
// housekeeping, which includes one look shortly before the end of a sleep of over
// 250 ms, and to give memory back about a second after a burst. Nobody makes a
// system call to wake it while it is awake, or for a deadline later than the one it
// sleeps to.
//
// It is a good neighbour: it never holds up the collector, it yields to a
// goroutine that a callback has woken if no processor is free, and it leaves its
// thread as it found it. Like any goroutine it needs a processor to wake up on,
// so a program that keeps all of them busy makes it late by a scheduler slice.
package loop
