package write

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// The options of the encoder.
const (
	OptionLong     = "otf-long"
	OptionCompress = "otf-compress"
	OptionStreams  = "otf-streams"
)

// neutralKinds are what the encoder takes from any trace.
var neutralKinds = model.KindSet{}.With(
	model.Enter, model.Leave, model.Send, model.Recv, model.MetricSample,
	model.Collective, model.CollectiveBegin, model.CollectiveEnd, model.Transfer, model.TransferEnd,
	model.FileOperation, model.FileBegin, model.FileEnd,
	model.ProgramBegin, model.ProgramEnd, model.ThreadBegin, model.ThreadEnd, model.Comment,
	model.DefString, model.DefNode, model.DefProcess, model.DefLocation, model.DefSourceLine, model.DefRegion,
	model.DefCounter, model.DefGroup, model.DefMetric, model.DefComm, model.DefOperation, model.DefWindow,
	model.DefAttribute, model.DefFile, model.DefHandle, model.DefMarkerClass, model.DefMarker, model.DefRemark,
)

// Holds is what it takes from a trace that was read from OTF.
var Holds = neutralKinds.With(
	model.NativeEvent, model.Unrecognised, model.Snapshot, model.Summary, model.DefRecordType, model.DefNative,
)

// sink writes a trace. The definitions come last, when it is known what the events have used.
type sink struct {
	wire.Printer
	path       string
	stem       string
	compress   bool
	maxStreams int

	*outputDefs
	streams []outStream

	mutex       sync.Mutex
	first, last uint64 // the times of the events; first > last until there is one
}

type outStream struct {
	id        uint32
	locations []loc
}

// Create makes an encoder.
func Create(out model.Output) (model.Sink, error) {
	s := &sink{path: out.Path, compress: out.Options[OptionCompress] == "true", first: math.MaxUint64}
	s.stem, _ = wire.StemOf(out.Path)
	if out.Options[OptionLong] == "true" {
		s.Form = wire.LongForm
	}
	streams, err := strconv.ParseUint(out.Options[OptionStreams], 10, 31)
	if err != nil {
		return nil, fmt.Errorf("--%s wants a number of streams, not %q", OptionStreams, out.Options[OptionStreams])
	}
	s.maxStreams = int(streams)
	return s, nil
}

func (s *sink) Needs(defs *model.Definitions) model.Needs {
	// OTF has no records of tasks, and otfprofile aborts on a leave without its enter.
	kinds, calls := neutralKinds, model.CallsOneStack
	if defs.Header.Format == schema.FormatName {
		kinds, calls = Holds, model.CallsAsRecorded
	}
	return model.Needs{Kinds: kinds, Attributes: kinds, Monotonic: true, Calls: calls, EarlyDetails: true}
}

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	s.Ledger = ledger
	s.outputDefs = newOutputDefs(defs, ledger)
	s.streams = s.sourceStreams()
	if s.maxStreams > 0 {
		s.streams = regroup(s.streams, s.maxStreams, s.topology)
	}
	streams := make([]model.Stream, len(s.streams))
	for i, stream := range s.streams {
		streams[i].Locations = stream.locations
	}
	// Records about the whole trace go to the first process.
	streams[0].Locations = append(slices.Clip(streams[0].Locations), 0)
	return streams, nil
}

// sourceStreams gives each location the stream of its own number, or the one it was read from.
func (s *sink) sourceStreams() []outStream {
	var streams []outStream
	places := map[uint32]int{}
	for _, location := range s.topology.Locations() {
		id := s.token(location.Value())
		if kept, ok := s.details.find(schema.DetailStream, location.Value()); ok {
			id = uint32(kept.Bits)
		}
		if id == 0 {
			continue
		}
		if _, known := places[id]; !known {
			places[id] = len(streams)
			streams = append(streams, outStream{id: id})
		}
		streams[places[id]].locations = append(streams[places[id]].locations, location)
	}
	if len(streams) == 0 { // the library cannot open a trace without one
		streams = []outStream{{1, s.topology.Locations()[:1]}}
	}
	return streams
}

// regroup spreads the locations evenly over at most limit streams, neighbours together.
func regroup(streams []outStream, limit int, t *topology.Topology) []outStream {
	var all []loc
	for _, stream := range streams {
		all = append(all, stream.locations...)
	}
	slices.SortStableFunc(all, func(a, b loc) int { return t.Rank(a) - t.Rank(b) })
	streams = make([]outStream, min(limit, len(all)))
	for i := range streams {
		streams[i] = outStream{uint32(i + 1), all[i*len(all)/len(streams) : (i+1)*len(all)/len(streams)]}
	}
	return streams
}

func (s *sink) Open(stream, buffer int) (model.Writer, error) {
	return newWriter(s, s.streams[stream], buffer), nil
}

func (s *sink) cover(first, last uint64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.first, s.last = min(s.first, first), max(s.last, last)
}

// finish writes the rest of a file, and compresses it if that is wanted.
func (s *sink) finish(file *fileio.Appender, kind wire.FileKind) error {
	err := file.Flush()
	if err != nil || !s.compress {
		return err
	}
	return wire.ZipFile(file.Path, kind <= wire.StatsFile && file.Size() > wire.UnsearchedSize)
}

func (s *sink) End(context.Context) error {
	if err := s.writeDefinitions(); err != nil {
		return err
	}
	m := wire.Master{}
	for _, stream := range s.streams {
		for _, location := range stream.locations {
			m[s.token(location.Value())] = stream.id
		}
	}
	return os.WriteFile(s.path, m.Text(), 0o666)
}
