package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/kinds"
)

// cutFlags are the flags of every verb that can work on a part of a trace.
type cutFlags struct{ tracecvt.Cut }

// register also adds their syntax to the checks that the command already makes before it runs.
func (c *cutFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.Time, "time", "", "keep this `window`, counted from the trace's start: 1.5s..2s, ..300ms, 40%..60%")
	flags.StringArrayVar(&c.Ranks, "ranks", nil, "keep these `ranks` with all their threads: 0-3,7")
	flags.StringArrayVar(&c.Locations, "locations", nil, "keep the locations with these ids or name `patterns`")
	flags.StringArrayVar(&c.Regions, "regions", nil, "keep only the calls of regions that match these `patterns`: 'MPI_*,main'")
	flags.StringArrayVar(&c.ExcludeRegions, "exclude-regions", nil, "remove the calls of regions that match these `patterns`")
	flags.StringArrayVar(&c.Drop, "drop", nil, "remove these `kinds` of records: "+strings.Join(kinds.DropClasses(), ", "))
	flags.BoolVar(&c.KeepOrigin, "keep-origin", false, "keep the whole trace's rank numbers and time origin in tables, viewers and stats")
	flags.BoolVar(&c.CorrectClocks, "correct-clocks", false, "delay each process until no message arrives before it was sent")
	flags.BoolVar(&c.AlignClocks, "align-clocks", false, "shift each process as a whole, by the clock offset and drift that its messages show")
	flags.StringVar(&c.Resolution, "resolution", "", "take the clock to count so many `ticks` a second, whatever the trace declares: 1e9")
	flags.BoolVar(&c.Repair, "repair", false, "mend what check calls an error, and wild timestamps; implies --salvage")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("drop", cobra.FixedCompletions(kinds.DropClasses(), cobra.ShellCompDirectiveNoFileComp)))

	earlier := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		// An unset variable in a script must not silently select the whole trace.
		if flags.Changed("time") && c.Time == "" {
			return usagef("--time: the window is empty")
		}
		if flags.Changed("resolution") && c.Resolution == "" {
			return usagef("--resolution: the number is empty")
		}
		if c.Repair && flags.Lookup("salvage") != nil {
			cobra.CheckErr(flags.Set("salvage", "true"))
		}
		if err := c.Validate(); err != nil || earlier == nil {
			return err
		}
		return earlier(cmd, args)
	}
}
