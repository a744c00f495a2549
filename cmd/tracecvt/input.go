package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// oneTrace accepts the paths of one trace.
var oneTrace = needs(1, math.MaxInt, "a trace")

// inputFlags are the flags of every verb that reads a trace.
type inputFlags struct {
	from    string
	jobs    int
	quiet   bool
	verbose bool
	salvage bool
	shallow bool // set by a verb that only counts events
	options formatOptions
}

func (f *inputFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.from, "from", "", "read the input as this `format` instead of recognising it")
	flags.IntVarP(&f.jobs, "jobs", "j", 0, "use this `number` of processors (default: all that the job may use)")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "print no progress, warnings or summary")
	f.options.register(flags, true)
	completeFormats(cmd, "from", func(format *model.Format) bool { return format.Open != nil })
	cmd.PreRunE = func(*cobra.Command, []string) error { return f.chooseJobs() }
}

func (f *inputFlags) registerSalvage(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.salvage, "salvage", false, "keep all that can be read of a damaged trace, and close its open calls")
}

func (f *inputFlags) chooseJobs() error {
	// GOMAXPROCS already follows the affinity mask and the cgroup. Slurm may enforce neither.
	allowed := runtime.GOMAXPROCS(0)
	if granted := slurmProcessors(os.Getenv); granted > 0 {
		allowed = min(allowed, granted)
	}
	switch {
	case f.jobs < 0:
		return usagef("--jobs must not be negative")
	case f.jobs == 0:
		f.jobs = allowed
	}
	f.jobs = min(f.jobs, 1024)
	runtime.GOMAXPROCS(min(f.jobs, runtime.NumCPU()))
	return nil
}

func (f *inputFlags) openOptions() formats.OpenOptions {
	return formats.OpenOptions{Format: f.from, Options: f.options.given(), Jobs: f.jobs, Salvage: f.salvage, Shallow: f.shallow}
}

func (f *inputFlags) open(ctx context.Context, paths ...string) (*formats.Trace, error) {
	bar := newProgress("opening", f.quiet)
	defer bar.clear()
	return formats.Open(ctx, f.openOptions(), paths...)
}

// runOptions returns the options of a run that reports to bar, which may be nil.
func (f *inputFlags) runOptions(bar *progress) convert.Options {
	return convert.Options{Jobs: f.jobs, Salvage: f.salvage, Progress: bar.follow()}
}

// suggestSalvage adds the way out to an error about a damaged trace.
func (f *inputFlags) suggestSalvage(err error) error {
	if _, damaged := errors.AsType[*model.DamageError](err); damaged && !f.salvage {
		return fmt.Errorf("%w (--salvage keeps what can be read)", err)
	}
	return err
}

// formatOptions are the flags that the formats declare for their decoders or encoders.
type formatOptions []*pflag.Flag

func (o *formatOptions) register(flags *pflag.FlagSet, reading bool) {
	for _, format := range formats.All() {
		for _, option := range format.Options {
			if option.Reading != reading || flags.Lookup(option.Name) != nil {
				continue
			}
			if option.Default == "false" {
				flags.Bool(option.Name, false, option.Usage)
			} else {
				flags.String(option.Name, option.Default, option.Usage)
			}
			cobra.CheckErr(flags.SetAnnotation(option.Name, ofFormat, []string{format.Name}))
			*o = append(*o, flags.Lookup(option.Name))
		}
	}
}

func (o formatOptions) given() map[string]string {
	values := map[string]string{}
	for _, flag := range o {
		if flag.Changed {
			values[flag.Name] = flag.Value.String()
		}
	}
	return values
}

func completeFormats(cmd *cobra.Command, flag string, fits func(*model.Format) bool) {
	var choices []cobra.Completion
	for _, format := range formats.All() {
		if fits(format) {
			choices = append(choices, cobra.CompletionWithDesc(format.Name, format.Title))
		}
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
