package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/verge/verge/bench/measure"
	"github.com/verge/verge/bench/report"
)

// inChild measures a case in a process of its own. The runtime never gives back
// its arrays of timers and goroutines, which would slow every later collection.
func inChild(name string) (figures map[string]measure.Figures, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(context.Background(), self, "-case", name, fmt.Sprint("-all=", *all))
	child.Stderr = os.Stderr
	output, err := child.Output()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(output, &figures)
	return figures, err
}

// asChild is the other side of inChild.
func asChild(name string) error {
	skip := func(c measure.Contender) bool { return c.Slow && !*all }
	for _, s := range suites {
		for _, c := range s.Cases {
			if report.Key(s.Name, c) == name {
				return json.NewEncoder(os.Stdout).Encode(s.Compare(slices.DeleteFunc(c.Contenders, skip)))
			}
		}
	}
	return fmt.Errorf("no case is named %q; -list shows them", name)
}
