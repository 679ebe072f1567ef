package loop_test

import (
	"testing"

	"github.com/verge/verge/loop"
)

func TestEventsString(t *testing.T) {
	for ev, want := range map[loop.Events]string{
		0:                                        "0x0",
		loop.Readable:                            "Readable",
		loop.Writable | loop.Hangup | loop.Error: "Writable|Hangup|Error",
		loop.Readable | loop.EdgeTriggered:       "Readable|EdgeTriggered",
	} {
		wantEqual(t, "String", ev.String(), want)
	}
}
