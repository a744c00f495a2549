package main

import (
	"context"
	"io"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/internal/analysis/overview"
	"github.com/tracecvt/tracecvt/internal/formats/outputs"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
)

type overviewCommand struct {
	inputFlags
	cut   cutFlags
	force bool
}

func newOverviewCommand() *cobra.Command {
	var c overviewCommand
	cmd := &cobra.Command{
		Use:   "overview IN... OUT",
		Short: "Draw a whole trace as one web page or one picture",
		Long: `Draw a whole trace, however large.

OUT.html is one page of at most 5 MB that needs no network: the timeline of all ranks, the activity
over time, the profile, the communication matrix, the waits and the counters. Dragging a box on it
gives the command that cuts that part for Perfetto. OUT.png is the timeline alone.`,
		Example: `  tracecvt overview traces.otf2 run.html
  tracecvt overview traces.otf2 step.png --time 1.5s..2s --ranks 0-63`,
		Args: needs(2, math.MaxInt, "an input and an output"),
		RunE: func(cmd *cobra.Command, args []string) error {
			inputs, output := args[:len(args)-1], args[len(args)-1]
			return c.suggestSalvage(c.explainOrder(cmd, c.run(cmd, inputs, output), inputs, output))
		},
	}
	c.register(cmd)
	c.registerVerbose(cmd)
	c.registerSalvage(cmd)
	c.cut.register(cmd)
	cmd.Flags().BoolVarP(&c.force, "force", "f", false, "replace an existing output, once the new one is complete")
	return cmd
}

func (c *overviewCommand) run(cmd *cobra.Command, inputs []string, output string) error {
	ending := strings.ToLower(filepath.Ext(output))
	if !slices.Contains([]string{".html", ".htm", ".png"}, ending) {
		return usagef("%s: an overview's name ends in .html or .png, as in %s", output, strings.TrimSuffix(filepath.Clean(output), filepath.Ext(output))+".html")
	}
	shown := overview.Options{PNG: ending == ".png", Flags: traceFlags(cmd.Flags())}
	for _, input := range inputs {
		// The page's command may be run in any folder.
		if absolute, err := filepath.Abs(input); err == nil && input != "-" {
			input = absolute
		}
		shown.Inputs = append(shown.Inputs, input)
	}
	options := outputs.Options{Force: c.force, Keep: tracefiles.Of(inputs...)}
	return outputs.WriteFile(cmd.Context(), output, options, func(ctx context.Context, out io.Writer) error {
		return c.draw(ctx, out, inputs, shown)
	})
}

// traceFlags spells the flags that were given, except those that do not change what is read.
func traceFlags(flags *pflag.FlagSet) (words []string) {
	flags.Visit(func(flag *pflag.Flag) {
		switch list, isList := flag.Value.(pflag.SliceValue); {
		case slices.Contains([]string{"force", "jobs", "quiet"}, flag.Name):
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+flag.Name+"="+value)
			}
		case flag.Value.String() == flag.NoOptDefVal:
			words = append(words, "--"+flag.Name)
		default:
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return words
}

func (c *overviewCommand) draw(ctx context.Context, out io.Writer, inputs []string, shown overview.Options) error {
	in, err := c.open(ctx, inputs...)
	if err != nil {
		return err
	}
	defer in.Close()
	bar := newProgress("drawing", c.quiet)
	defer bar.clear()
	options := c.runOptions(bar)
	// A part keeps the times and ranks of the whole, which are those that a further cut takes.
	c.cut.KeepOrigin = !reflect.ValueOf(c.cut.Cut).IsZero()
	options.Tables, err = c.cut.Tables(ctx, in, options)
	if err != nil {
		return err
	}
	notes, err := overview.Write(ctx, out, in, shown, options)
	bar.clear()
	c.warn(notes)
	return err
}
