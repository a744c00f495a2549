package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// source is an open trace. Each file of events, snapshots or summaries is one of its streams.
type source struct {
	master       model.Part
	defs         model.Definitions
	findings     model.Ledger
	salvage      bool
	lacksMaster  bool
	hadFirstPass bool
	files        []*streamFile

	tokens [wire.SpaceCount]ids.Map[uint32]
	locals map[uint32]map[token]uint32 // by stream

	// What readers look up. The slices are indexed by the reference that a token resolves to.
	topology      *topology.Topology
	ranks         *topology.Ranks
	commOf        []commRef
	windowOf      []model.Ref[model.Window]
	opOf          []model.CollectiveOp
	counterTypes  []model.Type
	instances     map[instanceKey]model.Ref[model.Metric]
	handles       map[handleKey]model.Ref[model.Handle]
	recordTypes   [wire.CodeCount]model.Ref[model.RecordType]
	sclKey        model.Ref[model.Attribute]
	hasBareLeaves bool // some Leave names no function
	leavesAreBare bool // most do not
}

type handleKey struct {
	file   model.Ref[model.File]
	handle uint64
}

type instanceKey struct {
	recorder loc
	class    model.Ref[model.Metric]
}

type streamFile struct {
	wire.FileID
	part      model.Part
	seen      []uint32 // the processes that have records in it, if the first pass ran
	locations []loc
	guests    map[uint32]loc // for processes that have events in another file too
}

// Open reads the definitions of the trace whose master file is given, and makes the first pass.
func Open(ctx context.Context, in model.Input) (model.Source, error) {
	s := &source{
		master: in.Parts[0], salvage: in.Salvage, locals: map[uint32]map[token]uint32{},
		instances: map[instanceKey]model.Ref[model.Metric]{}, handles: map[handleKey]model.Ref[model.Handle]{},
	}
	s.defs.Header.Format = schema.FormatName
	m, err := wire.ReadMaster(in.Parts[0], s.salvage, &s.findings)
	s.lacksMaster = err != nil
	err = s.tolerate(err)
	if err != nil {
		return nil, err
	}
	s.hadFirstPass = !in.Shallow || s.lacksMaster // only the events tell the processes of a stream then
	raw, err := s.findStreams(ctx, m)
	if err != nil {
		return nil, err
	}
	b := newBuilder(s, raw)
	b.declare()
	if err := b.define(); err != nil {
		return nil, fmt.Errorf("%s: %w", in.Parts[0].Path, err)
	}
	found := new(newSkimmed())
	if s.hadFirstPass {
		found, err = s.firstPass(ctx, in)
		if err != nil {
			return nil, err
		}
	}
	b.complete(m, found)
	return s, nil
}

// findStreams lists the files of events and the like, and reads those of definitions.
func (s *source) findStreams(ctx context.Context, m wire.Master) ([]*rawDef, error) {
	stem, _ := wire.StemOf(s.master.Path)
	paths, err := wire.FindFiles(s.master)
	if err != nil {
		return nil, err
	}
	streams, members := m.ByStream()
	if s.lacksMaster {
		streams = wire.EventStreams(paths)
	} else {
		s.warnOfUnlisted(paths, members)
	}
	raw, err := s.loadDefinitions(ctx, paths, streams)
	if err != nil {
		return nil, err
	}
	hasGlobal := paths[wire.FileID{Stream: 0, Kind: wire.DefsFile}] != ""
	if slices.ContainsFunc(raw, (*rawDef).awaitsUnification) || !hasGlobal && wire.Exists(s.master, stem+".uctl") {
		return nil, fmt.Errorf("%s: %w", s.master.Path, wire.ErrNotUnified)
	}
	if !hasGlobal {
		fault.Warn(&s.findings, noGlobalDefinitions, 1, wire.FileID{Stream: 0, Kind: wire.DefsFile}.Path(stem))
	}
	hasAny := func(kind wire.FileKind) bool {
		return slices.ContainsFunc(streams, func(stream uint32) bool { return paths[wire.FileID{Stream: stream, Kind: kind}] != "" })
	}
	isProfile := !hasAny(wire.EventsFile) && hasAny(wire.StatsFile)
	for kind := wire.EventsFile; kind <= wire.StatsFile; kind++ {
		for _, stream := range streams {
			if id := (wire.FileID{Stream: stream, Kind: kind}); paths[id] != "" {
				err = s.addFile(id, paths[id])
			} else if kind == wire.EventsFile && !isProfile {
				err = &model.DamageError{Path: id.Path(stem), Err: fs.ErrNotExist}
			}
			err = s.tolerate(err)
			if err != nil {
				return nil, err
			}
		}
	}
	return raw, nil
}

func (s *source) addFile(id wire.FileID, path string) error {
	part, err := fileio.Beside(s.master, path)
	switch {
	case err != nil:
		return err
	case part.Size > 0:
		s.files = append(s.files, &streamFile{FileID: id, part: part})
	case id.Kind == wire.EventsFile:
		return &model.DamageError{Path: path, Err: errors.New("file is empty")}
	}
	return nil
}

func (s *source) tolerate(err error) error { return fault.Tolerate(err, s.salvage, &s.findings) }

// complete adds all that the files do not define in so many words.
func (b *builder) complete(m wire.Master, found *skimmed) {
	b.dropPartialRange()
	b.placeLocations(m)
	b.adopt(found)
	b.readAttributes()
	communicates := slices.Contains(found.codes[wire.EvSend:wire.EvReceive+1], true) || slices.Contains(found.codes[wire.EvCollective:wire.EvEndCollective+1], true)
	b.addCommunicators(b.addProcesses(), communicates)
	b.addHosts()
	b.addWindows(found)
	b.addMetrics()
	b.nameCollectives()
	b.topology = topology.New(&b.defs)
	b.ranks = topology.NewRanks(b.topology)
	b.keepParents(b.topology)
	b.keepStreams(m)
}

func (s *source) scopeOf(stream uint32) scope { return scope{&s.tokens, s.locals[stream]} }

func (s *source) Definitions() *model.Definitions { return &s.defs }

func (s *source) Findings() *model.Ledger { return &s.findings }

func (s *source) Streams() []model.Stream {
	streams := make([]model.Stream, len(s.files))
	for i, file := range s.files {
		streams[i] = model.Stream{Locations: file.locations, Size: file.part.Size}
		if wire.IsZipped(file.part) {
			streams[i].Overhead = wire.InflaterSize
		}
	}
	return streams
}

func (s *source) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	return newReader(s, s.files[stream], options), nil
}

func (s *source) Close() error { return nil }

type (
	loc       = model.Ref[model.Location]
	groupRef  = model.Ref[model.Group]
	commRef   = model.Ref[model.Comm]
	regionRef = model.Ref[model.Region]
	lineRef   = model.Ref[model.SourceLine]
)
