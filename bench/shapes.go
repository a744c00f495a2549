//go:build linux

package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// oddShape is a shape of c/shapes.c. At 10 n, most have 100,000 to 250,000 events.
type oddShape struct {
	name string
	n    int
	// isSquare says that the calls or messages grow with the square of n.
	isSquare bool
	// keptKiB is the memory that each unit of growth may take, for definitions and for what is open or in flight.
	keptKiB float64
}

var oddShapes = []oddShape{
	{name: "plain", n: 3000}, {name: "papi", n: 500}, {name: "attrs", n: 1000}, {name: "skew", n: 10},
	{name: "regions", n: 4000, keptKiB: 1.5}, {name: "strings", n: 4000, keptKiB: 0.5},
	{name: "deep", n: 2000, keptKiB: 1}, {name: "unclosed", n: 1500, keptKiB: 1}, {name: "stray", n: 2000, keptKiB: 1},
	{name: "samples", n: 1000}, {name: "paths", n: 20}, {name: "chain", n: 100, isSquare: true},
	{name: "tags", n: 1000}, {name: "tick", n: 1000, keptKiB: 2}, {name: "drift", n: 1000, keptKiB: 1},
	{name: "lost", n: 1500, keptKiB: 2}, {name: "irecvs", n: 1500, keptKiB: 2}, {name: "requests", n: 1000, keptKiB: 2},
	{name: "alltoall", n: 16, isSquare: true, keptKiB: 1.5}, {name: "master", n: 60, keptKiB: 32},
	{name: "barriers", n: 1000}, {name: "longcoll", n: 5000}, {name: "overlap", n: 2500},
	{name: "dups", n: 4000, keptKiB: 1}, {name: "comms", n: 500, keptKiB: 2}, {name: "splits", n: 500, keptKiB: 2},
	{name: "threads", n: 100, keptKiB: 32}, {name: "tasks", n: 2000, keptKiB: 0.25},
	{name: "io", n: 2000, keptKiB: 2}, {name: "aio", n: 1000, keptKiB: 2}, {name: "rma", n: 1000, keptKiB: 2},
}

const (
	// timeSlack is how much faster than the trace its time may grow: caches serve a small one better.
	timeSlack = 2
	// bufferMiB is how much more a large trace may take only because it fills all buffers.
	bufferMiB = 64
	// startSeconds stands in for a time that is too short to measure.
	startSeconds = 0.015
)

// shapeJobs returns every verb and every output. $IN is the trace, and $OUT a folder that is empty at first.
func shapeJobs() []string {
	jobs := []string{
		"info $IN", "stats $IN", "check $IN", "dump $IN", "diff $IN $IN",
		"batch --to otf2 --out-dir $OUT/batch $IN", "convert $IN $OUT/cut.otf2 --force --time 25%..75%",
	}
	for _, t := range bothWays {
		jobs = append(jobs, fmt.Sprintf("convert $IN $OUT/%s --force %s", t.name, t.flags), "info $OUT/"+t.name)
	}
	for _, name := range []string{"t.pftrace", "t.json", "t.paje", "t.csv", "t.parquet"} {
		jobs = append(jobs, "convert $IN $OUT/"+name+" --force")
	}
	return jobs
}

// shapes takes each odd shape through every job at two sizes, and fails if the larger costs out of proportion.
func shapes(b *bench) {
	b.ensureInputs("shapes")
	heading("Shape", "N", "CPU time of all jobs at N", "At 10 N", "Steepest job", "Highest peak at 10 N")
	for _, s := range oddShapes {
		if b.only.MatchString(s.name) {
			s.n *= b.scale
			b.measureShape(s)
		}
	}
}

func (b *bench) measureShape(s oddShape) {
	b.ensureShape(s, s.n)
	b.ensureShape(s, 10*s.n)
	check(os.RemoveAll(filepath.Join(b.dir, "out")))
	var smallSum, largeSum, steepest float64
	var peakMiB int64
	for _, job := range shapeJobs() {
		small, large := b.runJob(s, s.n, job), b.runJob(s, 10*s.n, job)
		if !s.isInProportion(small, large) { // a busy machine gets a second chance
			large = b.runJob(s, 10*s.n, job)
		}
		if !s.isInProportion(small, large) {
			b.hasFailed = true
			log.Printf("%s: %s: out of proportion: %.2f s and %d MiB at %d, %.2f s and %d MiB at %d",
				s.name, job, small.cpuSeconds, small.peakMiB, s.n, large.cpuSeconds, large.peakMiB, 10*s.n)
		}
		smallSum += small.cpuSeconds
		largeSum += large.cpuSeconds
		steepest = max(steepest, timeGrowth(small, large))
		peakMiB = max(peakMiB, large.peakMiB)
	}
	row("`"+s.name+"`", s.n, fmt.Sprintf("%.2f s", smallSum), fmt.Sprintf("%.2f s", largeSum),
		fmt.Sprintf("%.0fx", steepest), fmt.Sprint(peakMiB, " MiB"))
}

// runJob accepts the exit status of a check that finds faults.
func (b *bench) runJob(s oddShape, n int, job string) measurement {
	return b.measure(fmt.Sprintf("ulimit -v 2000000; IN=%s OUT=out/%d; tracecvt %s || test $? = 3", s.folder(n), n, job))
}

func (s oddShape) folder(n int) string { return fmt.Sprintf("shape-%s-%d", s.name, n) }

func (s oddShape) isInProportion(small, large measurement) bool {
	growth, units := 10.0, float64(10*s.n)
	if s.isSquare {
		growth, units = 100, units*units
	}
	mayTakeMiB := bufferMiB + s.keptKiB*units/1024
	return timeGrowth(small, large) <= timeSlack*growth && float64(large.peakMiB-small.peakMiB) <= mayTakeMiB
}

func timeGrowth(small, large measurement) float64 {
	return large.cpuSeconds / max(small.cpuSeconds, startSeconds)
}

// extremes runs the few large cases whose limits are documented.
func extremes(b *bench) {
	b.ensureInputs("shapes")
	heading("Shape", "Job", "Time and memory")
	for _, c := range []struct {
		shape oddShape
		job   string
		// The most memory that it may take. All run under the documented ulimit -v.
		mostMiB int64
	}{
		{oddShape{name: "chain", n: 3000}, "stats $IN", 128},
		{oddShape{name: "chain", n: 3000}, "convert $IN $OUT/t.pftrace", 128},
		{oddShape{name: "regions", n: 1_000_000}, "stats --json $IN", 600},
		{oddShape{name: "regions", n: 1_000_000}, "convert $IN $OUT/t.otf2", 600},
		{oddShape{name: "alltoall", n: 600}, "check $IN | grep -q 'no faults'", 600},
		{oddShape{name: "alltoall", n: 600}, `convert $IN $OUT/t.json && test $(grep -c '"ph":"f"' $OUT/t.json) = 360000`, 600},
	} {
		s := c.shape
		b.ensureShape(s, s.n)
		check(os.RemoveAll(filepath.Join(b.dir, "out")))
		m := b.runJob(s, s.n, c.job)
		if m.peakMiB > c.mostMiB {
			b.hasFailed = true
			log.Printf("%s %d: %s: over %d MiB", s.name, s.n, c.job, c.mostMiB)
		}
		row(fmt.Sprintf("`%s %d`", s.name, s.n), "`"+strings.Fields(c.job)[0]+"`", m)
	}
}

func (b *bench) ensureShape(s oddShape, n int) {
	b.ensure(s.folder(n), fmt.Sprintf("shapes %s %d %s", s.name, n, s.folder(n)))
}
