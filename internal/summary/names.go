package summary

import (
	"cmp"
	"strings"

	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// kindNouns and classNouns name records as [counted] takes them. The noun of a kind goes before that of its class.
var (
	kindNouns = map[model.Kind]string{
		model.ContextSample: "sample", model.Send: "send", model.Isend: "send", model.Recv: "receive", model.Irecv: "receive",
		model.ProgramBegin: boundary, model.ProgramEnd: boundary, model.BufferFlush: "buffer flush|buffer flushes",
		model.ThreadTaskCreate: task, model.ThreadTaskSwitch: task, model.ThreadTaskComplete: task,
		model.OmpTaskCreate: task, model.OmpTaskSwitch: task, model.OmpTaskComplete: task,
		model.Measurement: "pause mark", model.Comment: "comment", model.Unrecognised: "unknown record",
	}
	classNouns = map[string]string{
		"calls": "call event", "messages": "MPI request event", "collectives": "collective event", "metrics": "counter sample",
		"parameters": "parameter value", "threads": "thread or lock event|thread and lock events", "rma": "GPU or RMA event",
		"io": "I/O event", "control": "communicator event", "markers": "marker", "native": "tool-specific record",
		"snapshots": "snapshot record", "arrows": "arrow end", "detached": "async call event", "definitions": "definition",
	}
)

const (
	boundary = "program start or end|program starts and ends"
	task     = "task event"
)

func nounOf(k model.Kind) string { return cmp.Or(kindNouns[k], classNouns[k.Class()], "record") }

// isDefinition leaves out markers, which are events to a user.
func isDefinition(k model.Kind) bool { return k.IsDefinition() && k != model.DefMarker }

// counted keeps a number and its noun on one line.
func counted(n int64, noun string) string {
	return strings.Replace(text.Count(n, noun), " ", glue, 1)
}

var formatNames = map[string]string{
	"otf2": "OTF2", "otf": "OTF", "vtf3": "VTF3", "vtf3-binary": "VTF3", "eztrace": "EZTrace", "tau": "TAU", "paraver": "Paraver",
	"perfetto": "Perfetto", "chrome": "Chrome JSON", "paje": "Paje", "csv": "CSV", "parquet": "Parquet", "": "this result",
}

// formatName also takes the formats of a merge, which a plus joins.
func formatName(formats string) string {
	names := strings.Split(formats, "+")
	if len(names) > 2 { // no line has room for them
		return text.Count(len(names), "format")
	}
	for i, name := range names {
		names[i] = cmp.Or(formatNames[name], name)
	}
	return strings.Join(names, " + ")
}

// keeper names a format other than the output's that holds the records of all the notes, or is empty.
func (s *Summary) keeper(notes []model.Note) string {
	format := "otf2"
	for _, n := range notes {
		switch n.Kind.Class() {
		case "arrows", "detached":
			format = "perfetto"
		case "native", "snapshots": // only their own format knows them
			if s.From == s.To || !has(traceFormats, s.From) {
				return ""
			}
			return formatName(s.From)
		}
	}
	if format == s.To || s.To == "" {
		return ""
	}
	return formatName(format)
}

// tableOf names the table that has a kind in its rows.
func tableOf(k model.Kind) string {
	if k.Class() == "detached" {
		return "calls"
	}
	return k.Class()
}
