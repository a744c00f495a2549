package main

import (
	"fmt"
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

func init() { cobra.EnableCommandSorting = false } // the groups have their own order

// newRootCommand also returns a flag that is set once the command line has been accepted.
func newRootCommand() (root *cobra.Command, started *bool) {
	started = new(bool)
	root = &cobra.Command{
		Use:   "tracecvt",
		Short: "Convert, cut, check and summarise HPC event traces",
		Long: `tracecvt reads OTF2, OTF, VTF3, EZTrace, TAU, Paraver and Chrome traces. It converts and cuts them,
also for free viewers and as tables, and shows where their time goes. It says what a conversion
loses, and never leaves a partial output.

Exit status: 0 done; 1 failed; 2 wrong usage; 3 it ran and the answer is no.`,
		Example: `  tracecvt info traces.otf2
  tracecvt overview traces.otf2 run.html
  tracecvt convert traces.otf2 out.vtf
  tracecvt convert traces.otf2 out.pftrace --time 40%..60% --ranks 0-3
  tracecvt batch --to otf2 --out-dir converted runs/`,
		Version:            versionText(),
		SilenceErrors:      true,
		SilenceUsage:       true,
		DisableSuggestions: true, // explainVerb has better ones
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := cmd.ValidateRequiredFlags()
			if err != nil {
				return usagef("%w%s", err, byExample(cmd))
			}
			*started = true
			return nil
		},
	}
	root.SetVersionTemplate("tracecvt {{.Version}}\n")
	addGroup(root, "Convert and cut", newConvertCommand(), newBatchCommand(), newMergeCommand(), newSplitCommand())
	addGroup(root, "Look into a trace", newInfoCommand(), newOverviewCommand(), newStatsCommand(), newWaitsCommand(), newDumpCommand())
	addGroup(root, "Check and compare", newCheckCommand(), newDiffCommand())
	addGroup(root, aboutGroup, newFormatsCommand(), newManCommand())
	root.SetHelpCommandGroupID(aboutGroup)
	root.SetCompletionCommandGroupID(aboutGroup)
	root.SetUsageFunc(printUsage)
	root.SetFlagErrorFunc(explainFlag)
	return root, started
}

const aboutGroup = "About tracecvt"

func addGroup(root *cobra.Command, title string, verbs ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, verb := range verbs {
		verb.GroupID = title
		root.AddCommand(verb)
	}
}

// needs accepts between least and most arguments, and otherwise says what is expected.
func needs(least, most int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return usagef("%s takes %s%s", cmd.Name(), what, byExample(cmd))
		}
		return nil
	}
}

// byExample ends a message about a command line with one that is right.
func byExample(cmd *cobra.Command) string {
	first, _, _ := strings.Cut(cmd.Example, "\n")
	return fmt.Sprintf(", as in `%s` (see `%s --help`)", strings.TrimSpace(first), cmd.CommandPath())
}
