package otf

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// source is an open trace. Each file of events, snapshots or summaries is one of its streams.
type source struct {
	defs     model.Definitions
	findings model.Ledger
	salvage  bool
	surveyed bool
	files    []*streamFile

	tokens [spaceCount]tokenTable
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
	recordTypes   [codeCount]model.Ref[model.RecordType]
	sclKey        model.Ref[model.Attribute]
	leavesAreBare bool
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
	fileID
	part      model.Part
	seen      []uint32 // the processes that have records in it, if the survey ran
	locations []loc
	guests    map[uint32]loc // for processes that have events in another file too
}

func open(ctx context.Context, in model.Input) (model.Source, error) {
	s := &source{
		salvage: in.Salvage, surveyed: !in.Shallow, locals: map[uint32]map[token]uint32{},
		instances: map[instanceKey]model.Ref[model.Metric]{}, handles: map[handleKey]model.Ref[model.Handle]{},
	}
	s.defs.Header.Format = formatName
	m, err := readMaster(in.Parts[0], &s.findings)
	if err != nil {
		return nil, err
	}
	raw, err := s.findStreams(ctx, in.Parts[0].Path, m)
	if err != nil {
		return nil, err
	}
	b := newBuilder(s, raw)
	b.declare()
	if err := b.define(); err != nil {
		return nil, fmt.Errorf("%s: %w", in.Parts[0].Path, err)
	}
	found := new(newDiscoveries())
	if !in.Shallow {
		if found, err = s.survey(ctx, in.Jobs); err != nil {
			return nil, err
		}
	}
	b.complete(m, found)
	return s, nil
}

// findStreams lists the files of events and the like, and reads those of definitions.
func (s *source) findStreams(ctx context.Context, path string, m master) ([]*rawDef, error) {
	stem, _ := stemOf(path)
	paths, err := findFiles(stem)
	if err != nil {
		return nil, err
	}
	streams, members := m.byStream()
	raw, err := s.loadDefinitions(ctx, paths, streams)
	if err != nil {
		return nil, err
	}
	hasGlobal := paths[fileID{0, defsFile}] != ""
	if slices.ContainsFunc(raw, (*rawDef).awaitsUnification) || !hasGlobal && exists(stem+".uctl") {
		return nil, fmt.Errorf("%s: %w", path, errNotUnified)
	}
	if !hasGlobal {
		s.findings.Warn("the file of global definitions is missing", 1, fileID{0, defsFile}.path(stem))
	}
	s.warnOfUnlisted(paths, members)
	hasAny := func(kind fileKind) bool {
		return slices.ContainsFunc(streams, func(stream uint32) bool { return paths[fileID{stream, kind}] != "" })
	}
	isProfile := !hasAny(eventsFile) && hasAny(statsFile)
	for kind := eventsFile; kind <= statsFile; kind++ {
		for _, stream := range streams {
			if id := (fileID{stream, kind}); paths[id] != "" {
				err = s.addFile(id, paths[id])
			} else if kind == eventsFile && !isProfile {
				err = &model.DamageError{Path: id.path(stem), Err: fs.ErrNotExist}
			}
			if err = s.tolerate(err); err != nil {
				return nil, err
			}
		}
	}
	return raw, nil
}

func (s *source) addFile(id fileID, path string) error {
	part, err := fileio.Stat(path)
	switch {
	case err != nil:
		return err
	case part.Size > 0:
		s.files = append(s.files, &streamFile{fileID: id, part: part})
	case id.kind == eventsFile:
		return &model.DamageError{Path: path, Err: errors.New("file is empty")}
	}
	return nil
}

func (s *source) tolerate(err error) error { return fault.Tolerate(err, s.salvage, &s.findings) }

// complete adds all that the files do not define in so many words.
func (b *builder) complete(m master, found *discoveries) {
	b.placeLocations(m)
	b.adopt(found)
	b.readAttributes()
	communicates := slices.Contains(found.codes[evSend:evReceive+1], true) || slices.Contains(found.codes[evCollective:evEndCollective+1], true)
	b.addCommunicators(b.addProcesses(), communicates)
	b.addHosts()
	b.addWindows(found)
	b.addMetrics()
	b.nameCollectives()
	b.topology = topology.New(&b.defs)
	b.ranks = topology.NewRanks(b.topology)
	b.noteParents(b.topology)
	b.noteStreams(m)
}

func (s *source) scopeOf(stream uint32) scope { return scope{&s.tokens, s.locals[stream]} }

func (s *source) Definitions() *model.Definitions { return &s.defs }

func (s *source) Findings() *model.Ledger { return &s.findings }

func (s *source) Streams() []model.Stream {
	streams := make([]model.Stream, len(s.files))
	for i, file := range s.files {
		streams[i] = model.Stream{Locations: file.locations, Size: file.part.Size}
		if isZipped(file.part) {
			streams[i].Overhead = inflaterSize
		}
	}
	return streams
}

func (s *source) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	return newReader(s, s.files[stream], options), nil
}

func (s *source) Close() error { return nil }
