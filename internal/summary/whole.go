package summary

import (
	"fmt"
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
	for _, alike := range byReason(s.Notes) {
		first := alike[0]
		var kinds []string
		for _, n := range alike {
			kinds = append(kinds, strings.TrimSpace(humanize.Comma(n.Count)+" "+n.Kind.String()))
		}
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

// byReason groups the notes that differ only in their kinds, and keeps their order.
func byReason(notes []model.Note) (groups [][]model.Note) {
	type reason struct {
		effect     model.Effect
		code, text string
		hasKind    bool
	}
	places := map[reason]int{}
	for _, n := range notes {
		key := reason{n.Effect, n.Code, n.Reason, n.Kind != 0}
		place, isPlaced := places[key]
		if !isPlaced {
			place = len(groups)
			places[key] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], n)
	}
	return groups
}
