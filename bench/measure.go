//go:build linux

package main

import (
	"cmp"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

// bench runs shell commands in a folder that holds the programs and the loads.
type bench struct {
	repo, dir string
	runs      int
	only      *regexp.Regexp // the jobs and shapes to measure
	scale     int            // multiplies the sizes of the shapes
	megabytes int            // of the Chrome JSON
	hasFailed bool
}

type measurement struct {
	seconds, cpuSeconds float64
	peakMiB             int64
}

// run times one command. It finds an empty folder "out", and its standard output is discarded.
func (b *bench) run(script string) measurement {
	out := filepath.Join(b.dir, "out")
	check(os.RemoveAll(out))
	check(os.Mkdir(out, 0o777))
	syscall.Sync() // so that no run pays for the one before
	return b.measure(script)
}

// measure times one command in the folder as it is.
func (b *bench) measure(script string) measurement {
	var stderr strings.Builder
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Stderr = b.dir, &stderr
	cmd.Env = append(os.Environ(), "REPO="+b.repo, "PATH="+b.dir+":"+os.Getenv("PATH"))
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return measurement{time.Since(start).Seconds(), cpu.Seconds(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10}
}

// ensure makes a load, unless an earlier run has.
func (b *bench) ensure(path, script string) {
	if _, err := os.Stat(filepath.Join(b.dir, path)); err != nil {
		b.run(script)
	}
}

// inTurn runs the commands one after the other, again and again, so that a slow minute hits all
// alike. It returns the median time and the highest peak of each.
func (b *bench) inTurn(runs int, scripts ...string) []measurement {
	all := make([][]measurement, len(scripts))
	for range runs {
		for i, script := range scripts {
			all[i] = append(all[i], b.run(script))
		}
	}
	results := make([]measurement, len(scripts))
	for i, one := range all {
		slices.SortFunc(one, func(a, b measurement) int { return cmp.Compare(a.seconds, b.seconds) })
		results[i] = one[len(one)/2]
		for _, m := range one {
			results[i].peakMiB = max(results[i].peakMiB, m.peakMiB)
		}
	}
	return results
}
