//go:build unix

package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// workshop is a folder with a trace, in.vtf, that takes a moment to convert.
type workshop struct {
	*testing.T
	dir string
}

func newWorkshop(t *testing.T, cpus, calls int) workshop {
	t.Parallel()
	trace := fmt.Appendf(nil, "NCPUS %d\nCLKPERIOD 1e-06\nSYMBOL \"A\" 1 \"f\"\n", cpus)
	for i := range calls {
		trace = fmt.Appendf(trace, "%d EXCHANGE ON CPUID %d DOWNTO \"A\" 1 CLUSTER 0\n", 2*i, 1+i%cpus)
		trace = fmt.Appendf(trace, "%d EXCHANGE ON CPUID %d UPTO \"NOACT\" CLUSTER 0\n", 2*i+1, 1+i%cpus)
	}
	w := workshop{t, t.TempDir()}
	w.check(os.WriteFile(w.path("in.vtf"), trace, 0o644))
	return w
}

func (w workshop) path(name string) string { return filepath.Join(w.dir, name) }

func (w workshop) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workshop) command(script string) (*exec.Cmd, *bytes.Buffer) {
	cmd, stderr := exec.Command("sh", "-c", script), new(bytes.Buffer)
	cmd.Dir, cmd.Stderr = w.dir, stderr
	return cmd, stderr
}

// expect runs a shell script, and checks its exit status and that it says at most one line.
func (w workshop) expect(status int, message, script string) {
	w.Helper()
	cmd, stderr := w.command(script)
	_ = cmd.Run()
	w.judge(cmd, stderr.String(), status, message)
}

func (w workshop) judge(cmd *exec.Cmd, stderr string, status int, message string) {
	w.Helper()
	if got := cmd.ProcessState.ExitCode(); got != status || !strings.Contains(stderr, message) || strings.Count(stderr, "\n") != min(len(message), 1) {
		w.Fatalf("%s: exit status %d and %q, want %d and %q", cmd, got, stderr, status, message)
	}
	if strings.Contains(stderr, fileio.StagingSuffix) {
		w.Errorf("%s names a temporary file: %s", cmd, stderr)
	}
}

// contents returns a digest of every file and folder.
func (w workshop) contents() map[string][32]byte {
	all := map[string][32]byte{}
	w.check(filepath.WalkDir(w.dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // nothing for a folder
		all[path] = sha256.Sum256(content)
		return err
	}))
	return all
}

func (w workshop) expectUnchanged(before map[string][32]byte) {
	w.Helper()
	if now := w.contents(); !maps.Equal(now, before) {
		w.Fatalf("the folder has changed: %d entries before, now %v", len(before), maps.Keys(now))
	}
}

// signalWhileWriting sends a signal once the staged output exists. It returns false if the
// conversion got through first.
func (w workshop) signalWhileWriting(output string, signal syscall.Signal) bool {
	cmd, stderr := w.command("exec tracecvt convert -q -j1 --force in.vtf " + output)
	w.check(cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case err := <-done:
			if err != nil && signal != syscall.SIGKILL {
				w.judge(cmd, stderr.String(), exitFailed, "interrupted")
			}
			return err != nil
		case <-time.After(200 * time.Microsecond):
			if staged, _ := filepath.Glob(w.path("." + output + fileio.StagingSuffix + "/*/new/*")); len(staged) > 0 && cmd.Process != nil {
				_ = cmd.Process.Signal(signal) // it may just have ended
				output = "signalled"
			}
		}
	}
}

var faultOutputs = []string{"out.otf2", "out.otf", "out.vtf.gz"}

func TestASignalLeavesTheEarlierOutput(t *testing.T) {
	w := newWorkshop(t, 4, 60_000)
	for _, output := range faultOutputs {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
			var before map[string][32]byte
			for tries, hit := 0, false; !hit; tries++ {
				if tries == 20 {
					t.Fatalf("no %v arrived while %s was being written", signal, output)
				}
				w.expect(0, "", "tracecvt convert -q --force --ranks 0 in.vtf "+output)
				before = w.contents()
				hit = w.signalWhileWriting(output, signal)
			}
			if signal == syscall.SIGKILL { // the next run clears up, and writes the same again
				w.expect(0, "", "tracecvt convert -q --force --ranks 0 in.vtf "+output)
			}
			w.expectUnchanged(before)
		}
	}
}

