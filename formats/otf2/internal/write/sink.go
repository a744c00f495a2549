package write

import (
	"cmp"
	"context"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// sink writes an archive: the files of each location side by side, and the definitions last,
// when the counts and times of the events are known.
type sink struct {
	archive wire.Archive
	anchor  wire.Anchor
	ledger  *model.Ledger

	defs *model.Definitions // a clone, completed to what OTF2 demands
	origin
	// keepsUnknown says that the source's bytes can be written as they are.
	keepsUnknown bool

	*numbering
	router      *router
	regionCodes []uint64 // by reference; see regionCode
	// operationKey is the attribute for the names of operations that OTF2 has no code for.
	operationKey model.Ref[model.Attribute]
	// These two are set if the source is not OTF2.
	emptyText model.Ref[model.String]
	isCreated []atomic.Bool // by handle: an event creates it

	streams  []model.Stream
	results  []streamResult
	comments comments
}

// origin says how much of the source is taken as it is.
type origin struct {
	// isOTF2 keeps the source's own records, its storage settings and the ids of its locations.
	isOTF2 bool
	// isCopy keeps all its definitions too, with their ids, order and faults. A cut is no copy.
	isCopy bool
	// suitsConsumers adds what the tools behind OTF2 rely on.
	suitsConsumers bool
}

func originOf(defs *model.Definitions) origin {
	isOTF2 := defs.Header.Format == schema.FormatName
	isCopy := isOTF2 && !defs.Header.IsCut && !hasBrokenInterComm(defs)
	return origin{isOTF2: isOTF2, isCopy: isCopy, suitsConsumers: !isOTF2 || provenance.Of(defs).IsForReplay}
}

// hasBrokenInterComm finds the one fault that a copy must not repeat, since otf2-print crashes on
// it: an inter-communicator with a side whose ranks cannot be resolved.
func hasBrokenInterComm(defs *model.Definitions) bool {
	isBroken := func(side *model.Group) bool {
		return side.Type != model.GroupSelf && (side.Type != model.GroupRanks || len(side.Unresolved) > 0)
	}
	for _, comm := range defs.Comms.All() {
		if comm.Remote != 0 && (isBroken(defs.Groups.At(comm.Group)) || isBroken(defs.Groups.At(comm.Remote))) {
			return true
		}
	}
	return false
}

// streamResult is what a writer leaves for the definitions. A shard saves the exported fields.
type streamResult struct {
	Events           uint64
	Earliest, Latest uint64 // of any record
	HasSnapshotFile  bool
	Snapshots        uint32
	Programs         []program
	Classes          [][]counterRef // see joiner
	metrics          []localMetric  // its mapping table, made of those
}

// Create makes an encoder.
func Create(out model.Output) (model.Sink, error) {
	return &sink{archive: wire.ArchiveAt(out.Path), anchor: wire.UsualAnchor(), comments: comments{folder: out.Scratch}}, nil
}

// TakenKinds returns what the encoder takes from an OTF2 archive, or from any other trace.
func TakenKinds(isOTF2 bool) model.KindSet {
	kinds := model.KindSet{}.With(model.Comment, model.DefOperation, model.DefRemark)
	for kind := range model.Kinds() {
		if schema.LayoutsByKind[kind] != nil {
			kinds = kinds.With(kind)
		}
	}
	if isOTF2 {
		kinds = kinds.With(model.Unrecognised, model.Snapshot, model.DefRecordType, model.DefNative)
	}
	return kinds
}

func (*sink) Needs(defs *model.Definitions) model.Needs {
	isOTF2 := originOf(defs).isOTF2
	kinds := TakenKinds(isOTF2)
	// OTF2 holds calls as they are recorded, so they mean the same there as in the source.
	return model.Needs{Kinds: kinds, Attributes: kinds.Without(model.Comment), Monotonic: !isOTF2}
}

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	ensureLocation(defs)
	s.defs = defs.Clone()
	s.ledger = ledger
	s.origin = originOf(defs)
	if s.isOTF2 {
		schema.KeepStorage(&s.anchor, &defs.Header)
		s.keepsUnknown = !slices.Contains(defs.Header.Storage, model.Setting{Name: schema.SettingByteOrder, Value: schema.ValueBigEndian})
	}
	s.describe(&defs.Header)
	c := newCompleter(s.defs, ledger, s.origin)
	c.complete()
	if s.suitsConsumers {
		c.suitConsumers()
		s.emptyText = s.defs.Intern("")
		s.isCreated = make([]atomic.Bool, s.defs.Handles.Len()+1)
	}
	s.operationKey = c.operationKey()
	s.numbering = newNumbering(s.defs, s.origin, c.leading())
	s.router = newRouter(c, s.numbering, ledger)
	for _, id := range s.ids[model.DefRegion] {
		s.regionCodes = append(s.regionCodes, regionCode(id))
	}
	s.divide()
	return s.streams, os.MkdirAll(s.archive.Folder, 0o777)
}

