package testkit

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Repo returns the absolute path of a file in the repository.
func Repo(t testing.TB, elements ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return filepath.Join(append([]string{dir}, elements...)...)
		}
	}
	t.Fatal("the test does not run inside the repository")
	return ""
}

// Lack ends a test that needs something this machine does not have.
func Lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("CI must provide %s", what)
	}
	t.Skipf("needs %s", what)
}

// Corpus returns the paths in the corpus that match a pattern such as "otf2/*/*.otf2".
func Corpus(t testing.TB, pattern string) []string {
	t.Helper()
	root := os.Getenv("TRACECVT_CORPUS")
	if root == "" {
		Lack(t, "the corpus of real traces: set TRACECVT_CORPUS")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing in %s matches %s", root, pattern)
	}
	return paths
}

// Oracle marks a slow test that compares with a reference tool or walks the whole corpus. Such a
// test runs in the plain test run; the race detector would only repeat it, ten times slower.
func Oracle(t testing.TB) {
	t.Helper()
	if Race || testing.Short() {
		t.Skip("slow comparison: runs without -race and -short")
	}
}

// scriptNeeds lists the programs behind each script in tools/.
var scriptNeeds = map[string][]string{
	"consumer-check": {"otf2-print", "python3"},
	"same-trace":     {"python3", "otf2-print", "otfprint"},
	"perfetto-sql":   {"node", "micromamba"},
	"eztrace1":       nil,
	"local-slurm":    {"srun", "munge"},
}

// Tool returns the path of a reference tool: a script in tools/, or a program on PATH.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if needs, isScript := scriptNeeds[name]; isScript {
		for _, program := range needs {
			Tool(t, program)
		}
		// These two fetch their programs on first use, which a plain test run should not do.
		if installed, ok := map[string]string{"eztrace1": "eztrace1", "perfetto-sql": "perfetto"}[name]; ok {
			cache, _ := os.UserCacheDir()
			if _, err := os.Stat(filepath.Join(cache, "tracecvt", installed)); err != nil {
				Lack(t, "tools/"+name+", set up as in .ci/install")
			}
		}
		return Repo(t, "tools", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Lack(t, name+" on PATH")
	}
	return path
}

// Result is the outcome of a reference tool.
type Result struct {
	Stdout, Stderr string
	Err            error
}

// Try runs a reference tool in dir, which may be empty, under a timeout: they loop on some bad files.
func Try(t testing.TB, dir, tool string, args ...string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, Tool(t, tool), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	err := cmd.Run()
	return Result{stdout.String(), stderr.String(), err}
}

// Run runs a reference tool that has to succeed, and returns its standard output.
func Run(t testing.TB, tool string, args ...string) string {
	t.Helper()
	result := Try(t, "", tool, args...)
	if result.Err != nil {
		t.Fatalf("%s %q: %v\n%.2000s", tool, args, result.Err, result.Stderr)
	}
	return result.Stdout
}
