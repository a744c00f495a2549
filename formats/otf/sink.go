package otf

import (
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// sink writes a trace. The definitions come last, when it is known what the events have used.
type sink struct {
	printer
	path       string
	stem       string
	compress   bool
	maxStreams int

	*catalog
	streams []outStream

	mutex       sync.Mutex
	first, last uint64 // the times of the events; first > last until there is one
}

type outStream struct {
	id        uint32
	locations []loc
}

func create(out model.Output) (model.Sink, error) {
	s := &sink{path: out.Path, compress: out.Options[optionCompress] == "true", first: math.MaxUint64}
	s.stem, _ = stemOf(out.Path)
	if out.Options[optionLong] == "true" {
		s.form = longForm
	}
	streams, err := strconv.ParseUint(out.Options[optionStreams], 10, 31)
	if err != nil {
		return nil, fmt.Errorf("--%s wants a number of streams, not %q", optionStreams, out.Options[optionStreams])
	}
	s.maxStreams = int(streams)
	return s, nil
}

func (s *sink) Needs(defs *model.Definitions) model.Needs {
	kinds := neutralKinds
	if defs.Header.Format == formatName {
		kinds = kinds.With(ownKinds...)
	}
	return model.Needs{Kinds: kinds, Attributes: kinds, Monotonic: true, EarlyDetails: true}
}

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	s.ledger, s.catalog = ledger, newCatalog(defs, ledger)
	if s.streams = s.sourceStreams(); s.maxStreams > 0 {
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
		if noted, ok := s.notes.find(noteStream, location.Value()); ok {
			id = uint32(noted.Bits)
		}
		if id == 0 {
			continue
		}
		if _, known := places[id]; !known {
			places[id], streams = len(streams), append(streams, outStream{id: id})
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
func (s *sink) finish(file *fileio.Appender, kind fileKind) error {
	if err := file.Flush(); err != nil || !s.compress {
		return err
	}
	return zipFile(file.Path, kind <= statsFile && file.Size() > unsearchedSize)
}

func (s *sink) End(context.Context) error {
	if err := s.writeDefinitions(); err != nil {
		return err
	}
	m := master{}
	for _, stream := range s.streams {
		for _, location := range stream.locations {
			m[s.token(location.Value())] = stream.id
		}
	}
	return os.WriteFile(s.path, m.text(), 0o666)
}
