// Package precise has the timers of package time and the deadlines of package
// context, some microseconds late in place of up to a millisecond. It also has
// [Table], a map whose entries expire.
//
// Changing "time." or "context." to "precise." changes only the lateness and the
// cost. Channels and contexts are the standard library's own, so its rules hold: no
// stale value arrives after Stop or Reset, an abandoned timer or ticker is collected,
// and a parent cancels its children at once.
//
// A timer is never early, and in a busy program it gets a processor as promptly as
// one of package time. Waits of up to a second are precise. Longer ones, except those
// of [AfterFunc] and [Table], are left to the runtime.
//
// There is nothing to start or close, and everything is safe from any goroutine. The
// package keeps no goroutine, and no lock that all goroutines share. On Linux it opens
// timerfds as it needs them, at most 8 or four for each CPU, and keeps them; if it is
// refused one, timers are merely as late as package time's. Inside a testing/synctest
// bubble it follows the fake clock.
//
// # Cost
//
// A wait that runs to its end wakes the process for itself, and spins for some
// microseconds, where package time would group a millisecond's worth of timers. One
// that is stopped in time costs neither.
//
// Waits share wake-ups where one each would be wasteful. In a long run of deadlines
// under 20 µs apart, each may be up to 50 µs later. Sleeps, channels and contexts that
// come due thousands of times a second, as abandoned calls of [After] in a hot loop do,
// may be up to 250 µs later.
//
// While the processors are saturated, package time is punctual by itself, and this
// package adds next to nothing to it. For up to 8 ms after such a spell, waits may be
// as late as package time's.
package precise
