// Package verge is a timing wheel that gives a heap's answers: exact deadlines,
// in exact order, over the whole range of [Time]. There is no tick, slot count
// or horizon to configure.
//
// A [Wheel] is a plain data structure. It reads no clock, starts no goroutine
// and takes no lock: the caller supplies the time and pulls what has expired.
// Package [github.com/verge/verge/precise] has timers for an ordinary
// program, and [github.com/verge/verge/loop] drives wheels from an event loop.
package verge
