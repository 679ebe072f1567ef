//go:build linux || darwin || dragonfly || freebsd || netbsd || openbsd

package loop_test

import (
	"context"
	"fmt"
	"log"
	"syscall"
	"time"

	"github.com/verge/verge/loop"
)

func ExampleWatcher() {
	l, err := loop.New()
	if err != nil {
		log.Fatal(err)
	}
	var pipe [2]int
	if err := syscall.Pipe(pipe[:]); err != nil {
		log.Fatal(err)
	}
	r, w := pipe[0], pipe[1]
	if err := syscall.SetNonblock(r, true); err != nil {
		log.Fatal(err)
	}

	// The watch is level-triggered: what one call leaves unread brings another.
	var watcher *loop.Watcher
	buf := make([]byte, 5)
	watcher, err = l.Watch(r, loop.Readable, func(loop.Events) {
		n, err := syscall.Read(r, buf)
		if n > 0 {
			fmt.Printf("read %q\n", buf[:n])
		} else if err != syscall.EAGAIN {
			fmt.Println("end of input")
			_ = watcher.Close() // first the watcher, then its descriptor
			_ = syscall.Close(r)
			l.Close()
		}
	})
	if err != nil {
		log.Fatal(err)
	}

	l.AfterFunc(time.Millisecond, func() {
		if _, err := syscall.Write(w, []byte("tick tock")); err != nil {
			log.Fatal(err)
		}
		_ = syscall.Close(w)
	})
	if err := l.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// read "tick "
	// read "tock"
	// end of input
}
