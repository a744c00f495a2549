//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// newShardShop has an OTF2 trace of 8 ranks in the folder "in".
func newShardShop(t *testing.T, calls int) workshop {
	w := newWorkshop(t, 8, calls)
	w.expect(0, "", "tracecvt convert -q in.vtf in/traces.otf2")
	return w
}

// launch runs a script that may say anything, and returns that.
func (w workshop) launch(script string) (string, error) {
	cmd, stderr := w.command("timeout 120 " + script)
	// The input stays open: MPICH's mpiexec dies of SIGPIPE if it passes the end on to tasks that have already left.
	_, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Run()
	}
	return stderr.String(), err
}

// expectSharded launches tasks that have to write out/NAME with one summary, and compares the result
// and its report with those of a plain conversion.
func (w workshop) expectSharded(name, script string) {
	w.Helper()
	said, err := w.launch(script)
	if err != nil || strings.Count(said, "OTF2 to") != 1 {
		w.Fatalf("%s: %v\n%s", script, err, said)
	}
	w.expect(0, "", `mv out sharded && mv report.json sharded.json && rm -f sharded/.*-shards &&
		tracecvt convert -q in out/`+name+` --report report.json && diff -r out sharded >&2 &&
		diff -I '"seconds"' report.json sharded.json >&2 && rm -r out sharded`)
}

// killer runs a command, and kills it in the task with the number 2 once that has begun to write.
const killer = `[ "${PMI_RANK:-$SLURM_PROCID}" != 2 ] || (
	while kill -0 $$ 2>/dev/null; do
		for file in out/.*/*-$$-*/new/*; do [ -e "$file" ] && kill -9 $$; done
	done
) &
exec "$@"
`

// expectRerun kills one task of a run, and has the same command complete the trace. It returns
// how many files of events the second run has taken over from the first.
func (w workshop) expectRerun(launcher, name string) int {
	w.Helper()
	w.check(os.WriteFile(w.path("killer"), []byte(killer), 0o666))
	command := "tracecvt convert in out/" + name + " --shard auto --report report.json"
	for tries, isKilled := 0, false; !isKilled; tries++ {
		w.check(os.RemoveAll(w.path("out")))
		said, err := w.launch(launcher + " sh killer " + command)
		if tries == 10 {
			w.Fatalf("no task was killed in time: %v\n%s", err, said)
		}
		_, missing := os.Stat(w.path("out/" + name))
		isKilled = err != nil && missing != nil && len(testkit.Must(filepath.Glob(w.path("out/.*/*.done/2")))) == 0
	}
	// A file that is not written again keeps its inode, and so its second link.
	w.expect(0, "", `mkdir kept && find out -path '*.files/new/*' -name '*.ev*' -exec ln {} kept ';'`)
	w.expectSharded(name, launcher+" "+command+" && find kept -type f -links 2 >kept.txt")
	return strings.Count(string(testkit.Must(os.ReadFile(w.path("kept.txt")))), "\n")
}

// startSlurm returns the prefix of a command that uses a Slurm of four nodes.
func startSlurm(t *testing.T) string {
	tool := testkit.Tool(t, "local-slurm")
	dir := testkit.Must(os.MkdirTemp("", "slurm-")) // short, for the paths of sockets
	t.Cleanup(func() {
		w := workshop{t, dir}
		said, err := w.launch(tool + " stop " + dir)
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			t.Errorf("%v\n%s", err, said)
		}
	})
	w := workshop{t, dir}
	w.check(os.Chmod(dir, 0o755)) // as munged demands
	said, err := w.launch(fmt.Sprintf("env PORT=%d %s start %s", freePorts(5), tool, dir))
	if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return "env SLURM_CONF=" + filepath.Join(dir, "slurm.conf") + " "
}

// freePorts returns the first of so many ports, below those that the system hands out by itself.
func freePorts(count int) int {
	first := 20_000 + rand.N(10_000)
	for port := first; port < first+count; port++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil || listener.Close() != nil {
			return freePorts(count)
		}
	}
	return first
}

func TestShardsOnSlurm(t *testing.T) {
	testkit.Oracle(t)
	w := newShardShop(t, 200_000)
	slurm := startSlurm(t)
	page := testkit.Must(os.ReadFile(testkit.Repo(t, "docs", "recipes.md")))
	recipe := regexp.MustCompile(`(?m)^srun .*`).FindString(string(page))
	w.expectSharded("t.otf2", slurm+strings.Replace(recipe, " big ", " in ", 1))
	if kept := w.expectRerun(slurm+"srun -N4", "t.otf"); kept != 6 {
		t.Errorf("the second run has kept %d files of events, want those of three tasks", kept)
	}

	const array = `sbatch --quiet --wait --array=1-3 --open-mode=append -o array.log --wrap 'tracecvt convert in out/t.parquet --shard auto'`
	if said, err := w.launch(slurm + array); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	w.expect(0, "", `[ "$(grep -c 'OTF2 to' array.log)" = 1 ] && tracecvt convert -q in plain.parquet`)
	query := strings.NewReplacer("A", "'"+w.path("plain.parquet")+"'", "B", "'"+w.path("out/t.parquet/*.parquet")+"'").Replace(
		"select (select count(*) from B), count(*) from (from A except all from B)")
	if got := testkit.Run(t, "duckdb", "-csv", "-noheader", "-c", query); got != "200000,0\n" {
		t.Errorf("the folder's rows, and those that it lacks: %s", got)
	}
}

func TestShardsUnderMPICH(t *testing.T) {
	testkit.Oracle(t)
	mpiexec := testkit.Tool(t, "mpiexec.mpich") + " -launcher fork -hosts 127.0.0.1 -n 4"
	w := newShardShop(t, 200_000)
	w.expectSharded("t.otf", mpiexec+" tracecvt convert in out/t.otf --shard auto --report report.json")
	w.expectRerun(mpiexec, "t.otf2")

	w.expect(0, "", "for run in a b c d e; do mkdir -p runs/$run && cp -rl in/* runs/$run; done")
	said, err := w.launch(mpiexec + " tracecvt batch --to otf --out-dir all --shard auto runs")
	if outputs := testkit.Must(filepath.Glob(w.path("all/*/*.otf"))); err != nil || len(outputs) != 5 || strings.Count(said, "OTF2 to") != 5 {
		t.Errorf("batch has written %v: %v\n%s", outputs, err, said)
	}
}

func TestTheReportOfACommitterThatDiesIsWrittenByTheNextTask(t *testing.T) {
	w := newShardShop(t, 100)
	const command = "tracecvt convert in out/t.otf --report report.json --shard "
	w.expect(0, "shard 0/2 is done; still to come: 1", command+"0/2")
	w.check(syscall.Mkfifo(w.path("report.json"), 0o666)) // which nobody reads, so the task cannot end
	cmd, _ := w.command("exec " + command + "1/2")
	w.check(cmd.Start())
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(time.Millisecond) {
		moving := testkit.Must(filepath.Glob(w.path("out/.*/*/journal")))
		if slices.Contains(testkit.Must(filepath.Glob(w.path("out/*"))), w.path("out/t.otf")) && len(moving) == 0 {
			break
		}
	}
	w.check(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	w.check(os.Remove(w.path("report.json")))
	w.expectSharded("t.otf", command+"0/2")
}
