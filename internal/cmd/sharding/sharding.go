// Package sharding is `tracecvt convert --shard`: one task of several that convert a trace together.
package sharding

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/outputs"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Task says what one task does.
type Task struct {
	// Options have to be the same in all tasks, but for Force, Keep, Jobs and Progress. One that
	// needs the events of all locations in one place is a usage error.
	tracecvt.Options
	Shard, Shards int // this task is that one of so many; shard Shards is shard 0

	// Begin, if set, is called before the task converts its share. An error ends the task.
	Begin func() error
	// Done, if set, is called in the task that ends the conversion, with the report of the whole trace
	// and the reason if that is withheld. If the task dies before Done returns, the next one to run calls it.
	Done func(*tracecvt.Report, error)
}

// Run is one of several tasks that together do what [tracecvt.Convert] does, and that share only a
// file system. They may run at any times, and again after a failure. The output is OTF2, OTF, or a
// folder of Parquet files.
//
// The last task to finish commits the trace, and only its report has a ledger. That of any other is
// [tracecvt.Planned], or [tracecvt.Skipped] if the trace is complete already, and its Error says what is left to do.
func Run(ctx context.Context, inputs []string, output string, task Task) (*tracecvt.Report, error) {
	c := &conversion{Task: task, report: &tracecvt.Report{Inputs: inputs, Output: output}, start: time.Now()}
	standing, err := c.run(ctx)
	c.stamp(err)
	switch {
	case err != nil || standing == nil:
	case standing.IsComplete:
		c.report.Status, c.report.Error, c.report.Ledger = tracecvt.Skipped, "the trace is complete already", nil
	default:
		c.report.Status, c.report.Error, c.report.Ledger = tracecvt.Planned, whatIsLeft(standing), nil
	}
	return c.report, err
}

type conversion struct {
	Task
	report *tracecvt.Report
	start  time.Time
	files  []string // of the input
	state  string   // their digest
	in     *formats.Trace
}

func (c *conversion) stamp(err error) {
	c.report.Status, c.report.Error, c.report.Seconds = tracecvt.Converted, "", time.Since(c.start).Seconds()
	if err != nil {
		c.report.Status, c.report.Error = tracecvt.Failed, err.Error()
	}
}

func (c *conversion) run(ctx context.Context) (*shard.Standing, error) {
	if err := cmp.Or(c.Validate(), c.checkDivisible(c.report.Inputs)); err != nil {
		return nil, err
	}
	c.files = tracefiles.Of(c.report.Inputs...)
	c.state = fileio.Digest(c.files)
	identity, err := c.identify(c.report.Inputs, c.state)
	if err != nil {
		return nil, err
	}
	options := outputs.Options{Format: c.To, Options: c.WriteOptions, Jobs: c.Jobs, Force: c.Force, Keep: slices.Concat(c.files, c.Keep)}
	return outputs.WriteShard(ctx, c.report.Output, options, shard.Task{
		Index: c.Shard % c.Shards, Count: c.Shards, Identity: identity,
		Check: c.check, Open: c.open, Copy: c.copyShare, Conclude: c.conclude,
	})
}

func (c *conversion) check(path string, format *model.Format) error {
	c.report.To, c.report.Output = format.Name, path
	with := c.Options
	with.To = format.Name
	return with.Validate()
}

func (c *conversion) open(ctx context.Context) (model.Source, error) {
	in, err := formats.Open(ctx, formats.OpenOptions{Format: c.From, Options: c.ReadOptions, Jobs: c.Jobs, Salvage: c.Salvage}, c.report.Inputs...)
	if err != nil {
		return nil, err
	}
	c.in, c.report.From = in, in.Format.Name
	return in, nil
}

func (c *conversion) copyShare(ctx context.Context, sink *shard.Sink) (_ *model.Ledger, err error) {
	switch {
	case sink.Index < sink.Count && c.Begin != nil:
		err = c.Begin()
	case sink.Index == sink.Count && fileio.Digest(c.files) != c.state: // so all have read the same
		err = fmt.Errorf("%s: has changed since the shards were begun", c.in.Name)
	}
	if err != nil {
		return nil, err
	}
	run := convert.Options{Jobs: c.Jobs, Salvage: c.Salvage, Progress: c.Progress}
	run.Tables, err = c.Cut.Tables(ctx, c.in, run)
	if err != nil {
		return nil, err
	}
	if c.Anonymize {
		run.Tables = append(run.Tables, convert.Anonymize(nil))
	}
	return convert.Copy(ctx, sink, c.in, run)
}

func (c *conversion) conclude(ledger *model.Ledger, commit func() error) error {
	fault.WarnOfIdleDrops(ledger, kinds.Named(text.SplitList(c.Cut.Drop...)...))
	a := &tracecvt.Account{Lossless: !ledger.HasLoss(), Kinds: ledger.Balances(), Notes: ledger.Notes()}
	a.EventsRead, a.EventsWritten = kinds.CountEvents(a.Kinds)
	c.report.Ledger = a
	rejection := tracefiles.CheckSalvaged(c.in, ledger)
	if rejection == nil && c.Strict && ledger.HasLoss() {
		rejection = fmt.Errorf("%s: %w", c.report.Output, tracecvt.ErrLoss)
	}
	if rejection == nil {
		if err := commit(); err != nil {
			return err
		}
	}
	c.stamp(rejection)
	if c.Done != nil {
		c.Done(c.report, rejection)
	}
	return rejection
}

func whatIsLeft(standing *shard.Standing) string {
	const mostListed = 8
	if len(standing.Missing) == 0 {
		return "another task ends the conversion"
	}
	left := strings.Trim(fmt.Sprint(standing.Missing[:min(len(standing.Missing), mostListed)]), "[]")
	if len(standing.Missing) > mostListed {
		left += fmt.Sprintf(" and %d more", len(standing.Missing)-mostListed)
	}
	if standing.HasStrangers {
		left += "; shards made from another input, or with other flags or another version, do not count"
	}
	return "still to come: " + left
}
