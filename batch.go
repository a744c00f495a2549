package tracecvt

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/outputs"
	"github.com/tracecvt/tracecvt/model"
)

// BatchOptions adjust [Batch], as the flags of the same names adjust the command.
type BatchOptions struct {
	// Options apply to each trace. To is required, From chooses among the traces found, and Jobs
	// and Progress are those of the whole batch. Tables are shared by traces that run at once.
	Options
	Ending        string // of the outputs, instead of the format's first
	Shard, Shards int    // convert only this one of so many parts; shard Shards is shard 0
	SkipExisting  bool
	DryRun        bool

	// Begin, if set, is called before anything is written, with the reports as planned and the
	// files of all that was found. An error ends the batch.
	Begin func(reports []*Report, inputFiles []string) error
	// Done, if set, is called with each report as it ends, and its error if it has failed. No two
	// calls overlap.
	Done func(*Report, error)
}

// Batch converts the traces under the paths into the same folders under outDir. It returns a report
// for each trace, for what only looks like one, and for each path that it could not search.
//
// A trace that fails does not stop the others, and is no error of Batch. If wrong usage or the
// context ends the batch early, the traces that it has not finished stay [Planned].
func Batch(ctx context.Context, paths []string, outDir string, options BatchOptions) ([]*Report, error) {
	b := &batch{BatchOptions: options, outDir: outDir}
	if err := b.prepare(); err != nil {
		return nil, err
	}
	release := fileio.HoldListings()
	defer release()
	tasks := b.nameOutputs(b.withoutExports(findTasks(ctx, paths, outDir)))
	if ctx.Err() != nil { // the search of an archive may have been cut short
		return nil, context.Cause(ctx)
	}
	hasWork := b.choose(tasks)
	var inputFiles []string
	for _, t := range tasks {
		inputFiles = append(inputFiles, t.files...)
	}
	b.protect(slices.Concat(inputFiles, b.Keep))
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return !b.isInShard(t) })

	if err := b.prepareMap(tasks, inputFiles); err != nil {
		return nil, err
	}

	reports := make([]*Report, len(tasks))
	for i, t := range tasks {
		reports[i] = b.plannedReport(t)
	}
	if b.Begin != nil {
		if err := b.Begin(reports, inputFiles); err != nil {
			return nil, err
		}
	}
	err := b.runAll(ctx, tasks, reports)
	if err == nil && !hasWork {
		err = fmt.Errorf("%s: no trace found", strings.Join(paths, ", "))
	}
	return reports, err
}

type batch struct {
	BatchOptions
	outDir       string
	format, only *model.Format // of the outputs, and of the inputs if one is chosen
	ending       string
	inputs       map[stamp][]string // the files that must not be replaced
	total        int64              // bytes to read
	telling      sync.Mutex         // over Done
	names        *mapFile
}

