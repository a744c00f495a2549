//go:build linux

// Command bench measures tracecvt against the C libraries and prints the tables of
// docs/performance.md. Run it from the top of the repository, after .ci/install:
//
//	go run ./bench [-runs N] [-dir DIR] [ratios] [serial] [directions] [long] [wide] [single] [shapes] [extremes] [readers] [chrome] [shards] [million]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
)

var tables = map[string]func(*bench){
	"ratios": ratios, "serial": serial, "directions": directions, "long": long, "wide": wide, "single": single,
	"shapes": shapes, "extremes": extremes, "readers": readers, "chrome": chrome,
	"shards": shards, "million": million,
}

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 5, "how often to run each pair; the median counts")
	dir := flag.String("dir", "", "keep the programs and loads in this folder, for the next run (default: a temporary one)")
	only := flag.String("only", "", "measure only the jobs of ratios, and the shapes, whose names match this regular expression")
	scale := flag.Int("scale", 1, "multiply the sizes of the shapes")
	megabytes := flag.Int("megabytes", 1000, "the size of the file for the table chrome")
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = []string{"ratios"}
	}
	// It converts in this process, whose peak memory the system would report for all later commands.
	if i := slices.Index(chosen, "serial"); i >= 0 {
		chosen = append(slices.Delete(chosen, i, i+1), "serial")
	}
	for _, name := range chosen {
		if tables[name] == nil {
			log.Fatalf("no table %q: choose ratios, serial, directions, long, wide, single, shapes, extremes, readers, chrome, shards or million", name)
		}
	}

	b := &bench{repo: must(os.Getwd()), runs: *runs, only: must(regexp.Compile(*only)), scale: max(*scale, 1), megabytes: *megabytes}
	defer func() { // last, after the folder is removed
		if b.hasFailed {
			os.Exit(1)
		}
	}()
	if *dir == "" {
		*dir = must(os.MkdirTemp("", "tracecvt-bench-"))
		defer func() { check(os.RemoveAll(b.dir)) }()
	}
	b.dir = must(filepath.Abs(*dir))
	check(os.MkdirAll(b.dir, 0o777))
	b.run(`cd "$REPO" && CGO_ENABLED=0 go build -o "$OLDPWD/tracecvt" ./cmd/tracecvt`)
	b.run(`cc -O2 "$REPO/bench/c/gen-load.c" -o gen-load -lotf2 && cc -O2 "$REPO/bench/c/baseline.c" -o baseline -lotf2 -lotf -lz`)
	fmt.Printf("%d processors, %s\n", runtime.GOMAXPROCS(0), runtime.Version())
	for _, name := range chosen {
		fmt.Println()
		tables[name](b)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
