package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// formatReport describes one format. Its JSON keys are a promise to scripts.
type formatReport struct {
	Name    string       `json:"name"`
	Title   string       `json:"title"`
	Endings []string     `json:"endings"`
	Read    bool         `json:"read"`
	Write   bool         `json:"write"`
	Holds   []string     `json:"holds"`
	Kinds   []model.Kind `json:"kinds"`
	Flags   []string     `json:"flags"`
}

func newFormatsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "formats",
		Short: "List the formats and what each can hold",
		Example: `  tracecvt formats
  tracecvt formats --json | jq '.[] | select(.name == "vtf3").kinds'`,
		Args: needs(0, 0, "no arguments"),
		RunE: func(*cobra.Command, []string) error {
			var reports []formatReport
			for _, format := range formats.All() {
				reports = append(reports, describeFormat(format))
			}
			if asJSON {
				return printJSON(os.Stdout, reports, "  ")
			}
			return printFormats(os.Stdout, reports)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every kind of record")
	return cmd
}

func describeFormat(format *model.Format) formatReport {
	r := formatReport{
		Name: format.Name, Title: format.Title, Endings: format.Endings,
		Read: format.Open != nil, Write: format.Create != nil, Flags: []string{},
	}
	for k := range model.Kinds() {
		if !format.Holds.Has(k) {
			continue
		}
		r.Kinds = append(r.Kinds, k)
		if k.Class() != "definitions" && k.Class() != "native" && !slices.Contains(r.Holds, k.Class()) {
			r.Holds = append(r.Holds, k.Class())
		}
	}
	for _, option := range format.Options {
		r.Flags = append(r.Flags, "--"+option.Name)
	}
	return r
}

func printFormats(w io.Writer, reports []formatReport) error {
	yes := map[bool]string{true: "yes", false: "-"}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FORMAT\tREAD\tWRITE\tENDINGS\tDESCRIPTION")
	for _, r := range reports {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", r.Name, yes[r.Read], yes[r.Write], strings.Join(r.Endings, " "), r.Title)
	}
	fmt.Fprintln(table, "\nFORMAT\tHOLDS, WHOLLY OR IN PART")
	for _, r := range reports {
		if r.Write {
			fmt.Fprintf(table, "%s\t%s\n", r.Name, strings.Join(r.Holds, " "))
		}
	}
	fmt.Fprintln(table, "\nA further .gz or .zst compresses a format that is one file.")
	return table.Flush()
}
