// Package write encodes EZTrace traces. It spills all events to a spool. If they are still what was
// read from an EZTrace trace, the recorded events are written back. Otherwise they are translated,
// following a plan of what eztrace_convert can take, and extension records keep the rest.
package write

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// How many bytes are buffered for all threads together, and the bounds for one.
const (
	writeBudget    = 24 << 20
	minWriteBuffer = 1 << 10
	maxWriteBuffer = 256 << 10
)

type (
	location = model.Ref[model.Location]
	fields   = wire.Fields
)

// Decoder is what the encoder has to know of how its files are read.
type Decoder struct {
	Open       func(context.Context, model.Input) (model.Source, error)
	Interprets func(*litl.Event) bool
}

// New returns an encoder.
func New(out model.Output, decoder Decoder) model.Sink { return &encoder{out: out, decoder: decoder} }

// encoder spills the events, in time order, and writes the files at the end.
type encoder struct {
	out      model.Output
	decoder  Decoder
	defs     *model.Definitions
	ledger   *model.Ledger
	topology *topology.Topology
	events   *scratch.Spool
	planner  *planner // nil while the trace may be an unchanged copy, which needs no plan
	// earliest and latest are in ticks.
	earliest, latest uint64
	folder           string // of the rank files
	isScratch        bool
}

func (e *encoder) isCopy() bool { return e.defs.Header.Format == wire.FormatName }

func (e *encoder) Needs(defs *model.Definitions) model.Needs {
	needs := model.Needs{Kinds: wire.Held, Monotonic: true, Matchable: true}
	if defs.Header.Format == wire.FormatName {
		needs.Kinds = needs.Kinds.With(model.NativeEvent, model.Unrecognised)
		needs.Monotonic = false
	}
	needs.Attributes = needs.Kinds
	return needs
}

func (e *encoder) Begin(defs *model.Definitions, ledger *model.Ledger) (_ []model.Stream, err error) {
	e.defs, e.ledger = defs, ledger
	e.topology = topology.New(defs)
	e.earliest = math.MaxUint64
	e.events, err = scratch.NewSpool(e.out.Scratch, 1)
	if err != nil {
		return nil, err
	}
	if !e.isCopy() {
		e.planner, err = newPlanner(defs, e.topology, e.out.Scratch)
		if err != nil {
			return nil, err
		}
	}
	// An archive's processes lie one after the other, so they are written apart first.
	e.isScratch = e.out.Stream != nil
	if e.isScratch {
		e.folder, err = os.MkdirTemp(e.out.Scratch, "tracecvt-")
	} else {
		e.folder = e.out.Path
		err = os.MkdirAll(e.out.Path, 0o777)
	}
	return topology.OneStream(defs), err
}

func (e *encoder) Open(_, _ int) (model.Writer, error) { return spiller{e}, nil }

type spiller struct{ *encoder }

func (p spiller) Write(b *model.Batch) error {
	for i := range b.Events {
		p.earliest, p.latest = min(p.earliest, b.Events[i].Time), max(p.latest, b.Events[i].Time)
	}
	if p.planner != nil {
		if err := p.planner.take(b); err != nil {
			return err
		}
	}
	return p.events.Write(0, b)
}

func (spiller) Close() error { return nil }

func (e *encoder) End(ctx context.Context) error {
	e.earliest = min(e.earliest, e.latest)
	files, err := e.copyRecorded(ctx)
	if errors.Is(err, errChanged) {
		files, err = e.translate(ctx)
	}
	if err != nil || e.out.Stream == nil {
		return err
	}
	return litl.Merge(e.out.Stream, files)
}

func (e *encoder) finishPlan(ctx context.Context) (err error) {
	if e.planner == nil {
		e.planner, err = newPlanner(e.defs, e.topology, e.out.Scratch)
		if err == nil {
			err = e.events.Replay(ctx, 0, e.planner.take)
		}
	}
	if err != nil {
		return err
	}
	return e.planner.finish(ctx)
}

// Close removes the scratch files.
func (e *encoder) Close() (err error) {
	if e.events != nil {
		err = e.events.Close()
		e.events = nil
	}
	if e.planner != nil {
		err = errors.Join(err, e.planner.steps.Close())
		e.planner = nil
	}
	if e.isScratch && e.folder != "" {
		err = errors.Join(err, os.RemoveAll(e.folder))
		e.folder = ""
	}
	return err
}

// newFile starts the file of a process. The label must not come from a name in the trace.
func (e *encoder) newFile(label string, threads int) (*litl.Writer, error) {
	buffer := min(max(writeBudget/max(e.defs.Locations.Len(), 1), minWriteBuffer), maxWriteBuffer)
	file, err := litl.NewWriter(filepath.Join(e.folder, wire.FileStem+label), threads, buffer)
	if err == nil {
		file.Name = wire.FileStem + label
	}
	return file, err
}

func closeAll(files []*litl.Writer) error {
	for _, file := range files {
		if err := file.Close(); err != nil {
			return err
		}
	}
	return nil
}
