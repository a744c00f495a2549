package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/cmd/tracecvt/internal/batch"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
)

// The statuses of the traces that a batch does not convert.
const (
	statusSkipped tracecvt.Status = "skipped"
	statusPlanned tracecvt.Status = "planned"
)

type batchCommand struct {
	conversion
	outDir, ending, shard        string
	asJSON, dryRun, skipExisting bool

	exposed []string // the input files that lie among the outputs
	bar     *progress
	mutex   sync.Mutex // over the terminal and the counts
	counts  map[tracecvt.Status]int64
	reports []*tracecvt.Report
}

func newBatchCommand() *cobra.Command {
	b := batchCommand{counts: map[tracecvt.Status]int64{}}
	cmd := &cobra.Command{
		Use:   "batch --to FORMAT --out-dir DIR PATH...",
		Short: "Convert every trace under some folders",
		Long: `Find the traces under each PATH by their content, and convert them into the same folder
structure under --out-dir. A failure does not stop the others; the exit status is then 1.`,
		Example: `  tracecvt batch --to otf2 --out-dir converted runs/
  tracecvt batch --to parquet --out-dir tables --skip-existing --json runs/
  tracecvt batch --to vtf3 --ending .vpt.gz --out-dir out --shard "$SLURM_ARRAY_TASK_ID/8" runs/`,
		Args: needs(1, math.MaxInt, "the folders or traces to convert"),
		RunE: func(cmd *cobra.Command, paths []string) error { return b.runAll(cmd.Context(), paths) },
	}
	b.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&b.outDir, "out-dir", "", "write the outputs under this `folder`")
	flags.StringVar(&b.ending, "ending", "", "give the outputs this `ending`, such as .vpt.gz or .litl (default: the format's first)")
	flags.StringVar(&b.shard, "shard", "", "convert only part `I/N` of the traces; I counts from 0 or from 1")
	flags.BoolVar(&b.asJSON, "json", false, "print one line of JSON for each trace")
	flags.BoolVarP(&b.dryRun, "dry-run", "n", false, "list the inputs and outputs, and write nothing")
	flags.BoolVar(&b.skipExisting, "skip-existing", false, "leave out the traces whose output exists, to resume")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("to"), cmd.MarkFlagRequired("out-dir"), cmd.MarkFlagDirname("out-dir")))
	return cmd
}