// prepare checks all that depends on no file.
func (b *batch) prepare() (err error) {
	b.format, err = formats.Named(b.To)
	if err == nil && b.From != "" {
		b.only, err = formats.Named(b.From)
	}
	switch {
	case err != nil:
		return err
	case b.format.Create == nil:
		return fault.Usagef("the format %s can be read but not written (`tracecvt formats` lists those that can)", b.format.Name)
	case b.Shard < 0 || b.Shard > b.Shards:
		return fault.Usagef("--shard %d/%d: expected I/N with I at most N, where N is the number of all shards, also when only some run", b.Shard, b.Shards)
	case b.outDir == "":
		return fault.Usagef("--out-dir must name a folder")
	case b.Force && b.SkipExisting:
		return fault.Usagef("--force and --skip-existing contradict each other")
	case b.Ending != "" && (b.Ending[0] != '.' || strings.ContainsAny(b.Ending, `/\`)):
		return fault.Usagef("--ending %s: expected an ending with its dot, such as %s", b.Ending, b.format.Endings[0])
	}
	b.ending = b.Ending
	isFolder := b.format.SetOf != nil && (b.format.IsStream == nil || !b.format.IsStream("")) // unless an ending says otherwise
	if !isFolder && (b.ending == "" || lacksAnchorEnding(b.format, b.ending)) {
		b.ending += b.format.Endings[0]
	}
	b.Jobs = cmp.Or(b.Jobs, runtime.GOMAXPROCS(0))
	return b.Validate()
}

// lacksAnchorEnding reports whether [formats.Create] would add the format's ending to this one.
func lacksAnchorEnding(format *model.Format, ending string) bool {
	_, compression := fileio.CutCompression(ending)
	isStream := format.IsStream != nil && format.IsStream(ending)
	return !isStream && compression == nil && !slices.Contains(format.Endings, strings.ToLower(filepath.Ext(ending)))
}

// withoutExports leaves out the files that earlier runs have made for viewers, unless they are
// asked for or there is nothing else.
func (b *batch) withoutExports(tasks []*task) []*task {
	isPassedOver := func(t *task) bool { return t.IsExport && !t.isNamed && t.Format != b.only }
	if !slices.ContainsFunc(tasks, func(t *task) bool { return t.isTrace() && !isPassedOver(t) }) {
		return tasks
	}
	return slices.DeleteFunc(tasks, isPassedOver)
}

// choose applies From, and reports whether a trace or a failure is left.
func (b *batch) choose(tasks []*task) (hasWork bool) {
	for _, t := range tasks {
		if t.isTrace() && b.only != nil && t.Format != b.only {
			t.ignored, t.output = "is not in the format that --from chooses", ""
		}
		hasWork = hasWork || t.ignored == ""
	}
	return hasWork
}

// protect indexes the files to keep, so that each output is compared only with the few that it could be.
func (b *batch) protect(files []string) {
	b.inputs = map[stamp][]string{}
	for _, file := range files {
		key := stampOf(file)
		if key != (stamp{}) {
			b.inputs[key] = append(b.inputs[key], file)
		}
	}
}

// isInShard goes by the trace's place alone, so that the answer stays when other traces come or go.
// Every shard reports what could not be searched, since any may have lost traces by it.
func (b *batch) isInShard(t *task) bool {
	if b.Shards == 0 || t.failure != nil {
		return true
	}
	sum := sha256.Sum256([]byte(filepath.ToSlash(t.place)))
	return binary.BigEndian.Uint64(sum[:])%uint64(b.Shards) == uint64(b.Shard%b.Shards)
}

func (b *batch) plannedReport(t *task) *Report {
	r := &Report{Inputs: t.Paths, Output: t.output, To: b.format.Name, Status: Planned}
	if t.Format != nil {
		r.From = t.Format.Name
	}
	switch {
	case t.failure != nil:
		r.Status, r.Error = Failed, t.failure.Error()
	case t.ignored != "":
		r.Status, r.Error = Ignored, t.ignored
	}
	return r
}

// bytesPerJob is how much input earns a trace a further processor.
const bytesPerJob = 16 << 20

func (b *batch) runAll(ctx context.Context, tasks []*task, reports []*Report) error {
	sizes := make([]int64, len(tasks))
	for i, t := range tasks {
		if t.isTrace() {
			sizes[i] = fileio.TotalSize(t.files) / int64(max(t.traces, 1))
			b.total += sizes[i]
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	archives := b.shareArchives(tasks)
	for _, archive := range archives {
		defer archive.Close()
	}
	processors := semaphore.NewWeighted(int64(b.Jobs))
	var running sync.WaitGroup
	for i, t := range tasks {
		if !t.isTrace() || b.DryRun {
			b.preview(t, reports[i])
			continue
		}
		jobs := min(1+sizes[i]/bytesPerJob, int64(b.Jobs))
		if processors.Acquire(ctx, jobs) != nil {
			break
		}
		running.Go(func() {
			defer processors.Release(jobs)
			ctx, done := archives[t.Archive].Use(ctx)
			defer done()
			r, err := b.runOne(ctx, t, int(jobs), sizes[i])
			switch {
			case errors.Is(err, formats.ErrUsage): // it would fail every trace alike
				stop(err)
			case err == nil || ctx.Err() == nil:
				*reports[i] = *r
				b.tell(reports[i], err)
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

func (b *batch) tell(r *Report, err error) {
	b.telling.Lock()
	defer b.telling.Unlock()
	if b.Done != nil {
		b.Done(r, err)
	}
}

// preview ends a task without converting it.
func (b *batch) preview(t *task, r *Report) {
	err := t.failure
	switch {
	case !t.isTrace():
	// An output that exists is complete: an anchor, or a folder of rank files, appears last.
	case b.SkipExisting && fileio.Exists(t.output):
		err = b.skip(t, r)
	case t.lacksAnchor && !b.salvages():
		err = t.anchorError()
		r.Status, r.Error = Failed, err.Error()
	}
	b.tell(r, err)
}

func (t *task) anchorError() error {
	return fmt.Errorf("%s: this anchor is missing or damaged, but other files of the trace are there, such as %s", t.Name, t.files[len(t.files)-1])
}

// runOne converts or skips one trace.
func (b *batch) runOne(ctx context.Context, t *task, jobs int, size int64) (*Report, error) {
	options := b.Options
	options.Jobs, options.Keep = jobs, nil
	for _, earlier := range stampsOf(outputFiles(b.format, t.output)) {
		options.Keep = append(options.Keep, b.inputs[earlier]...)
	}
	options.Progress = b.progressOf(size)
	defer options.Progress(1, 1)

	commit := func(r *Report, out *outputs.Output) error { return b.commit(t, r, out) }
	r, err := options.convert(ctx, t.Paths, t.output, ends{options.open, commit, b.names})
	// The search knows the formats even of a trace that failed before they were opened.
	r.From, r.To = cmp.Or(r.From, t.Format.Name), b.format.Name
	switch {
	case b.SkipExisting && errors.Is(err, fs.ErrExist) && fileio.Exists(t.output):
		err = b.skip(t, r)
	case t.lacksAnchor && errors.Is(err, fs.ErrNotExist):
		err = t.anchorError()
		r.Error = err.Error()
	}
	return r, err
}

// commit moves an output into place, with its ledger.
func (b *batch) commit(t *task, r *Report, out *outputs.Output) error {
	if out.Staged() == "" { // a pipe
		return out.Commit()
	}
	earlier, saved := b.ledgerPath(t, t.output), b.ledgerPath(t, out.Staged())
	if err := b.saveLedger(t, saved, r.Ledger); err != nil {
		return err
	}
	err := out.Commit()
	outdated := earlier
	if err != nil {
		outdated = saved
	}
	if earlier != saved {
		_ = os.Remove(outdated) // one that stays is never looked at
	}
	return err
}

// progressOf returns the Progress of one trace. It counts bytes on disk, whatever the decoder counts.
func (b *batch) progressOf(size int64) func(read, total int64) {
	var shown atomic.Int64
	return func(read, total int64) {
		onDisk := int64(float64(read) / float64(max(total, 1)) * float64(size))
		share := min(onDisk, max(size-shown.Load(), 0))
		shown.Add(share)
		if b.Progress != nil {
			b.Progress(share, b.total)
		}
	}
}
