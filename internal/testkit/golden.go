package testkit

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "add what is new to the golden files")

// Updating reports whether the tests were started with -update.
func Updating() bool { return *update }

// Promises compares lines with the golden file at path. A line that is gone is a break. A new one
// fails too until -update records it, so that nothing becomes a promise by accident.
func Promises(t *testing.T, path string, lines []string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil && !*update {
		t.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range recorded {
		if !slices.Contains(lines, line) {
			t.Errorf("a released promise is broken: %s", line)
		}
	}
	for _, line := range lines {
		if !slices.Contains(recorded, line) && !*update {
			t.Errorf("not yet in %s (run this test with -update): %s", path, line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(recorded, lines))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