// ensureLocation adds a location to a trace without any, which OTF2's tools would reject.
func ensureLocation(defs *model.Definitions) {
	isCopy := originOf(defs).isCopy
	for _, location := range defs.Locations.All() {
		if location.State != model.Undefined || !isCopy {
			return
		}
	}
	defs.Locations.Add(model.Location{})
}

// divide gives each location id a stream, in ascending order like the decoder.
func (s *sink) divide() {
	var locations []topology.Loc
	for ref, location := range s.defs.Locations.All() {
		if location.State != model.Undefined || !s.isCopy {
			locations = append(locations, ref)
		}
	}
	ids := s.ids[model.DefLocation]
	slices.SortStableFunc(locations, func(a, b topology.Loc) int { return cmp.Compare(ids[a], ids[b]) })
	for start, end := 0, 1; start < len(locations); end++ {
		if end == len(locations) || ids[locations[end]] != ids[locations[start]] {
			s.streams = append(s.streams, model.Stream{Locations: locations[start:end:end]})
			start = end
		}
	}
	if !s.isOTF2 {
		s.streams = append(s.streams, model.Stream{Locations: []topology.Loc{0}})
	}
	s.results = make([]streamResult, len(s.streams))
	s.comments.lanes = len(s.streams)
}

func (s *sink) pathOf(stream int, ending string) string {
	return s.archive.Location(s.ids[model.DefLocation][s.streams[stream].Locations[0]], ending)
}

func (s *sink) End(context.Context) error {
	if !s.isOTF2 || !s.isCopy && !s.defs.Clock.HasRange {
		s.coverEvents()
	}
	if s.suitsConsumers {
		s.flagHandles()
		s.definePrograms()
	}
	if !s.isOTF2 {
		s.defineClasses()
	}
	s.router.defineFallback()
	s.remarksToMarkers()
	s.numberAdded()
	s.strings.EmptyTheRest(s.defs, TakenKinds(s.isOTF2).Without(model.DefOperation))
	for i, stream := range s.streams {
		if stream.Locations[0] == 0 {
			continue
		}
		s.anchor.Locations += uint64(len(stream.Locations))
		for _, location := range stream.Locations {
			s.defs.Locations.At(location).Events = s.results[i].Events
		}
	}
	if err := cmp.Or(s.completeSnapshots(), s.writeDefinitions()); err != nil {
		return err
	}
	anchor := fileio.Appender{Path: s.archive.Anchor, Buffer: s.anchor.Bytes()}
	return anchor.Flush()
}

// Close removes the scratch file of the comments.
func (s *sink) Close() error { return s.comments.close() }

// coverEvents sets the clock's range to all that was written or declared.
func (s *sink) coverEvents() {
	clock := &s.defs.Clock
	start, end := uint64(math.MaxUint64), uint64(0)
	if clock.HasRange {
		start = clock.Start
		end = relate.Plus(clock.Start, clock.Length)
		if end-start != clock.Length {
			s.ledger.Add(model.FieldLost, 0, rangeClamped)
		}
	}
	for _, result := range s.results {
		start, end = min(start, result.Earliest), max(end, result.Latest)
	}
	start = min(start, end)
	clock.Wall = clock.WallAt(start)
	clock.Start = start
	clock.Length = end - start
	clock.HasRange = true
}

// completeSnapshots gives every location a snapshot file if any has one, as readers demand.
func (s *sink) completeSnapshots() error {
	var started uint64
	for _, result := range s.results {
		started += uint64(result.Snapshots)
	}
	if !slices.ContainsFunc(s.results, func(r streamResult) bool { return r.HasSnapshotFile }) {
		s.anchor.Snapshots = 0
		return nil
	}
	s.anchor.Snapshots = uint32(max(min(uint64(s.anchor.Snapshots), started), 1))
	var err error
	for i, result := range s.results {
		if !result.HasSnapshotFile && err == nil {
			err = s.writeEmpty(s.pathOf(i, wire.SnapshotFile))
		}
	}
	return err
}

func (s *sink) writeEmpty(path string) error {
	return wire.NewChunkFile(path, wire.MinChunkSize, 0).Close()
}
