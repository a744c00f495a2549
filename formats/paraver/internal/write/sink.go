// Package write is the encoder of Paraver traces.
//
// A record stands at the time of its begin and holds its end, and the header needs the duration.
// The records therefore go to a draft first, with holes for what is not known yet.
package write

import (
	"bufio"
	"context"
	"errors"
	"os"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Holds are the kinds that the encoder writes.
var Holds = model.KindSet{}.With(
	model.Enter, model.Leave, model.Send, model.Recv, model.Irecv, model.CollectiveBegin, model.CollectiveEnd,
	model.MetricSample, model.ProgramBegin, model.ProgramEnd, model.BufferFlush,
	model.DefString, model.DefNode, model.DefProcess, model.DefLocation, model.DefRegion, model.DefCounter,
	model.DefMetric, model.DefGroup, model.DefComm, model.DefAttribute, model.DefOperation,
)

// encoder is the sink.
type encoder struct {
	path     string
	defs     *model.Definitions
	ledger   *model.Ledger
	topology *topology.Topology

	header wire.Header
	pcf    *wire.PCF
	row    wire.Row
	draft  draft
	clock  clock

	threads []thread // by location
	regions regions
	comms   comms
	// metrics has the counter of each value, and attributes the type of each key. Both fill as they are used.
	metrics    [][]*counter
	counters   counters
	attributes []*attribute
	matcher    *relate.Matcher[half]
	flushes    []flushEnd // by time
	line       []byte     // for what goes into a hole
}

// Create makes the encoder. It fits [model.Format.Create].
func Create(out model.Output) (model.Sink, error) { return &encoder{path: out.Path}, nil }

func (*encoder) Needs(defs *model.Definitions) model.Needs {
	needs := model.Needs{
		// A posting decides which send its receive meets.
		Kinds: Holds.With(model.IrecvRequest), Attributes: model.KindSet{}.With(model.Enter),
		Monotonic: true, Nested: true, EarlyDetails: true, Matchable: true,
	}
	// Calls of different types overlap freely in Paraver, and a copy keeps them. That takes a first pass.
	if defs.Header.Format == wire.FormatName {
		needs.Nested, needs.Calls = false, model.CallsMarked
	}
	return needs
}

func (w *encoder) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	w.defs, w.ledger, w.topology = defs, ledger, topology.New(defs)
	w.pcf = wire.NewPCF()
	w.draft.Path = w.path + ".draft"
	w.clock.Clock = defs.Clock
	w.matcher = relate.NewMatcher[half](w.topology)
	w.defineThreads()
	w.defineComms()
	w.defineRegions()
	w.prepareCounters()
	w.attributes = make([]*attribute, defs.Attributes.Len()+1)
	if count := len(defs.Header.Properties); count > 0 {
		ledger.Note(noProperties.Note(model.FieldLost, 0, int64(count), ""))
	}
	return topology.OneStream(defs), nil
}

func (w *encoder) Open(_, _ int) (model.Writer, error) { return stream{w}, nil }

// stream is the encoder as a writer.
type stream struct{ *encoder }

func (s stream) Close() error {
	s.endFlushes(1<<64 - 1)
	for i := range s.threads {
		s.endState(&s.threads[i], s.threads[i].latest)
	}
	for _, lone := range s.matcher.Unmatched() {
		s.ledger.Refuse(&lone.Value.event, halfMessage)
	}
	return s.draft.finish()
}

func (w *encoder) End(ctx context.Context) error {
	w.header.Duration, w.header.Date = w.clock.duration(), w.clock.date()
	w.header.Comms = w.comms.count
	w.chooseDigits()
	err := writeFile(w.path, func(out *bufio.Writer) error {
		_, _ = out.Write(w.header.Append(nil)) // an error stays in out
		_, _ = out.Write(w.comms.lines)
		return w.draft.copyTo(ctx, out, w.appendFraction)
	})
	if err != nil {
		return err
	}
	w.reportCounts()
	for ending, write := range map[string]func(*bufio.Writer){wire.PCFEnding: w.pcf.Write, wire.RowEnding: w.row.Write} {
		err := writeFile(wire.Stem(w.path)+ending, func(out *bufio.Writer) error {
			write(out)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return os.Remove(w.draft.Path)
}

// reportCounts notes what is known only at the end, or is too frequent to be noted each time.
func (w *encoder) reportCounts() {
	for kind, count := range w.clock.rounded {
		if count > 0 {
			w.ledger.Note(timeRounded.Note(model.FieldLost, model.Kind(kind), count, ""))
		}
	}
	if count := w.counters.changed; count > 0 {
		w.ledger.Note(valueChanged.Note(model.FieldLost, model.MetricSample, count, ""))
	}
	for ref, comm := range w.defs.Comms.All() {
		if !w.comms.isWritten[ref] {
			w.ledger.RefuseDefinition(comm, notOfTasks)
		}
	}
}

func writeFile(path string, write func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	err = write(out)
	if err == nil {
		err = out.Flush()
	}
	return errors.Join(err, file.Close())
}
