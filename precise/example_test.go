package precise_test

import (
	"context"
	"fmt"
	"time"

	"github.com/verge/verge/precise"
)

func Example() {
	ctx, cancel := precise.WithTimeout(context.Background(), 500*time.Microsecond)
	defer cancel()
	precise.Sleep(200 * time.Microsecond) // time.Sleep would take a millisecond
	<-ctx.Done()
	fmt.Println(ctx.Err())
	// Output: context deadline exceeded
}

// A pacer sends 5,000 packets a second, evenly. Package time's ticker would drop most
// of these ticks.
func ExampleNewTicker() {
	pacer := precise.NewTicker(200 * time.Microsecond)
	defer pacer.Stop()
	for packet := range 3 {
		<-pacer.C
		fmt.Println("sent", packet)
	}
	// Output:
	// sent 0
	// sent 1
	// sent 2
}

// A TTL cache in which each hit renews the entry.
func ExampleTable() {
	evicted := make(chan string, 2)
	cache := precise.NewTable(func(user, _ string) { evicted <- user })
	defer cache.Close()

	cache.Set("ada", "token 1", time.Minute)
	cache.Set("bob", "token 2", time.Millisecond)
	if token, ok := cache.Get("ada"); ok {
		cache.Reset("ada", time.Minute)
		fmt.Println("hit:", token)
	}
	fmt.Println("evicted:", <-evicted)
	fmt.Println("entries:", cache.Len())
	// Output:
	// hit: token 1
	// evicted: bob
	// entries: 1
}
