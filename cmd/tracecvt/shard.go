package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/cmd/sharding"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/summary"
)

// runShard shows no progress, since many tasks share one terminal.
func runShard(cmd *cobra.Command, c *conversion, shard string, inputs []string, output string) (err error) {
	options := sharding.Task{Options: c.asOptions()}
	options.Shard, options.Shards, err = parseShard(shard, os.Getenv)
	if err == nil && c.report != "" {
		err = checkReportPath(c.report, c.force, tracefiles.Of(inputs...), output)
	}
	if err != nil {
		return err
	}
	var reportErr error
	options.Begin = func() error { return outdateReport(c.report, unfinished(inputs, output)) }
	options.Done = func(r *tracecvt.Report, _ error) {
		c.summarise(r, 0)
		reportErr = writeReport(c.report, r)
	}
	r, err := sharding.Run(cmd.Context(), inputs, output, options)
	if err == nil && r.Ledger == nil && !c.quiet {
		left, remark, hasRemark := strings.Cut(r.Error, "; ")
		said := summary.Line(r.Output, fmt.Sprintf("shard %d/%d is done; %s", options.Shard, options.Shards, left))
		if hasRemark {
			said += "  " + remark + "\n"
		}
		fmt.Fprint(os.Stderr, said) // in one write, since the tasks share the stream
	}
	return cmp.Or(c.suggestSalvage(c.explainOrder(cmd, err, inputs, output)), reportErr)
}

// parseShard returns the numbers of --shard.
func parseShard(flag string, getenv func(string) string) (shard, shards int, err error) {
	if flag == "auto" {
		return launchedShard(getenv)
	}
	_, err = fmt.Sscanf(flag+"\n", "%d/%d\n", &shard, &shards)
	if err != nil || shards < 1 {
		return 0, 0, usagef("--shard %s: expected I/N, such as 0/4, with I at most N, or auto", flag)
	}
	return shard, shards, nil
}

// launchers name a task and the number of all. Those of MPI come first, since an mpiexec within a job
// starts its daemons with srun. SLURM_NTASKS would not do: a batch script has it too, and runs once.
var launchers = [][2]string{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
	{"PMI_RANK", "PMI_SIZE"},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
}

// launchedShard asks the innermost launcher, or a job array if that has started only one task.
func launchedShard(getenv func(string) string) (shard, shards int, err error) {
	number := func(name string) int {
		n, failure := strconv.Atoi(getenv(name))
		if failure != nil || n < 0 {
			err = cmp.Or(err, usagef("--shard auto: %s is %q, and should be a number (give I/N instead)", name, getenv(name)))
		}
		return n
	}
	for _, names := range launchers {
		if getenv(names[1]) != "" {
			shard, shards = number(names[0]), number(names[1])
			break
		}
	}
	if shards <= 1 && getenv("SLURM_ARRAY_TASK_ID") != "" {
		shards = max(number("SLURM_ARRAY_TASK_COUNT"), 1)
		span := number("SLURM_ARRAY_TASK_MAX") - number("SLURM_ARRAY_TASK_MIN")
		shard = number("SLURM_ARRAY_TASK_ID") % shards
		if span != shards-1 {
			err = cmp.Or(err, usagef("--shard auto: the job array has gaps (run all of it again, or give $SLURM_ARRAY_TASK_ID/N with the N of the first run)"))
		}
	}
	if shards == 0 {
		err = cmp.Or(err, usagef("--shard auto: not started by srun, mpiexec or a job array (give I/N instead)"))
	}
	return shard, shards, err
}
