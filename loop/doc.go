// Package loop is an event loop with precise timers, for a program or a part of one
// that is built around callbacks. It runs on a locked thread, and watches descriptors
// through epoll or kqueue where there is one.
//
// # Goroutines
//
// Everything here is safe from any goroutine, except the wheels from [Attach].
// Callbacks run one at a time on the loop's thread, never under a lock, and may
// call anything in this package. A callback that blocks holds up all the others, so
// it must not wait for [Loop.Done], nor for a goroutine that is waiting for the loop.
//
// A panic in a callback ends the program, unless there is a [WithPanicHandler].
// A nil callback panics at the call that is given it.
//
// # Turns
//
// A turn waits, reads the clock, serves the ready descriptors, fires the timers
// due by that reading, and runs posts. So after a stall, data that has arrived
// is read before a timeout blames its sender. Each descriptor is served once a
// turn. Each other part has a budget of 256 callbacks or 200 µs, and more when
// the descriptors' callbacks have given it more to do, so none can starve another.
//
// # Waiting
//
// The loop wakes a little before each deadline, by what waking usually takes, and
// spins through the rest. A long run of deadlines under 20 µs apart would keep it
// spinning, so these share wake-ups and may be up to 50 µs late, unless there is a
// [WithSpin]. When other goroutines fill the processors, the loop gets one as promptly
// as a timer of package time does.
//
// The loop is quiet. It wakes for events, posts and deadlines, for its wheels'
// housekeeping, which includes one look shortly before the end of a sleep of over
// 250 ms, and to give memory back about a second after a burst. Nobody makes a
// system call to wake it while it is awake, or for a deadline later than the one it
// sleeps to.
//
// It is a good neighbour: it never holds up the collector, it shares its processor
// when others need one, and it leaves its thread as it found it.
package loop
