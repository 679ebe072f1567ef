package report

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// Setup describes the machine, the command, and how to read the tables.
func Setup(command string) string {
	return fmt.Sprintf("Measured by `%s` on %s (%d CPUs, %d MiB of L3), %s/%s, %s.\n\n",
		command, cpuid.CPU.BrandName, runtime.NumCPU(), max(cpuid.CPU.Cache.L3, 0)>>20,
		runtime.GOOS, runtime.GOARCH, runtime.Version()) +
		"Less is better. In brackets is a figure divided by Verge's, so above 1× Verge is ahead.\n" +
		"`cpu-ns/op` is the whole process's CPU time. \"skipped\" needs `-all`, which takes minutes more;\n" +
		"\"n/a\" means that the case does not apply to that peer.\n"
}

// Splice puts text between the page's comments <!-- bench:name --> and
// <!-- /bench:name -->. A page without them gains them at its end.
func Splice(page, name, text string) (string, error) {
	begin, end := "<!-- bench:"+name+" -->", "<!-- /bench:"+name+" -->"
	block := begin + "\n\n" + text + "\n" + end
	before, rest, found := strings.Cut(page, begin)
	if !found {
		return page + "\n" + block + "\n", nil
	}
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("%s has no %s after it", begin, end)
	}
	return before + block + after, nil
}
