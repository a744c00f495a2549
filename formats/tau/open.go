package tau

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// The causes of the notes on records that become no event.
var (
	frameRead    = model.Cause{Code: "user-event-zeros", Reason: "zeros that TAU writes before and after the value of a user event"}
	metadataRead = model.Cause{Code: "metadata-as-property", Reason: "metadata that TAU writes as user events, read as properties"}
	markRead     = model.Cause{Code: "tracer-marks", Reason: "TAU's marks of the start and the end of a file, and of the end of a flush"}
	notKnown     = model.Cause{Code: "unknown-record", Reason: "records whose kind or parameter has no known meaning"}
)

// fileFacts is what the first pass learns of a file.
type fileFacts struct {
	layout   layout
	meanings ids.Map[meaning] // by slot
	settings []setting
	totals
}

// totals are counted by every run, and kept from the first.
type totals struct {
	earliest, latest                 uint64
	sent, received                   uint64 // in bytes
	frames, metadata, marks, unknown int64
}

// setting is a piece of metadata of one process.
type setting struct {
	node uint16
	model.Setting
}

// decoder reads the files of one trace.
type decoder struct {
	salvage bool
	files   []fileFacts
	gaps    model.Ledger // in the .edf files
}

func open(ctx context.Context, in model.Input) (model.Source, error) {
	d := &decoder{salvage: in.Salvage, files: make([]fileFacts, len(in.Parts))}
	source, err := (&kit.Decoder{Format: formatName, Resolution: 1e6, Parse: d.parse, Finish: d.finish}).Open(ctx, in)
	if err != nil {
		return nil, err
	}
	var sent, received uint64
	for i := range d.files {
		sent += d.files[i].sent
		received += d.files[i].received
	}
	if sent == received || in.Shallow {
		return source, nil
	}
	mended, err := withSentSizes(ctx, source)
	if err != nil {
		return nil, errors.Join(err, source.Close())
	}
	return mended, nil
}

func (d *decoder) finish(defs *model.Definitions, findings *model.Ledger) error {
	// The threads of a process share its .edf, and each has met the same damage there.
	for _, note := range d.gaps.Notes() {
		note.Count = 1
		findings.Note(note)
	}
	note := func(cause model.Cause, effect model.Effect, kind model.Kind, count int64) {
		if count > 0 {
			findings.Note(cause.Note(effect, kind, count, ""))
		}
	}
	var earliest, latest uint64 = math.MaxUint64, 0
	for i := range d.files {
		t := &d.files[i].totals
		earliest, latest = min(earliest, t.earliest), max(latest, t.latest)
		note(frameRead, model.Rewritten, model.MetricSample, t.frames)
		note(metadataRead, model.Rewritten, model.MetricSample, t.metadata)
		note(markRead, model.Rewritten, model.NativeEvent, t.marks)
		note(notKnown, model.Dropped, model.Unrecognised, t.unknown)
	}
	if earliest <= latest {
		defs.Clock.Start, defs.Clock.Length, defs.Clock.HasRange = earliest, latest-earliest, true
	}
	if isDate(earliest) {
		defs.Clock.Wall = time.UnixMicro(int64(earliest)).UTC()
	}
	d.defineMetadata(defs)
	return nil
}

// defineMetadata gives each process the metadata in which it differs from the trace, which has
// the first value of each key.
func (d *decoder) defineMetadata(defs *model.Definitions) {
	ofTrace := map[string]string{}
	for _, property := range defs.Header.Properties {
		ofTrace[property.Name] = property.Value
	}
	defs.Header.Creator = "TAU"
	if version := ofTrace["TAU Version"]; version != "" {
		defs.Header.Creator += " " + version
	}
	processes := topology.New(defs).Processes
	for i := range d.files {
		for _, s := range d.files[i].settings {
			if s.Value != ofTrace[s.Name] && int(s.node) < len(processes) {
				defs.Properties.Add(model.Property{
					Owner: processes[s.node].Ref.Value(), Name: defs.Intern(s.Name), Value: defs.Intern(s.Value).Value(),
				})
			}
		}
		d.files[i].settings = nil
	}
}
