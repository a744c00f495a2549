package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/selection"
	"github.com/tracecvt/tracecvt/model"
)

// cutFlags are the flags of every verb that can work on a part of a trace.
type cutFlags struct{ spec selection.Spec }

// register also adds validate to the checks that the command already makes before it runs.
func (c *cutFlags) register(cmd *cobra.Command) {
	flags, spec := cmd.Flags(), &c.spec
	flags.StringVar(&spec.Time, "time", "", "keep this `window`, counted from the trace's start: 1.5s..2s, ..300ms, 40%..60%")
	flags.StringArrayVar(&spec.Ranks, "ranks", nil, "keep these `ranks` with all their threads: 0-3,7")
	flags.StringArrayVar(&spec.Locations, "locations", nil, "keep the locations with these ids or name `patterns`")
	flags.StringArrayVar(&spec.Regions, "regions", nil, "keep only the calls of regions that match these `patterns`: 'MPI_*,main'")
	flags.StringArrayVar(&spec.ExcludeRegions, "exclude-regions", nil, "remove the calls of regions that match these `patterns`")
	flags.StringArrayVar(&spec.Drop, "drop", nil, "remove these `kinds` of records: "+strings.Join(selection.Classes(), ", "))
	flags.BoolVar(&spec.CorrectClocks, "correct-clocks", false, "delay each process until no message arrives before it was sent")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("drop", cobra.FixedCompletions(selection.Classes(), cobra.ShellCompDirectiveNoFileComp)))

	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not silently select the whole trace.
		if flags.Changed("time") && spec.Time == "" {
			return usagef("--time: the window is empty")
		}
		if err := c.validate(); err != nil || earlier == nil {
			return err
		}
		return earlier(cmd, args)
	}
}

// validate checks the syntax of the flags, before any file is opened.
func (c *cutFlags) validate() error {
	if err := c.spec.Validate(); err != nil {
		return usagef("%v", err)
	}
	return nil
}

// tables returns fresh tables for one trace, and none if no flag is set.
func (c *cutFlags) tables(ctx context.Context, in *formats.Trace, options convert.Options) ([]*convert.Table, error) {
	tables, err := c.spec.Tables(ctx, in, options)
	if _, namesAFile := errors.AsType[*model.DamageError](err); err != nil && !namesAFile {
		err = fmt.Errorf("%s: %w", in.Name, err)
	}
	return tables, err
}
