// Hedge is a net/http service that waits in four ways: a request deadline, a second
// attempt after 300 µs, a back-off, and a pacer of 5,000 ticks a second. It loads
// itself on loopback, lightly and then fully, first with packages time and context
// and then with package precise, and prints the results side by side.
//
//	go run ./examples/hedge
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/verge/verge/precise"
)

// timers are the calls that differ between the two runs. A real program would just
// write "precise." for "time." and "context.".
type timers struct {
	sleep       func(time.Duration)
	newTimer    func(time.Duration) (c <-chan time.Time, stop func() bool)
	newTicker   func(time.Duration) (c <-chan time.Time, stop func())
	withTimeout func(context.Context, time.Duration) (context.Context, context.CancelFunc)
}

var contenders = [2]timers{{
	time.Sleep,
	func(d time.Duration) (<-chan time.Time, func() bool) { t := time.NewTimer(d); return t.C, t.Stop },
	func(d time.Duration) (<-chan time.Time, func()) { t := time.NewTicker(d); return t.C, t.Stop },
	context.WithTimeout,
}, {
	precise.Sleep,
	func(d time.Duration) (<-chan time.Time, func() bool) { t := precise.NewTimer(d); return t.C, t.Stop },
	func(d time.Duration) (<-chan time.Time, func()) { t := precise.NewTicker(d); return t.C, t.Stop },
	precise.WithTimeout,
}}

func main() {
	each := flag.Duration("each", 1500*time.Millisecond, "length of each of the four runs")
	flag.Parse()
	if flag.NArg() > 0 || *each <= 0 || *each > time.Minute {
		fmt.Fprintln(os.Stderr, "hedge: want an -each above 0 and up to 1m, and no arguments but flags")
		flag.Usage()
		os.Exit(2)
	}
	for _, load := range []struct {
		name    string
		clients int
	}{{"light load, 1 client", 1}, {"full load, 64 clients", 64}} {
		var results [2]*result
		for i, t := range contenders {
			var err error
			if results[i], err = measure(t, load.clients, *each); err != nil {
				log.Fatal(err)
			}
		}
		report(load.name, results)
	}
}
