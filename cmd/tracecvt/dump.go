package main

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/internal/analysis/dump"
	"github.com/tracecvt/tracecvt/model"
)

type dumpCommand struct {
	inputFlags
	cut    cutFlags
	asJSON bool
}

func newDumpCommand() *cobra.Command {
	var d dumpCommand
	cmd := &cobra.Command{
		Use:   "dump IN...",
		Short: "Print every record on one line",
		Long: `Print the definitions, and then the events in time order, one on each line.

An event line holds the time in ticks, the location, the kind and the fields. A reference shows
as "name"<id>.`,
		Example: `  tracecvt dump traces.otf2 | less
  tracecvt dump traces.otf2 --ranks 3 --time ..10ms
  tracecvt dump --json run.otf | jq 'select(.kind == "Send") | .bytes'`,
		Args: oneTrace,
		RunE: func(cmd *cobra.Command, paths []string) error { return d.suggestSalvage(d.run(cmd.Context(), paths)) },
	}
	d.register(cmd)
	d.registerVerbose(cmd)
	d.registerSalvage(cmd)
	d.cut.register(cmd)
	cmd.Flags().BoolVar(&d.asJSON, "json", false, "print JSON Lines")
	return cmd
}

func (d *dumpCommand) run(ctx context.Context, paths []string) error {
	in, err := d.open(ctx, paths...)
	if err != nil {
		return err
	}
	defer in.Close()
	options := d.runOptions(nil)
	options.Tables, err = d.cut.Tables(ctx, in, options)
	if err != nil {
		return err
	}
	notes, err := dump.Write(ctx, os.Stdout, in, d.asJSON, options)
	// A dump shows ticks and locations, which no cut changes.
	d.warn(slices.DeleteFunc(notes, func(n model.Note) bool { return n.Code == "ranks-renumbered" || n.Code == "origin-moved" }))
	return err
}
