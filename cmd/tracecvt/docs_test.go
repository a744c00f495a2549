package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// runCommand runs the command in dir, and returns what it printed as its result.
func runCommand(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("tracecvt", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil && (args[0] != "diff" || cmd.ProcessState.ExitCode() != exitNo) {
		t.Fatalf("tracecvt %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return stdout
}

// runPage runs, in order, the command lines that the pattern finds on a page.
func runPage(t *testing.T, dir, page, pattern string, atLeast int) {
	t.Helper()
	content := testkit.Must(os.ReadFile(testkit.Repo(t, page)))
	lines := regexp.MustCompile(pattern).FindAllStringSubmatch(string(content), -1)
	if len(lines) < atLeast {
		t.Fatalf("%s has only %d commands", page, len(lines))
	}
	for _, line := range lines {
		args := strings.Fields(line[1])
		printed := runCommand(t, dir, args...)
		if args[0] == "convert" || args[0] == "overview" {
			printed, _ = os.ReadFile(filepath.Join(dir, args[2]))
		}
		if len(printed) == 0 && args[0] != "batch" && args[0] != "merge" {
			t.Errorf("%s: `tracecvt %s` gives nothing", page, line[1])
		}
	}
}

func TestTheReplacementsOfOtherToolsRun(t *testing.T) {
	t.Parallel()
	dir, recording := t.TempDir(), testkit.Repo(t, "testdata", "eztrace", "mpi-blocking")
	runCommand(t, dir, "convert", recording, "traces.otf2")
	runCommand(t, dir, "convert", recording, "run.otf")
	runCommand(t, dir, "convert", recording, "ranks", "--to", "eztrace")
	runPage(t, dir, "docs/replacing.md", "\\| `tracecvt ([^`]+)` \\|", 20)
}

func TestTheCommandsOfTheReadmeRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS(testkit.Repo(t, "testdata"))); err != nil {
		t.Fatal(err)
	}
	runPage(t, dir, "README.md", `(?m)^(?:go run \./cmd/)?tracecvt (\w+ .*testdata/[^#\n]*)`, 7)
}

func TestTheCommandsForMergingAndAnonymisingRun(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, folder := range []string{"otf2/eztrace2-mpi", "eztrace/mpi-blocking", "eztrace/mpi-hybrid", "chrome/two-ranks"} {
		if err := os.CopyFS(filepath.Join(dir, "testdata", folder), os.DirFS(testkit.Repo(t, "testdata", folder))); err != nil {
			t.Fatal(err)
		}
	}
	for _, page := range []string{"docs/merging.md", "docs/anonymizing.md"} {
		runPage(t, dir, page, `(?m)^tracecvt (.*)`, 2)
	}
}

func TestTheCommandsForClocksRun(t *testing.T) {
	t.Parallel()
	dir, hosts := t.TempDir(), testkit.Repo(t, "testdata", "cases", "clock-epoch")
	runCommand(t, dir, "convert", hosts, "traces.otf2")
	runCommand(t, dir, "convert", hosts, "run.otf")
	if printed := runCommand(t, dir, "check", "run.otf"); !strings.Contains(string(printed), "--align-clocks") {
		t.Errorf("check names no flag that helps:\n%s", printed)
	}
	runPage(t, dir, "docs/clocks.md", `(?m)^tracecvt (.*)`, 2)
}
