package verge_test

import (
	"fmt"
	"math"
	"time"

	"github.com/verge/verge"
)

func ExampleWheel() {
	var start verge.Time // any origin will do
	w := verge.New[string](start)
	w.Schedule(start.Add(30*time.Second), "idle timeout")
	handshake := w.Schedule(start.Add(time.Second), "handshake timeout")
	retransmit := w.Schedule(start.Add(200*time.Millisecond), "retransmit")

	w.Cancel(handshake)
	w.Reset(retransmit, start.Add(750*time.Microsecond))

	// A simulation jumps to each time that Next gives. A server would sleep until then.
	for now, ok := w.Next(); ok; now, ok = w.Next() {
		for _, what := range w.Expired(now) {
			fmt.Println(now.Sub(start), what)
		}
	}
	fmt.Println("a stale ID cancels:", w.Cancel(retransmit))
	// Output:
	// 750µs retransmit
	// 30s idle timeout
	// a stale ID cancels: false
}

// A cache whose entries expire, each after a time of its own. It needs no goroutine,
// because each call first evicts what is due. A real one would read verge.Now.
func ExampleWheel_ttlCache() {
	type entry struct {
		value string
		timer verge.ID
	}
	var now verge.Time
	entries := map[string]entry{}
	expiry := verge.New[string](now)

	evict := func() {
		for _, key := range expiry.Expired(now) {
			delete(entries, key)
		}
	}
	put := func(key, value string, ttl time.Duration) {
		evict()
		// Set moves the key's timer, or starts one: a new key has the zero ID.
		entries[key] = entry{value, expiry.Set(entries[key].timer, now.Add(ttl), key)}
	}
	get := func(key string) (string, bool) {
		evict()
		e, ok := entries[key]
		return e.value, ok
	}

	put("session", "open", time.Minute)
	put("token", "old", time.Minute)
	now = now.Add(45 * time.Second)
	put("token", "renewed", time.Minute)
	now = now.Add(15 * time.Second)

	for _, key := range []string{"session", "token"} {
		value, ok := get(key)
		fmt.Printf("%s: %q %v\n", key, value, ok)
	}
	// Output:
	// session: "" false
	// token: "renewed" true
}

func ExampleTime() {
	start := verge.Now()
	deadline := start.Add(1500 * time.Millisecond)
	fmt.Println(deadline.Sub(start), deadline > start)

	// Sums saturate, so a huge timeout never wraps round into the past.
	never := deadline.Add(math.MaxInt64).Add(time.Hour)
	fmt.Println(never == math.MaxInt64)
	// Output:
	// 1.5s true
	// true
}

func ExampleWheel_Expired() {
	w, now := verge.New[string](0), verge.Time(0)
	id := w.Schedule(now.Add(time.Minute), "retransmit")
	w.Reset(id, now.Add(time.Second))
	for _, what := range w.Expired(now.Add(time.Second)) {
		fmt.Println(what)
	}
	// Output: retransmit
}
