//go:build linux || darwin || freebsd || windows

package wheel

import (
	"slices"
	"testing"
	"testing/synctest"
)

func TestGoZeroFiresAsTheWheelDoes(t *testing.T) {
	for name, move := range moves {
		synctest.Test(t, func(t *testing.T) {
			d := newGoZeroDriver(&world{}, coarseTimers)
			defer d.stop()
			for i, want := range scatter(d, d.world, move) {
				d.advance()
				synctest.Wait()
				if got := d.collect(); !slices.Equal(got, want) {
					t.Fatalf("%s, tick %d: fired %v, want %v", name, i+1, got, want)
				}
			}
		})
	}
}
