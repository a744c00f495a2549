//go:build linux

package main

import (
	"fmt"
	"regexp"
	"strings"
)

// inputs has the script that makes each load or program. A command gets those that it names.
var inputs = map[string]string{
	"load":       "gen-load load 64 320000",
	"empty-load": "gen-load empty-load 64 1",
	"otf-load":   "mkdir otf-load && baseline otf2-to-otf load/traces.otf2 otf-load/t.otf",
	"vtf-load":   "tracecvt convert load vtf-load/t.vtf",
	"ping-pong":  `cd "$REPO" && go run ./formats/eztrace/internal/pingpong -dir "$OLDPWD/ping-pong" -events 3000000`,
	"shapes":     `cc -O2 "$REPO/bench/c/shapes.c" -o shapes -lotf2`,
	// 64 ranks with eight counters beside each call, with four attributes on each, and with sampled stacks.
	"papi-load":     "shapes papi 20000 papi-load 64",
	"attrs-load":    "shapes attrs 40000 attrs-load 64",
	"samples-load":  "shapes samples 20000 samples-load 64",
	"first-release": `mkdir out/source && git -C "$REPO" archive 8d0267b | tar -xC out/source && go build -C out/source -o "$PWD/first-release" ./cmd/tracecvt`,
}

// comparison is a row of the table ratios. It shows how many times as fast as theirs our command is.
type comparison struct {
	job, theirs, ours string
	target            float64 // 0 if there is none
}

const merge = "baseline otf2-merge load/traces.otf2"

const fullCopy = "tracecvt convert load out/whole.otf2"

var comparisons = []comparison{
	{"`info` on OTF2", "baseline otf2-count load/traces.otf2", "info load", 4},
	{"OTF2 to OTF2", "baseline otf2-copy load/traces.otf2 out/copy", "convert load out/t.otf2", 3},
	{"`info` with attributes", "baseline otf2-count attrs-load/traces.otf2", "info attrs-load", 4},
	{"`--verify`", "tracecvt convert load out/t.otf2", "convert load out/t.otf2 --verify", 1.0 / 3},
	{"OTF2 to OTF", "baseline otf2-to-otf load/traces.otf2 out/t.otf", "convert load out/t.otf", 3},
	{"`info` on OTF", "baseline otf-count otf-load/t.otf", "info otf-load/t.otf", 4},

	{"OTF2 to VTF3 ASCII", merge, "convert load out/t.vtf", 2},
	{"OTF2 to VTF3 ASCII, discarded", merge, "convert load - --to vtf3", 0},
	{"OTF2 to VTF3 ASCII, against the bare write", "dd if=/dev/zero of=out/zeros bs=1M count=1092", "convert load out/t.vtf", 0},
	{"OTF2 to Perfetto", merge, "convert load out/t.pftrace", 2},
	{"OTF2 to Parquet", merge, "convert load out/t.parquet", 1.5},
	{"Counters to Perfetto", "baseline otf2-merge papi-load/traces.otf2", "convert papi-load out/t.pftrace", 0},
	{"Attributes to Perfetto", "baseline otf2-merge attrs-load/traces.otf2", "convert attrs-load out/t.pftrace", 0},
	{"Sampled stacks to Perfetto", "baseline otf2-merge samples-load/traces.otf2", "convert samples-load out/t.pftrace", 0},

	{"`overview`", merge, "overview load out/t.html", 1},
	{"`waits`", merge, "waits load", 1},

	{"`--time 49%..51%`", fullCopy, "convert load out/t.otf2 --time 49%..51%", 1.5},
	{"`--time 98%..`", fullCopy, "convert load out/t.otf2 --time 98%..", 1},
	{"Split to OTF2, 10 pieces", fullCopy, "split load out/t.otf2 --every 250ms", 0.33},
	{"Split to OTF2, by ranks", fullCopy, "split load out/t.otf2 --ranks-per 8", 0.33},
	{"Split to Perfetto, by size", "tracecvt convert load out/whole.pftrace", "split load out/t.pftrace --size 50MB", 0.33},
	{"Split to Perfetto, 100 pieces", "tracecvt convert load out/whole.pftrace", "split load out/t.pftrace --every 25ms", 0.33},

	{"`dump`", "otf2-print load/traces.otf2", "dump load", 8},
	{"EZTrace to Paje", `"$REPO/tools/eztrace1" eztrace_convert -o out/t ping-pong/*`, "convert ping-pong out/t.trace", 10},

	{"VTF3 ASCII to OTF2", "first-release convert vtf-load/t.vtf out/t.otf2", "convert vtf-load/t.vtf out/t.otf2", 2},
	{"OTF2 to VTF3 ASCII, against the first release", "first-release convert load out/t.vtf", "convert load out/t.vtf", 0},
	{"OTF2 to Perfetto, against the first release", "first-release convert load out/t.pftrace", "convert load out/t.pftrace", 0},
	{"OTF2 to EZTrace", "first-release convert load out/ranks --to eztrace", "convert load out/ranks --to eztrace", 2},
}

// ratios compares the main jobs with the C programs, with our first release, or with another job of ours.
func ratios(b *bench) {
	heading("Job", "Against", "Theirs", "Ours", "Ratio", "Target")
	for _, c := range comparisons {
		if !b.only.MatchString(c.job) {
			continue
		}
		b.ensureInputs(c.theirs + " " + c.ours)
		m := b.inTurn(b.runs, c.theirs, "tracecvt "+c.ours)
		target := "-"
		if c.target != 0 {
			target = fmt.Sprintf("%.2gx", c.target)
		}
		row(c.job, "`"+program(c.theirs)+"`", fmt.Sprintf("%.2f s", m[0].seconds), m[1], fmt.Sprintf("**%.1fx**", m[0].seconds/m[1].seconds), target)
	}
}

// program returns a command without its files.
func program(command string) string {
	var words []string
	for _, word := range strings.Fields(command) {
		if !strings.Contains(word, "/") && word != "-o" && !strings.HasSuffix(word, "load") {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

var names = regexp.MustCompile(`[\w-]+`)

// ensureInputs makes the inputs that a command names, and first those that they are made from.
func (b *bench) ensureInputs(command string) {
	for _, name := range names.FindAllString(command, -1) {
		if script, found := inputs[name]; found {
			b.ensureInputs(strings.ReplaceAll(script, name, ""))
			b.ensure(name, script)
		}
	}
}
