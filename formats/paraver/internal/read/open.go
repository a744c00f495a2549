// Package read is the decoder of Paraver traces.
package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// CallsOption says where the calls come from. States and events tell the same story twice.
const CallsOption = "paraver-calls"

// CallChoices are the values of CallsOption, the default first.
var CallChoices = []string{"auto", "events", "states"}

var (
	statesSkipped = model.Cause{Code: "states-as-calls", Reason: "states, for which the calls stand (--paraver-calls states reads them instead)"}
	callsSkipped  = model.Cause{Code: "calls-as-states", Reason: "events that enter or leave a call, for which the states stand"}
	noCall        = model.Cause{Code: "argument-without-call", Reason: "callers and arguments at a moment when no call is entered"}
	notKnown      = model.Cause{Code: "unknown-record", Reason: "records of global communication, which Paraver ignores too"}
	noRoot        = model.Cause{Code: "root-unknown", Reason: "collective operations whose root has no record"}
	noNames       = model.Cause{Code: "no-event-names", Reason: "the .pcf file is missing, so most calls and counters have numbers for names"}
	mayBeCut      = model.Cause{Code: "last-line-open", Reason: "the last line has no end, and the trace stops before its declared duration, so the file may be cut short"}
)

// decoder has what the runs over one trace share. The first pass fills it in.
type decoder struct {
	pcf        *wire.PCF
	row        wire.Row
	usesStates bool
	findings   model.Ledger // about the .pcf and the .row

	header wire.Header
	// replaces has the types of calls in which a value ends the call before it.
	replaces map[uint64]bool
	roots    map[commID][]int32 // the task that is the root, for each operation that has one
	totals
}

// totals are counted by every run, and kept from the first.
type totals struct{ states, calls, callEvents, lostArguments, unknown int64 }

// Open reads the definitions of a trace. It fits [model.Format.Open].
func Open(ctx context.Context, in model.Input) (model.Source, error) {
	choice := in.Options[CallsOption]
	d, source, err := open(ctx, in, choice == "states")
	if err != nil || choice == "states" || choice == "events" || d.calls > 0 || d.states == 0 || d.pcf.IsOurs {
		return source, err
	}
	if err := source.Close(); err != nil {
		return nil, err
	}
	_, source, err = open(ctx, in, true)
	return source, err
}

func open(ctx context.Context, in model.Input, usesStates bool) (*decoder, model.Source, error) {
	d := &decoder{pcf: wire.NewPCF(), usesStates: usesStates, replaces: map[uint64]bool{}, roots: map[commID][]int32{}}
	if err := d.load(in, wire.PCFEnding, d.pcf.Take); err != nil {
		return nil, nil, err
	}
	if err := d.load(in, wire.RowEnding, d.row.Take); err != nil {
		return nil, nil, err
	}
	source, err := (&kit.Decoder{Format: wire.FormatName, Resolution: 1e9, Parse: d.parse, Finish: d.finish}).Open(ctx, in)
	return d, source, err
}

// load reads a file beside the .prv, which need not be there.
func (d *decoder) load(in model.Input, ending string, take func(line string) error) error {
	path := wire.Stem(in.Parts[0].Path)
	gaps := kit.Gaps{Path: path + ending, Salvage: in.Salvage, Findings: &d.findings}
	defer gaps.Finish()
	file, err := kit.Companion(in.Parts[0], path, ending)
	switch {
	case err == nil:
		return kit.Lines(file, gaps.Skip, take)
	case !errors.Is(err, fs.ErrNotExist):
		return gaps.Skip(err)
	case ending == wire.PCFEnding:
		fault.Warn(&d.findings, whyNoNames(in.Parts[0]), 1, gaps.Path)
	}
	return nil
}

// whyNoNames points to a .pcf that has lost its .prv, as renaming that leaves it.
func whyNoNames(prv model.Part) model.Cause {
	cause := noNames
	entries, _ := fileio.Siblings(prv, "") // a folder that cannot be listed gives no hint
	for _, entry := range entries {
		stem, isPCF := strings.CutSuffix(entry.Name(), wire.PCFEnding)
		if !isPCF {
			continue
		}
		if _, err := kit.Companion(prv, filepath.Join(filepath.Dir(prv.Path), stem), ".prv"); err != nil {
			cause.Reason += fmt.Sprintf("; if %s is its own, rename the trace to %s.prv", entry.Name(), stem)
			break
		}
	}
	return cause
}

func (d *decoder) finish(defs *model.Definitions, findings *model.Ledger) error {
	findings.Merge(&d.findings)
	if h := &d.header; h.Resolution != 0 {
		defs.Clock = model.Clock{Resolution: h.Resolution, Length: h.Duration, HasRange: true, Wall: h.Date}
	}
	note := func(cause model.Cause, effect model.Effect, kind model.Kind, count int64) {
		if count > 0 {
			findings.Note(cause.Note(effect, kind, count, ""))
		}
	}
	if d.usesStates {
		note(callsSkipped, model.Rewritten, model.NativeEvent, d.callEvents)
	} else {
		note(statesSkipped, model.Rewritten, model.NativeEvent, d.states)
	}
	note(noCall, model.Dropped, model.NativeEvent, d.lostArguments)
	note(notKnown, model.Dropped, model.Unrecognised, d.unknown)
	return nil
}

// Files lists the existing files of the trace at path.
func Files(path string) (files []string) {
	if _, err := fileio.Stat(path); err == nil {
		files = append(files, path)
	}
	for _, ending := range []string{wire.PCFEnding, wire.RowEnding} {
		if file, err := kit.Companion(model.Part{Path: path}, wire.Stem(path), ending); err == nil {
			files = append(files, file.Path)
		}
	}
	return files
}
