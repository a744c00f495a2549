//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// example is a command of a page. Pages write them in these ways:
//
//	```sh                         each line is a command, which has to succeed
//	```console                    "$ COMMAND" and then all that it prints; a line "..." stands for any lines
//	| `tracecvt ...` |            a cell of a table that holds nothing else
//	<!-- setup: COMMAND -->       makes an input, unseen by the reader
//	<!-- not run: REASON -->      on the line before a block
//	COMMAND # exit status 3       for a command that does not end with 0
type example struct {
	line      int // counted from 0
	command   string
	isSetup   bool
	isShown   bool
	shown     []string
	whyNotRun string
}

var (
	setupLine   = regexp.MustCompile(`^<!-- setup: (.*) -->$`)
	notRunLine  = regexp.MustCompile(`^<!-- not run: (.+) -->$`)
	commandCell = regexp.MustCompile("\\| `(tracecvt [^`]+)` \\|")
	strayLine   = regexp.MustCompile(`^\s*(\$ |tracecvt [a-z]+ .*(--|\.\w|/))|^    (go|duckdb|python3|srun|tools/\S+) `)
	statusNote  = regexp.MustCompile(`#.*exit status (\d)`)
	notFound    = regexp.MustCompile(`(\S+): (?:command )?not found`)
	elapsed     = regexp.MustCompile(`\bin [\d.]+ m?s\b`)
)

// findExamples returns the commands of a page, and fails for one that is written in no known way.
func findExamples(t *testing.T, lines []string) []example {
	var all []example
	var fence, whyNotRun string
	for i, line := range lines {
		next := example{line: i, whyNotRun: whyNotRun}
		switch {
		case fence != "" && line == "```":
			fence, whyNotRun = "", ""
		case strings.HasPrefix(line, "```"):
			fence = line
		case fence == "```sh" && strings.HasSuffix(lines[i-1], `\`):
			all[len(all)-1].command += "\n" + line
		case fence == "```sh" && !strings.HasPrefix(line, "#"):
			next.command = line
		case fence == "```console" && strings.HasPrefix(line, "$ "):
			next.command, next.isShown = line[2:], true
		case fence == "```console" && len(all) > 0:
			all[len(all)-1].shown = append(all[len(all)-1].shown, line)
		case notRunLine.MatchString(line):
			whyNotRun = notRunLine.FindStringSubmatch(line)[1]
		case setupLine.MatchString(line):
			next.command, next.isSetup = setupLine.FindStringSubmatch(line)[1], true
		case commandCell.MatchString(line):
			next.command = commandCell.FindStringSubmatch(line)[1]
		case strayLine.MatchString(line) && (fence != "" || line[0] == ' '):
			t.Errorf("line %d is a command outside a block of sh or console: %s", i+1, line)
		}
		if next.command != "" {
			all = append(all, next)
		}
	}
	return all
}

// run runs the example in dir, checks its exit status, and returns all that it printed.
func (e example) run(t *testing.T, dir string) string {
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", strings.Replace(e.command, "go run ./cmd/tracecvt", "tracecvt", 1))
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	printed, _ := cmd.CombinedOutput() // the exit status says more
	if lacking := notFound.FindSubmatch(printed); lacking != nil {
		testkit.Tool(t, string(lacking[1]))
	}
	if got := cmd.ProcessState.ExitCode(); got != e.status() {
		t.Fatalf("%s: exit status %d, want %d\n%s", e.command, got, e.status(), printed)
	}
	return string(printed)
}

func (e example) status() int {
	if note := statusNote.FindStringSubmatch(e.command); note != nil {
		return testkit.Must(strconv.Atoi(note[1]))
	}
	return 0
}

// shows reports whether the page has what was printed, apart from the time that the run took.
func (e example) shows(printed string) bool {
	pattern := "^"
	for _, line := range e.shown {
		if line == "..." {
			pattern += `(?:.*\n)+`
		} else {
			pattern += regexp.QuoteMeta(elapsed.ReplaceAllString(line, "in")) + ` *\n`
		}
	}
	return regexp.MustCompile(pattern + "$").MatchString(elapsed.ReplaceAllString(printed, "in"))
}

// runPage runs the examples of a page in order, and returns the page with the real outputs.
func runPage(t *testing.T, dir string, lines []string) []string {
	var named []string
	updated := slices.Clone(lines)
	for _, e := range findExamples(t, lines) {
		t.Run(fmt.Sprint("line ", e.line+1), func(t *testing.T) {
			if e.whyNotRun != "" {
				t.Skip(e.whyNotRun)
			}
			before := filesIn(t, dir)
			printed := e.run(t, dir)
			if e.isSetup {
				return
			}
			if strings.Contains(e.command, "tracecvt ") && e.status() == 0 {
				if openNewFiles(t, dir, before) == 0 && printed == "" {
					t.Errorf("%s prints nothing and makes nothing", e.command)
				}
				named = append(named, namedFiles(e.command)...)
			}
			switch {
			case !e.isShown || e.shows(printed):
			case testkit.Updating() && !slices.Contains(e.shown, "..."):
				at := e.line + 1 + len(updated) - len(lines)
				updated = slices.Replace(updated, at, at+len(e.shown), strings.Split(printed, "\n")[:strings.Count(printed, "\n")]...)
			default:
				t.Errorf("%s prints this, which -update pastes unless the page has a line \"...\":\n%s", e.command, printed)
			}
		})
	}
	// Only now, since the output of shards appears with the last of them.
	for _, pattern := range named {
		if len(testkit.Must(filepath.Glob(filepath.Join(dir, pattern)))) == 0 {
			t.Errorf("a command names %s, which is not there", pattern)
		}
	}
	return updated
}

// Each page starts in a folder that has only testdata, as a fresh clone has it.
func TestDocsCommandsDoWhatThePagesSay(t *testing.T) {
	t.Parallel()
	traces := filepath.Join(t.TempDir(), "testdata")
	workshop{t, ""}.check(os.CopyFS(traces, os.DirFS(testkit.Repo(t, "testdata"))))
	for _, page := range docPages(os.DirFS(testkit.Repo(t))) {
		t.Run(strings.TrimSuffix(filepath.Base(page), ".md"), func(t *testing.T) {
			t.Parallel()
			w := workshop{t, t.TempDir()}
			w.check(os.Symlink(traces, w.path("testdata")))
			lines := strings.Split(string(testkit.Must(os.ReadFile(testkit.Repo(t, page)))), "\n")
			updated := runPage(t, w.dir, lines)
			if !slices.Equal(updated, lines) {
				w.check(os.WriteFile(testkit.Repo(t, page), []byte(strings.Join(updated, "\n")), 0o666))
			}
		})
	}
}
