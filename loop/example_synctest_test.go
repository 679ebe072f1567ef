package loop_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/verge/verge/loop"
)

// The guide quotes this test.
func TestHourlyJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, err := loop.Start()
		if err != nil {
			t.Fatal(err)
		}
		calls := 0
		l.EveryFunc(time.Hour, func() { calls++ })

		time.Sleep(24*time.Hour + time.Minute) // takes no real time
		l.Close()
		<-l.Done()
		if calls != 24 {
			t.Errorf("%d calls in a day", calls)
		}
	})
}
