//go:build !plan9

package exampletest

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"
)

func TestOnlyAStallIsTriedAgainAndNotForEver(t *testing.T) {
	for _, results := range [][]error{
		{nil},
		{io.EOF},
		{ErrStalled, nil},
		{ErrStalled, io.EOF},
		{ErrStalled, ErrStalled, ErrStalled, ErrStalled},
	} {
		var timeouts []time.Duration
		err := outlast(1, func(timeout time.Duration) error {
			timeouts = append(timeouts, timeout)
			return results[len(timeouts)-1]
		})
		if !errors.Is(err, results[len(results)-1]) || !slices.Equal(timeouts, []time.Duration{1, 2, 4, 8}[:len(results)]) {
			t.Errorf("the results %v gave %v, after the timeouts %v", results, err, timeouts)
		}
	}
}