// plan checks the flags, and returns the tasks of this shard and what could not be searched.
func (b *batchCommand) plan(paths []string) (tasks []batch.Task, unsearched []error, err error) {
	format, err := formats.Named(b.to)
	if err != nil {
		return nil, nil, err
	}
	if b.ending == "" && format.SetOf == nil {
		b.ending = format.Endings[0]
	}
	shard, shards := 0, 1
	if b.shard != "" {
		if _, err := fmt.Sscanf(b.shard+"\n", "%d/%d\n", &shard, &shards); err != nil || shard < 0 || shards < max(shard, 1) {
			return nil, nil, usagef("--shard %s: expected I/N, such as 0/4, with I at most N", b.shard)
		}
	}
	switch {
	case b.outDir == "":
		return nil, nil, usagef("--out-dir must name a folder")
	case b.force && b.skipExisting:
		return nil, nil, usagef("--force and --skip-existing contradict each other")
	case b.ending != "" && (b.ending[0] != '.' || strings.ContainsAny(b.ending, `/\`)):
		return nil, nil, usagef("--ending %s: expected an ending such as %s", b.ending, format.Endings[0])
	}
	tasks, unsearched = batch.Plan(paths, b.outDir, b.ending)
	if b.from != "" { // in a search it chooses among the traces
		only, err := formats.Named(b.from)
		if err != nil {
			return nil, nil, err
		}
		tasks = slices.DeleteFunc(tasks, func(t batch.Task) bool { return t.Format != only })
	}
	if len(tasks) == 0 && len(unsearched) == 0 {
		return nil, nil, fmt.Errorf("%s: no trace found", strings.Join(paths, ", "))
	}
	var inputs []string
	for _, task := range tasks {
		inputs = append(inputs, task.Files()...)
	}
	b.exposed = batch.Within(b.outDir, inputs)
	tasks = slices.DeleteFunc(tasks, func(t batch.Task) bool { return !t.InShard(shard, shards) })
	options := b.asOptions()
	return tasks, unsearched, cmp.Or(options.Validate(), checkReportPath(b.report, b.force, inputs, b.outDir))
}

// bytesPerJob is how much input earns a trace a further processor.
const bytesPerJob = 16 << 20

func (b *batchCommand) runAll(ctx context.Context, paths []string) error {
	tasks, unsearched, err := b.plan(paths)
	if err != nil {
		return err
	}
	for _, err := range unsearched {
		printError(err)
	}
	sizes := make([]int64, len(tasks))
	total := int64(0)
	for i, task := range tasks {
		sizes[i] = fileio.TotalSize(task.Files())
		total += sizes[i]
	}
	b.bar = newProgress(count(int64(len(tasks)), "trace"), total, b.quiet || b.dryRun)

	// Only a wrong flag stops the batch, since it would fail every trace alike.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	processors := semaphore.NewWeighted(int64(b.jobs))
	var running sync.WaitGroup
	for i, task := range tasks {
		r := &tracecvt.Report{Inputs: task.Paths, Output: task.Output, From: task.Format.Name, To: b.to, Status: statusPlanned}
		b.reports = append(b.reports, r)
		if b.dryRun {
			b.preview(r)
			continue
		}
		jobs := min(1+sizes[i]/bytesPerJob, int64(b.jobs))
		if processors.Acquire(ctx, jobs) != nil {
			break
		}
		running.Go(func() {
			defer processors.Release(jobs)
			if err := b.runOne(ctx, r, task, int(jobs), sizes[i]); isUsage(err) {
				stop(err)
			} else if ctx.Err() == nil {
				b.announce(r)
			}
		})
	}
	running.Wait()
	b.bar.clear()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return b.conclude(len(unsearched))
}

func (b *batchCommand) preview(r *tracecvt.Report) {
	// A folder of rank files, like an anchor, appears only when it is complete.
	if _, err := os.Stat(r.Output); err == nil && b.skipExisting {
		r.Status = statusSkipped
	}
	b.announce(r)
}

func (b *batchCommand) runOne(ctx context.Context, r *tracecvt.Report, task batch.Task, jobs int, size int64) error {
	options := b.asOptions()
	options.Jobs = jobs
	options.Keep = b.exposed
	// The bar counts bytes on disk, whatever the decoder counts.
	var shown atomic.Int64
	options.Progress = func(read, total int64) {
		onDisk := int64(float64(read) / float64(max(total, 1)) * float64(size))
		left := max(size-shown.Load(), 0)
		share := min(onDisk, left)
		shown.Add(share)
		b.bar.add(share)
	}
	done, err := b.run(ctx, task.Paths, task.Output, options)
	// The plan knows the formats even of a trace that failed before they were opened.
	done.From, done.To = cmp.Or(done.From, r.From), cmp.Or(done.To, r.To)
	*r = *done
	b.bar.add(max(size-shown.Load(), 0))
	if b.skipExisting && errors.Is(err, fs.ErrExist) {
		r.Status, r.Error = statusSkipped, ""
	}
	return err
}

// announce prints the outcome of one trace.
func (b *batchCommand) announce(r *tracecvt.Report) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.counts[r.Status]++
	b.bar.clear()
	if b.asJSON {
		_ = printJSON(os.Stdout, r, "") // a reader that has gone is no reason to stop converting
	}
	switch {
	case r.Status == tracecvt.Failed && strings.Contains(r.Error, r.Inputs[0]):
		printError(errors.New(r.Error))
	case r.Status == tracecvt.Failed:
		printError(fmt.Errorf("%s: %s", r.Inputs[0], r.Error))
	case r.Status == statusPlanned && !b.asJSON:
		fmt.Printf("%s -> %s\n", text.Printable(r.Inputs[0]), text.Printable(r.Output))
	case r.Status == tracecvt.Converted && !b.quiet && !b.asJSON:
		printReport(os.Stderr, r)
	}
}

func (b *batchCommand) conclude(unsearched int) error {
	if b.dryRun {
		b.report = ""
	} else if !b.quiet {
		fmt.Fprintf(os.Stderr, "%d converted, %d skipped, %d failed\n", b.counts[tracecvt.Converted], b.counts[statusSkipped], b.counts[tracecvt.Failed])
	}
	if err := writeReport(b.report, b.reports); err != nil {
		return err
	}
	if b.counts[tracecvt.Failed] > 0 || unsearched > 0 {
		return &exitError{status: exitFailed}
	}
	return nil
}
