package main

import (
	"strings"
	"testing"
)

func TestTheNodePings(t *testing.T) {
	var out strings.Builder
	if err := run(&out); err != nil || !strings.HasSuffix(out.String(), "}\nping\nping\nping\n") {
		t.Errorf("got %v after:\n%s", err, &out)
	}
}
