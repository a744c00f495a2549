package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const helpWidth = 100

// The annotations of a flag that decide its group.
const (
	ofFormat     = "of-format"
	needsProfile = "needs-profile"
)

// flagGroups are the flags that several verbs share, in the order of the help. A verb's own come first.
var flagGroups = []struct {
	title string
	names []string
}{
	{"Output", []string{"to", "force", "anonymize", "anonymize-map", "for-replay"}},
	{"Keep a part", []string{"time", "ranks", "locations", "regions", "exclude-regions", "drop", "keep-origin"}},
	{"Mend the input", []string{"salvage", "repair", "align-clocks", "correct-clocks", "resolution"}},
	{"Account for losses", []string{"strict", "verify", "verbose", "report"}},
	{formatsTitle, []string{"from"}},
	{"Running", []string{"jobs", "shard", "quiet", "help", "version"}},
}

const formatsTitle = "Formats"

// section is a list in the help or in a manual page.
type section struct {
	title   string
	entries []entry
}

type entry struct{ term, meaning string }

func verbSections(cmd *cobra.Command) (sections []section) {
	for _, verb := range cmd.Commands() {
		if verb.Hidden || verb.Name() == cobra.ShellCompRequestCmd {
			continue
		}
		title := verb.GroupID
		if title == "" {
			title = "Commands"
		}
		sections = addEntry(sections, title, entry{verb.Name(), verb.Short})
	}
	return sections
}

func flagSections(cmd *cobra.Command) (sections []section) {
	var rest []*pflag.Flag
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { rest = append(rest, flag) })
	for _, group := range flagGroups {
		take := func(isMember func(*pflag.Flag) bool) {
			rest = slices.DeleteFunc(rest, func(flag *pflag.Flag) bool {
				if isMember(flag) {
					sections = addFlag(sections, group.title, flag)
				}
				return isMember(flag)
			})
		}
		for _, name := range group.names {
			// The --strict of check is about warnings, and there is no ledger.
			take(func(flag *pflag.Flag) bool { return flag.Name == name && (name != "strict" || cmd.Name() != "check") })
		}
		if group.title == formatsTitle {
			take(func(flag *pflag.Flag) bool { return flag.Annotations[ofFormat] != nil })
		}
	}
	var own []section
	for _, flag := range rest {
		own = addFlag(own, "Flags of "+cmd.Name(), flag)
	}
	return append(own, sections...)
}

func addFlag(sections []section, title string, flag *pflag.Flag) []section {
	value, meaning := pflag.UnquoteUsage(flag)
	term := "    --" + flag.Name
	if flag.Shorthand != "" {
		term = "-" + flag.Shorthand + ", --" + flag.Name
	}
	if value != "" {
		term += " " + strings.ToUpper(strings.Replace(value, "string", "value", 1))
	}
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
		meaning += " (default: " + flag.DefValue + ")"
	}
	if _, needs := flag.Annotations[needsProfile]; needs {
		title += ", with --profile"
	}
	if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
		meaning += " (required)"
	}
	return addEntry(sections, title, entry{term, meaning})
}

func addEntry(sections []section, title string, e entry) []section {
	at := slices.IndexFunc(sections, func(s section) bool { return s.title == title })
	if at < 0 {
		return append(sections, section{title, []entry{e}})
	}
	sections[at].entries = append(sections[at].entries, e)
	return sections
}

func synopsis(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return cmd.CommandPath() + " COMMAND [flags]"
	}
	return cmd.UseLine()
}

// printUsage writes all of the help that follows a command's description.
func printUsage(cmd *cobra.Command) error {
	w := cmd.OutOrStderr()
	fmt.Fprintf(w, "Usage:\n  %s\n", synopsis(cmd))
	if cmd.HasExample() {
		fmt.Fprintf(w, "\nExamples:\n%s\n", cmd.Example)
	}
	sections := append(verbSections(cmd), flagSections(cmd)...)
	widest := 0
	for _, s := range sections {
		for _, e := range s.entries {
			widest = max(widest, len(e.term))
		}
	}
	for _, s := range sections {
		fmt.Fprintf(w, "\n%s:\n", s.title)
		for _, e := range s.entries {
			for _, line := range fill(strings.Fields(e.meaning), " ", helpWidth-widest-4) {
				fmt.Fprintf(w, "  %-*s  %s\n", widest, e.term, line)
				e.term = ""
			}
		}
	}
	if cmd.HasSubCommands() {
		fmt.Fprintf(w, "\n`%s COMMAND --help` describes a command and its flags.\n", cmd.CommandPath())
	}
	return nil
}

// fill joins items into lines of at most so many columns.
func fill(items []string, separator string, width int) (lines []string) {
	for _, item := range items {
		last := len(lines) - 1
		if last >= 0 && len(lines[last])+len(separator)+len(item) <= width {
			lines[last] += separator + item
		} else {
			lines = append(lines, item)
		}
	}
	return lines
}
