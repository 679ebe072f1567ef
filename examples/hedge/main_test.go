//go:build !plan9 && !wasm

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/verge/verge/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.Main(m, main) }

func TestBothLoadsAreReported(t *testing.T) {
	out := exampletest.Start(t, "-each", "300ms").Exits(0, "full load")
	for _, want := range []string{`load, .* time +precise`, `hedge late by`, `requests a second +\d+ +\d+`} {
		if n := len(regexp.MustCompile(want).FindAllString(out, -1)); n != 2 {
			t.Errorf("%d matches for %q, want 2, in:\n%s", n, want, out)
		}
	}
}

func TestBadFlags(t *testing.T) {
	for _, args := range []string{"-each 0", "-each 1h", "now"} {
		exampletest.Start(t, strings.Fields(args)...).Exits(2, "want an -each")
	}
}
