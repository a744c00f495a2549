package main

import (
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is stamped in by the release build.
var version string

func versionText() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// newRootCommand also returns a flag that is set once the command line has been accepted.
func newRootCommand() (root *cobra.Command, started *bool) {
	started = new(bool)
	root = &cobra.Command{
		Use:   "tracecvt",
		Short: "Convert, cut, check and summarise HPC event traces",
		Long: `tracecvt converts between OTF2, OTF, VTF3 and EZTrace traces, and writes them for free
viewers and as tables. It says what a conversion loses, and never leaves a partial output.

Exit status: 0 done; 1 failed; 2 wrong usage; 3 it ran and the answer is no.`,
		Example: `  tracecvt info traces.otf2
  tracecvt convert traces.otf2 out.vtf
  tracecvt convert traces.otf2 out.pftrace --time 40%..60% --ranks 0-3
  tracecvt batch --to otf2 --out-dir converted runs/`,
		Version:           versionText(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateRequiredFlags()
			*started = err == nil
			return err
		},
	}
	root.SetVersionTemplate("tracecvt {{.Version}}\n")
	root.AddCommand(
		newConvertCommand(),
		newBatchCommand(),
		newMergeCommand(),
		newSplitCommand(),
		newInfoCommand(),
		newDumpCommand(),
		newStatsCommand(),
		newOverviewCommand(),
		newWaitsCommand(),
		newCheckCommand(),
		newDiffCommand(),
		newFormatsCommand(),
		newManCommand(),
	)
	return root, started
}

// needs accepts between least and most arguments, and otherwise says what is expected.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usagef("%s takes %s (see `%s --help`)", cmd.Name(), what, cmd.CommandPath())
		}
		return nil
	}
}

// oneLine folds the suggestions that cobra appends to an error.
func oneLine(message string) string { return strings.Join(strings.Fields(message), " ") }
