package main

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestMain(m *testing.M) {
	// The race detector otherwise sleeps for a second whenever the command exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){"tracecvt": main})
}

// TestScripts runs the command end to end. In a script, $TESTDATA is the folder of bundled
// traces, `status N COMMAND...` expects an exit status, and `copydir FROM TO` copies a folder.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("TESTDATA", testkit.Repo(t, "testdata"))
			env.Setenv("GORACE", os.Getenv("GORACE"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "copydir": copyDir},
	})
}

func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func copyDir(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}

// runCommand runs the command in dir, and returns what it printed as its result.
func runCommand(t *testing.T, dir string, args ...string) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("tracecvt", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	printsItsAnswer := args[0] == "diff" || slices.Contains(args, "--json")
	if err != nil && (!printsItsAnswer || cmd.ProcessState.ExitCode() != exitNo) {
		t.Fatalf("tracecvt %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return stdout
}
