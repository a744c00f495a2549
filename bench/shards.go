//go:build linux

package main

import (
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// shards measures each task of a sharded conversion.
func shards(b *bench) {
	b.ensureInputs("load")
	shardHeading()
	for _, output := range []string{"t.otf2", "t.otf", "t.parquet"} {
		for _, tasks := range []int{1, 4, 16} {
			b.inShards("load", output, tasks)
		}
	}
}

// million does so for a trace of a million locations, which takes 12 GB and three million inodes.
func million(b *bench) {
	b.ensure("load-1000000", `cd "$REPO" && go run ./bench/wideload "$OLDPWD/load-1000000/traces.otf2" 1000000`)
	shardHeading()
	b.inShards("load-1000000", "t.otf", 16)
}

func shardHeading() {
	heading("Output", "Tasks", "CPU time of the others", "Their memory", "CPU time of the last", "Its memory")
}

// inShards runs tasks of one processor each, a few at a time, and the one that commits after all others.
func (b *bench) inShards(load, output string, tasks int) {
	const atOnce = 5
	b.run("true") // empties the folder of the output
	cpu, memory := make([]float64, tasks), make([]int64, tasks)
	var others errgroup.Group
	others.SetLimit(atOnce)
	last := tasks - 1
	run := func(task int) {
		m := b.measure(fmt.Sprintf("tracecvt convert %s/traces.otf2 out/%s --jobs 1 --shard %d/%d", load, output, task, tasks))
		cpu[task], memory[task] = m.cpuSeconds, m.peakMiB
	}
	for task := range last {
		others.Go(func() error {
			run(task)
			return nil
		})
	}
	check(others.Wait())
	run(last)
	b.measure("test -e out/" + output)
	row("`"+output+"`", tasks, between("%.2f", cpu[:last], "s"), between("%d", memory[:last], "MiB"),
		fmt.Sprintf("%.2f s", cpu[last]), fmt.Sprint(memory[last], " MiB"))
}

func between[T int64 | float64](verb string, values []T, unit string) string {
	if len(values) == 0 {
		return "-"
	}
	return fmt.Sprintf(verb+" to "+verb+" %s", slices.Min(values), slices.Max(values), unit)
}
