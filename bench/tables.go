//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func row(cells ...any) {
	for _, cell := range cells {
		if m, ok := cell.(measurement); ok {
			cell = fmt.Sprintf("%.2f s, %d MiB", m.seconds, m.peakMiB)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func heading(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// target is an output: its name, any flags, and whether it can be read back.
type target struct {
	name, flags string
	readable    bool
}

var bothWays = []target{{"t.otf2", "", true}, {"t.otf", "", true}, {"t.vtf", "", true}, {"t.bvt", "", true}, {"ranks", "--to eztrace", true}}

// thereAndBack measures a load's conversion to the target, and from there to OTF2.
func (b *bench) thereAndBack(load string, t target, limit string) (there, back any) {
	defer func() { check(os.RemoveAll(filepath.Join(b.dir, "kept"))) }()
	there = b.run(fmt.Sprintf("%s tracecvt convert %s kept/%s %s", limit, load, t.name, t.flags))
	back = "-"
	if t.readable {
		back = b.run(fmt.Sprintf("%s tracecvt convert kept/%s out/back.otf2", limit, t.name))
	}
	return there, back
}

func (t target) String() string { return "`" + strings.TrimSpace(t.name+" "+t.flags) + "`" }

// directions measures every format as output and as input.
func directions(b *bench) {
	b.ensureInputs("load")
	heading("Trace", "Written from OTF2", "Read into OTF2")
	for _, t := range append(bothWays, []target{
		{"t.otf", "--otf-compress", true}, {"t.vtf.gz", "", true}, {"t.vtf.zst", "", true},
		{"t.pftrace", "", false}, {"t.json", "", false}, {"t.paje", "", false}, {"t.csv", "", false}, {"t.parquet", "", false},
	}...) {
		there, back := b.thereAndBack("load", t, "")
		row(t, there, back)
	}
}

type shape struct{ ranks, events int }

func long(b *bench) { scale(b, shape{64, 3_200_000}) }
func wide(b *bench) { scale(b, shape{10_000, 200}, shape{100_000, 200}) }

// scale measures loads of other shapes, with few open files.
func scale(b *bench, loads ...shape) {
	heading("Load", "Trace", "Written from OTF2", "Read into OTF2")
	for _, load := range loads {
		name := fmt.Sprintf("load-%dx%d", load.ranks, load.events)
		b.ensure(name, fmt.Sprintf("gen-load %s %d %d", name, load.ranks, load.events))
		for _, t := range bothWays {
			there, back := b.thereAndBack(name, t, "ulimit -n 256;")
			row(fmt.Sprintf("%d x %d", load.ranks, load.events), t, there, back)
		}
	}
}

// single measures how a trace of one location uses the processors.
func single(b *bench) {
	b.ensure("load-single", "gen-load load-single 1 20000000")
	heading("One location of 20 million events", "`--jobs 1`", "All processors")
	for _, job := range []string{"info load-single", "convert load-single out/t.otf2", "convert load-single out/t.vtf"} {
		m := b.inTurn(b.runs, "tracecvt "+job+" --jobs 1", "tracecvt "+job)
		row("`"+strings.Replace(job, "load-single", "IN", 1)+"`", m[0], m[1])
	}
}
