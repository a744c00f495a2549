//go:build unix

package main

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
)

// whileReading runs a script that reads in.vtf from standard input, and calls meanwhile before
// the input ends. The trace is larger than a pipe holds, so by then the command is reading.
func (w workshop) whileReading(script string, meanwhile func(*os.Process)) {
	w.Helper()
	cmd, stderr := w.command(script)
	pipe, err := cmd.StdinPipe()
	w.check(err)
	w.check(cmd.Start())
	trace, err := os.ReadFile(w.path("in.vtf"))
	w.check(err)
	_, err = pipe.Write(trace)
	w.check(err)
	meanwhile(cmd.Process)
	w.check(pipe.Close())
	_ = cmd.Wait()
	w.judge(cmd, stderr.String(), 0, "")
}

func TestAnIgnoredSignalStaysIgnored(t *testing.T) {
	w := newWorkshop(t, 2, 15_000)
	w.whileReading("trap '' HUP INT; exec tracecvt convert -q - out.otf2", func(p *os.Process) {
		w.check(p.Signal(syscall.SIGHUP))
		w.check(p.Signal(syscall.SIGINT))
	})
	w.expect(0, "", "test -f out.otf2")
}

func TestASecondRunLeavesALiveOneAlone(t *testing.T) {
	w := newWorkshop(t, 2, 15_000)
	w.whileReading("exec tracecvt convert -q - out.vtf", func(*os.Process) {
		w.expect(exitFailed, "another tracecvt is writing", "tracecvt convert --force --ranks 0 in.vtf out.vtf")
	})
	w.expect(0, "", "test $(grep -c DOWNTO out.vtf) = 15000")
}

func TestScratchGoesBesideTheOutputUnlessTMPDIRIsSet(t *testing.T) {
	w := newWorkshop(t, 2, 15_000)
	w.expect(exitFailed, "scratch file in missing", "TMPDIR=missing tracecvt convert - out.otf2 <in.vtf")
	if runtime.GOOS != "linux" {
		t.Skip("needs /proc to see files without a name")
	}
	w.whileReading("unset TMPDIR; exec tracecvt convert -q --verify - sub/out.otf2", func(p *os.Process) {
		w.expect(0, "", fmt.Sprintf("ls -l /proc/%d/fd | grep -q '/sub/.*/tracecvt-.*deleted'", p.Pid))
	})
	w.expect(0, "", `test "$(ls -A sub | wc -l)" = 3`)
}

func TestAnEndlessPipeThatIsNoTraceIsRefused(t *testing.T) {
	w := newWorkshop(t, 2, 15_000)
	const limit = "ulimit -f 20000; " // so that a failure does not fill the disk
	for _, script := range []string{"tracecvt info /dev/zero", "yes 2>&- | tracecvt info -", "yes 2>&- | gzip 2>&- | tracecvt info -"} {
		w.expect(exitFailed, "not a trace in any known format", limit+script)
	}
	w.expect(exitFailed, "MiB of zeros", limit+"tracecvt info --from vtf3 /dev/zero")
	w.expect(0, "", "gzip -1 <in.vtf | tracecvt convert -q - out.vtf && test $(grep -c DOWNTO out.vtf) = 15000")
}
