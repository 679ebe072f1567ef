//go:build !linux

package loop_test

import (
	"errors"
	"testing"

	"github.com/verge/verge/loop"
)

func TestPinningIsUnsupported(t *testing.T) {
	_, err := loop.Start(loop.WithPinning(0))
	wantErr(t, "Start", err, errors.ErrUnsupported)
	_, err = loop.StartGroup(2, loop.WithPinning())
	wantErr(t, "StartGroup", err, errors.ErrUnsupported)
}
