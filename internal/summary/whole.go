package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// Whole returns the ledger in the terms of the report: a line for each reason, with its kinds and its code.
func (s *Summary) Whole() string {
	var out strings.Builder
	switch {
	case s.Input != "" && len(s.Notes) > 0:
		fmt.Fprintf(&out, reading, text.Printable(s.Input))
	case s.Written != nil:
		fmt.Fprintf(&out, "%s: %s\n", text.Printable(s.Written.Path), unglued(s.totals()))
	}
	for notes := slices.Clone(s.Notes); len(notes) > 0; {
		first := notes[0]
		var kinds []string
		notes = slices.DeleteFunc(notes, func(n model.Note) bool {
			alike := n.Effect == first.Effect && n.Code == first.Code && n.Reason == first.Reason && (n.Kind == 0) == (first.Kind == 0)
			if alike {
				kinds = append(kinds, strings.TrimSpace(humanize.Comma(n.Count)+" "+n.Kind.String()))
			}
			return alike
		})
		line := strings.Join(kinds, ", ") + ": " + first.Reason
		if first.Kind == 0 {
			line = first.Reason
			if first.Count > 1 {
				line = kinds[0] + " times: " + line
			}
		}
		if first.Example != "" {
			line += " (" + first.Example + ")"
		}
		fmt.Fprintf(&out, "  %-9s %s\n", first.Effect, text.Printable(line+" ["+first.Code+"]"))
		if first.Code == tooLarge {
			fmt.Fprintf(&out, "  %-9s %s\n", "", s.Split)
		}
	}
	return out.String()
}
