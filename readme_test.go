package verge_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Go code in the manual is quoted from the examples, which "go test" compiles and runs.
func TestManualQuotesCompiledCode(t *testing.T) {
	read := func(patterns ...string) (text string) {
		for _, pattern := range patterns {
			names, _ := filepath.Glob(pattern) // the patterns are valid
			for _, name := range names {
				data, err := os.ReadFile(name)
				if err != nil {
					t.Fatal(err)
				}
				text += string(data)
			}
		}
		return text
	}
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }

	compiled := squeeze(read("example*_test.go", "*/example*_test.go"))
	blocks := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(read("README.md", "docs/*.md"), -1)
	if len(blocks) == 0 {
		t.Fatal("the manual has no Go code")
	}
	for _, block := range blocks {
		if !strings.Contains(compiled, squeeze(block[1])) {
			t.Errorf("no example has this code:\n%s", block[1])
		}
	}
}