func TestAFullDiskLeavesTheEarlierOutput(t *testing.T) {
	w := newWorkshop(t, 2, 20_000)
	for _, output := range append([]string{"out.litl", "out.parquet"}, faultOutputs...) {
		w.expect(0, "", "tracecvt convert -q --ranks 0 in.vtf "+output)
		before := w.contents()
		w.expect(exitFailed, "file too large", "ulimit -f 1; tracecvt convert --force in.vtf "+output)
		w.expect(exitFailed, "file too large", "ulimit -f 1; tracecvt convert in.vtf new/folder/"+output)
		w.expectUnchanged(before)
		w.expect(0, "", "tracecvt convert -q --force in.vtf "+output)
	}
	if _, err := os.Stat("/dev/full"); err == nil {
		w.expect(exitFailed, "no space left", "tracecvt convert in.vtf - --to csv >/dev/full")
		w.expect(exitFailed, "no space left", "tracecvt dump in.vtf >/dev/full")
	}
}

func TestAReadOnlyFolderIsOneError(t *testing.T) {
	w := newWorkshop(t, 1, 1)
	w.expect(0, "", `tracecvt convert -q in.vtf out.otf2 && cp "$(command -v tracecvt)" .`)
	before := w.contents()
	w.check(errors.Join(os.Chmod(filepath.Dir(w.dir), 0o755), os.Chmod(w.dir, 0o555)))
	cmd, stderr := w.command("./tracecvt convert --force in.vtf out.otf2")
	if os.Getuid() == 0 { // who may write anywhere
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	}
	_ = cmd.Run()
	w.check(os.Chmod(w.dir, 0o755))
	w.judge(cmd, stderr.String(), exitFailed, "out.otf2: cannot write there: permission denied")
	w.expectUnchanged(before)
	w.expect(0, "", "tracecvt convert -q --force in.vtf out.otf2")
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	w := newWorkshop(t, 1, 20_000)
	before := w.contents()
	w.expect(0, "", `exit $({ { tracecvt dump in.vtf; echo $? >&3; } | head -1 >/dev/null; } 3>&1)`)
	w.expect(exitFailed, "", `exit $({ { tracecvt convert in.vtf - --to vtf3; echo $? >&3; } | head -1 >/dev/null; } 3>&1)`)
	w.expectUnchanged(before)
}

func TestTheInputIsNeverTheOutput(t *testing.T) {
	w := newWorkshop(t, 2, 10)
	w.expect(0, "", "tracecvt convert -q in.vtf a/t.otf2 && ln -s in.vtf soft.vtf && ln in.vtf hard.vtf && ln -s a b")
	before := w.contents()
	for _, arguments := range []string{
		"in.vtf in.vtf", "in.vtf soft.vtf", "soft.vtf in.vtf", "in.vtf hard.vtf", "- in.vtf <in.vtf",
		"a b/t.otf2", "a/t.otf2 a/t.def --to csv", "a/t.otf2 b/t/0.evt --to csv",
	} {
		w.expect(exitFailed, "belongs to the input", "tracecvt convert --force "+arguments)
	}
	w.expect(exitUsage, "would overwrite", "tracecvt convert --force in.vtf out.csv --report soft.vtf")
	w.expectUnchanged(before)
}

func TestManyLocationsNeedFewOpenFiles(t *testing.T) {
	w := newWorkshop(t, 300, 900)
	for _, output := range []string{"t.otf2", "t.otf", "z.otf --otf-compress", "ranks --to eztrace", "t.litl"} {
		trace, _, _ := strings.Cut(output, " ")
		w.expect(0, "", "ulimit -n 40; tracecvt convert -q in.vtf "+output+" && tracecvt convert -q --force "+trace+" back.vtf")
		w.expect(0, "", "test $(grep -c DOWNTO back.vtf) = 900")
	}
}
