package loop_test

import (
	"context"
	"encoding/json"
	"expvar"
	"fmt"
	"log"
	"time"

	"github.com/verge/verge"
	"github.com/verge/verge/loop"
)

func Example() {
	l, err := loop.New()
	if err != nil {
		log.Fatal(err)
	}
	peers := loop.NewIdle(l, time.Second, func(addr string) {
		fmt.Println(addr, "went quiet")
		l.Close()
	})
	busy, _ := peers.Add("192.0.2.1"), peers.Add("192.0.2.2")
	l.EveryFunc(time.Millisecond, func() { busy.Touch() }) // no lock, no clock read
	l.AfterFunc(250*time.Microsecond, func() { fmt.Println("250 µs have passed") })
	if err := l.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 250 µs have passed
	// 192.0.2.2 went quiet
}

// Callbacks run one at a time, so what only they touch needs no lock. Other
// goroutines reach it through Post and Do.
func ExampleLoop() {
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	hits := 0
	l.OnClose(func() { fmt.Println("closed after", hits, "hits") })

	for range 3 {
		if err := l.Post(func() { hits++ }); err != nil {
			log.Fatal(err)
		}
	}
	if err := l.Do(context.Background(), func() { fmt.Println(hits, "hits") }); err != nil {
		log.Fatal(err)
	}

	l.Close()
	<-l.Done()
	fmt.Println(l.Post(func() { hits++ }))
	// Output:
	// 3 hits
	// closed after 3 hits
	// loop: closed
}

// A game that ticks at 128 Hz. The period is not a whole number of milliseconds, and
// lateness does not add up. After a stall, Missed says how far to step the world.
func ExampleLoop_EveryFunc_gameTick() {
	const (
		rate  = 128
		speed = 12.0 // metres a second
	)
	l, err := loop.New()
	if err != nil {
		log.Fatal(err)
	}

	steps, position := 0, 0.0
	var tick *loop.Timer
	tick = l.EveryFunc(time.Second/rate, func() {
		for range 1 + tick.Missed() {
			steps++
			if position += speed / rate; position >= 3 {
				fmt.Printf("%v m in %d steps, %v of game time\n", position, steps, time.Duration(steps)*time.Second/rate)
				l.Close()
				return
			}
		}
	})
	if err := l.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output: 3 m in 32 steps, 250ms of game time
}

func ExampleTimer() {
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer l.Close()

	fired := make(chan string, 1)
	t := l.AfterFunc(time.Hour, func() { fired <- "fired" })
	fmt.Println("pending at Stop:", t.Stop())
	fmt.Println("pending at Reset:", t.Reset(500*time.Microsecond))
	fmt.Println(<-fired)
	fmt.Println("pending at Stop:", t.Stop())
	// Output:
	// pending at Stop: true
	// pending at Reset: false
	// fired
	// pending at Stop: false
}

// One wheel holds the retransmission timers of all packets. Its values have no
// pointers, so the collector would not scan even millions of them.
func ExampleAttach() {
	l, err := loop.New()
	if err != nil {
		log.Fatal(err)
	}
	var unacked *verge.Wheel[int]
	unacked = loop.Attach(l, func(_ verge.ID, packet int) {
		fmt.Println("resend packet", packet)
		if unacked.Len() == 0 {
			l.Close()
		}
	})

	// Once the loop runs, only its callbacks may use the wheel.
	var timers [3]verge.ID
	for packet := range timers {
		timers[packet] = unacked.Schedule(l.Now().Add(5*time.Millisecond), packet)
	}
	unacked.Cancel(timers[1]) // acknowledged

	if err := l.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// resend packet 0
	// resend packet 2
}

func ExampleIdle() {
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	defer l.Close()

	dropped := make(chan string, 3) // with room, so that the callback never blocks
	sessions := loop.NewIdle(l, time.Hour, func(user string) { dropped <- user })
	admin, member, guest := sessions.Add("admin"), sessions.Add("member"), sessions.Add("guest")

	admin.Touch()                      // for each packet, from any goroutine
	member.Stop()                      // logged out
	guest.Reset(20 * time.Millisecond) // a timeout of its own

	fmt.Println("dropped:", <-dropped)
	fmt.Println("still there:", admin.Touch(), member.Touch(), guest.Touch())
	// Output:
	// dropped: guest
	// still there: true false false
}

// A scope holds everything of one connection, so that one call ends it all.
func ExampleScope() {
	l, err := loop.New()
	if err != nil {
		log.Fatal(err)
	}
	conn := l.NewScope()
	conn.EveryFunc(time.Minute, func() { fmt.Println("ping") })
	conn.AfterFunc(time.Hour, func() { fmt.Println("renew the keys") })
	conn.AfterFunc(time.Millisecond, func() {
		fmt.Println("handshake timed out")
		_ = conn.Close()
	})
	conn.OnClose(func() {
		fmt.Println("timers left:", l.Stats().Pending)
		l.Close()
	})
	if err := l.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// handshake timed out
	// timers left: 0
}

// A key always goes to the same loop, so state that is split by loop needs no lock.
func ExampleGroup() {
	g, err := loop.StartGroup(4)
	if err != nil {
		log.Fatal(err)
	}
	packets := make([]map[string]int, len(g.Loops()))
	for i := range packets {
		packets[i] = map[string]int{}
	}

	for _, peer := range []string{"192.0.2.1", "192.0.2.2", "192.0.2.1", "192.0.2.3", "192.0.2.1"} {
		key := []byte(peer)
		if err := g.For(key).Post(func() { packets[g.Index(key)][peer]++ }); err != nil {
			log.Fatal(err)
		}
	}

	g.Close() // the posts still run
	<-g.Done()
	fmt.Println("packets from 192.0.2.1:", packets[g.Index([]byte("192.0.2.1"))]["192.0.2.1"])
	// Output: packets from 192.0.2.1: 3
}

func ExampleStats() {
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	expvar.Publish("loop", expvar.Func(func() any { return l.Stats() }))

	for range 3 {
		if err := l.Sleep(context.Background(), time.Millisecond); err != nil {
			log.Fatal(err)
		}
	}
	l.Close()
	<-l.Done()

	// This is what a monitor would read from /debug/vars.
	var stats loop.Stats
	if err := json.Unmarshal([]byte(expvar.Get("loop").String()), &stats); err != nil {
		log.Fatal(err)
	}
	fmt.Println(stats.Fired, "fired,", stats.Lateness.Count(), "in the histogram,", stats.Pending, "pending")
	// Output: 3 fired, 3 in the histogram, 0 pending
}

func ExampleStart() {
	l, err := loop.Start()
	if err != nil {
		log.Fatal(err)
	}
	l.AfterFunc(250*time.Microsecond, func() {
		fmt.Println("250 µs have passed")
		l.Close()
	})
	<-l.Done()
	// Output: 250 µs have passed
}
