package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// printJSON writes v indented, or on one line if indent is empty.
func printJSON(w io.Writer, v any, indent string) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	return encoder.Encode(v)
}

// unlessClosedPipe passes on a failure to print, unless it only says that the reader has seen enough.
func unlessClosedPipe(err error) error {
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	return err
}

// count spells a number of things, such as "1 event" or "1,200 events".
func count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(n) + " " + thing
}

// printNotes writes one line for each reason, with the kinds that it applies to.
func printNotes(w io.Writer, notes []model.Note) {
	for notes = slices.Clone(notes); len(notes) > 0; {
		first := notes[0]
		var kinds []string
		notes = slices.DeleteFunc(notes, func(n model.Note) bool {
			alike := n.Effect == first.Effect && n.Reason == first.Reason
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
		fmt.Fprintf(w, "  %-9s %s\n", first.Effect, text.Printable(line))
	}
}

// warn prints what a verb that only reads has to say about its input.
func (f *inputFlags) warn(notes []model.Note) {
	if !f.quiet {
		printNotes(os.Stderr, notes)
	}
}
