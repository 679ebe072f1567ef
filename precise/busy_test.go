package precise

import (
	"testing"

	"github.com/verge/verge/internal/sched"
)

func TestOnlyALastingLoadCountsAsBusy(t *testing.T) {
	long, short := sched.Load{Runnable: 60, Running: 2, Procs: 2}, sched.Load{Runnable: 3, Running: 2, Procs: 2}
	var score busyScore
	for range 100 {
		if period := score.observe(long) + score.observe(long) + score.observe(short) + score.observe(short); period != 0 {
			t.Fatalf("brief bursts count as busy for %v", period)
		}
	}
	for range 100 {
		score.observe(long)
	}
	if period := score.observe(short); period != 0 {
		t.Errorf("the end of a load counts as busy for %v", period)
	}
	if period := score.observe(long); period != maxBusy {
		t.Errorf("after one lull, a load counts as busy for %v", period)
	}
}
