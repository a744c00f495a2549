package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func newManCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "man DIR",
		Short:   "Write the manual pages into a folder",
		Example: `  tracecvt man ~/.local/share/man/man1`,
		Args:    needs(1, 1, "a folder"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o777); err != nil {
				return err
			}
			return writeManPages(cmd.Root(), args[0])
		},
	}
}

func writeManPages(cmd *cobra.Command, folder string) error {
	for _, verb := range documentedVerbs(cmd) {
		if err := writeManPages(verb, folder); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, pageName(cmd)+".1"), []byte(manPage(cmd)), 0o666)
}

func documentedVerbs(cmd *cobra.Command) (verbs []*cobra.Command) {
	for _, verb := range cmd.Commands() {
		if verb.IsAvailableCommand() {
			verbs = append(verbs, verb)
		}
	}
	return verbs
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

var roffEscapes = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n.", "\n\\&.")

// roff keeps text from being taken for a request, and the signs of a command from being typeset.
func roff(s string) string { return roffEscapes.Replace("\n" + s)[1:] }

// manPage has the groups of the help, which cobra's own pages would lose.
func manPage(cmd *cobra.Command) string {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 \"\" \"tracecvt %s\" \"tracecvt manual\"\n.nh\n.ad l\n", roff(strings.ToUpper(pageName(cmd))), roff(versionText()))
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", roff(pageName(cmd)), roff(cmd.Short), roff(synopsis(cmd)))
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), "\n\n") {
		fmt.Fprintf(&page, ".PP\n%s\n", roff(paragraph))
	}
	list := func(heading string, sections []section) {
		if len(sections) > 0 {
			fmt.Fprintf(&page, ".SH %s\n", heading)
		}
		for _, s := range sections {
			fmt.Fprintf(&page, ".SS %s\n", roff(s.title))
			for _, e := range s.entries {
				fmt.Fprintf(&page, ".TP\n\\fB%s\\fR\n%s\n", roff(strings.TrimSpace(e.term)), roff(e.meaning))
			}
		}
	}
	list("COMMANDS", verbSections(cmd))
	list("OPTIONS", flagSections(cmd))
	if cmd.HasExample() {
		fmt.Fprintf(&page, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	var related []string
	if cmd.HasParent() {
		related = append(related, pageName(cmd.Parent())+"(1)")
	}
	for _, verb := range documentedVerbs(cmd) {
		related = append(related, pageName(verb)+"(1)")
	}
	fmt.Fprintf(&page, ".SH SEE ALSO\n%s\n", roff(strings.Join(related, ", ")))
	return page.String()
}
