package paje

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// longestInViTE is the longest text that is known to fit its buffer for a line.
const longestInViTE = 4000

var (
	charactersReplaced = model.Cause{
		Code: "characters-replaced", Fields: "text data attributes",
		Reason: "Paje cannot hold double quotes and control characters: they are replaced",
	}
	longText = model.Cause{Code: "text-too-long-for-vite", Reason: "texts of more than 4,000 bytes, which pj_dump reads but ViTE does not"}
)

// escape makes a text fit between double quotes. Paje has no way to escape one, or a line break.
func (w *encoder) escape(kind model.Kind, s string) string {
	safe := strings.ReplaceAll(text.Printable(s), `"`, "'")
	if safe != s {
		w.Ledger.Add(model.FieldLost, kind, charactersReplaced)
	}
	if len(safe) > longestInViTE {
		fault.Warn(w.Ledger, longText, 1, "")
	}
	return safe
}

func (w *encoder) name(name timeline.Name) string {
	return w.names.At(w.Slab, name, func() string { return w.escape(model.DefString, w.Text(name)) })
}

func (w *encoder) text(t timeline.Text) string {
	if t.Name == 0 {
		return w.escape(w.Kind, t.Literal)
	}
	return w.name(t.Name)
}

// appendArgs appends one field of the form "key=value key=value". It must not be empty.
func (w *encoder) appendArgs(out []byte, args []timeline.Arg) []byte {
	out = append(out, ` "`...)
	for i := range args {
		arg := &args[i]
		out = append(append(out, w.name(arg.Key)...), '=')
		if arg.Number.Type == model.TypeNone {
			out = append(out, w.text(arg.Text)...)
		} else {
			out = timeline.AppendNumber(out, arg.Number)
		}
		out = append(out, ' ')
	}
	out[len(out)-1] = '"'
	return out
}

// statePrefix returns a start for the aliases of states, such that no region has an alias for its
// name. pj_dump would take that for a second definition.
func statePrefix(defs *model.Definitions) string {
	length := 1
	for _, region := range defs.Regions.All() {
		name := defs.Text(region.Name)
		if number := strings.TrimLeft(name, "s"); number != "" && strings.Trim(number, "0123456789") == "" {
			length = max(length, len(name)-len(number)+1)
		}
	}
	return strings.Repeat("s", length)
}

// colour depends only on the name, so that it is the same in every trace. MPI has shades of
// red, as in most viewers, and all else has green and blue.
func colour(name string, isMPI bool) string {
	hash := crc32.ChecksumIEEE([]byte(name))
	shade := func(shift int, from, to float64) float64 { return from + (to-from)*float64(byte(hash>>shift))/255 }
	if isMPI {
		return fmt.Sprintf("%.2f %.2f %.2f", shade(0, 0.7, 1), shade(8, 0, 0.6), shade(16, 0, 0.3))
	}
	return fmt.Sprintf("%.2f %.2f %.2f", shade(0, 0, 0.5), shade(8, 0.4, 0.9), shade(16, 0.3, 1))
}
