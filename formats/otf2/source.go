package otf2

import (
	"cmp"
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

const (
	reasonNoLocalFile   = "locations without local definitions, whose ids and times are taken as global"
	reasonRepeatedTable = "a location has two mapping tables of one type; the first is used"
	reasonApplied       = "mapping tables and clock offsets are applied to the events"
)

// source is an open archive.
type source struct {
	archive archive
	anchor  anchor
	salvage bool

	defs     *model.Definitions
	findings model.Ledger
	indexes  [256]idIndex // by space
	ranks    *topology.Ranks
	events   *layouts
	// snapshotTypes names the records of snapshots, by id.
	snapshotTypes [256]model.Ref[model.RecordType]

	streams []model.Stream
	files   []streamFile
}

// streamFile is the file behind a stream.
type streamFile struct {
	location  model.Ref[model.Location]
	snapshots bool // and not events
	corrected bool // its location has mapping tables or clock offsets
}

func open(ctx context.Context, in model.Input) (model.Source, error) {
	if len(in.Parts) != 1 {
		return nil, errors.New("an OTF2 archive is named by one anchor file")
	}
	s := &source{archive: archiveAt(in.Parts[0].Path), salvage: in.Salvage, defs: &model.Definitions{}, events: eventLayouts}
	var err error
	if s.anchor, err = readAnchor(in.Parts[0]); s.tolerate(err) != nil {
		return nil, err
	}
	if s.defs.Header = s.anchor.header(); s.anchor.hasExperimentalSampling() {
		s.events = eventLayouts.without(idContextSample)
	}
	if err := newLoader(s).load(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *source) tolerate(err error) error { return fault.Tolerate(err, s.salvage, &s.findings) }

func (s *source) Definitions() *model.Definitions { return s.defs }

func (s *source) Findings() *model.Ledger { return &s.findings }

func (s *source) Streams() []model.Stream { return s.streams }

func (*source) Close() error { return nil }

// recorders returns the locations that have files, by ascending id as otf2-print breaks ties.
func (s *source) recorders() []model.Ref[model.Location] {
	var locations []model.Ref[model.Location]
	for ref, l := range s.defs.Locations.All() {
		if l.State != model.Undefined && s.indexes[model.DefLocation].find(l.ID) == uint32(ref) {
			locations = append(locations, ref)
		}
	}
	slices.SortFunc(locations, func(a, b model.Ref[model.Location]) int {
		return cmp.Compare(s.defs.Locations.At(a).ID, s.defs.Locations.At(b).ID)
	})
	return locations
}

func (s *source) pathOf(location model.Ref[model.Location], ending string) string {
	return s.archive.location(s.defs.Locations.At(location).ID, ending)
}

func (s *source) stat(f streamFile) (model.Part, error) {
	if f.snapshots {
		return fileio.Stat(s.pathOf(f.location, snapshotFile))
	}
	return fileio.Stat(s.pathOf(f.location, eventFile))
}

func (s *source) addStream(f streamFile, overhead int) {
	file, _ := s.stat(f) // Open reports a missing file, so that the definitions can be had without it
	s.files = append(s.files, f)
	s.streams = append(s.streams, model.Stream{
		Locations: []model.Ref[model.Location]{f.location}, Size: file.Size, Overhead: overhead,
	})
}

// loadStreams reads the local definitions and lists the streams.
func (l *loader) loadStreams(ctx context.Context) error {
	locations := l.recorders()
	for _, location := range locations {
		fix, err := l.loadLocal(location)
		if err := cmp.Or(l.tolerate(err), ctx.Err()); err != nil {
			return err
		}
		applied := fix.tableCount + int64(len(fix.clock))
		l.findings.Count(model.Balance{Kind: model.DefNative, Read: applied, Rewritten: applied})
		l.findings.Note(model.Note{Effect: model.Rewritten, Kind: model.DefNative, Reason: reasonApplied, Count: applied})
		l.findings.Warn(reasonRepeatedTable, fix.repeatedTables, "")
		// The corrections are read again with the events, so that memory holds only those in use.
		l.addStream(streamFile{location: location, corrected: applied > 0}, fix.memory())
	}
	if l.anchor.snapshots == 0 {
		return nil
	}
	for _, record := range snapshotLayouts {
		if record != nil {
			l.snapshotTypes[record.id] = l.recordType(record.name, record)
		}
	}
	for _, location := range locations {
		l.addStream(streamFile{location: location, snapshots: true}, 0)
	}
	return nil
}

func (l *loader) loadLocal(location model.Ref[model.Location]) (corrections, error) {
	path := l.pathOf(location, localFile)
	switch file, err := fileio.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		l.findings.Warn(reasonNoLocalFile, 1, path)
		return corrections{}, nil
	case err != nil || file.Size == emptyFileSize:
		return corrections{}, err
	default:
		table := l.understood(localLayouts)
		return readLocal(file, l.anchor.defChunk, func(id uint8, c *cursor) error {
			native, err := l.addNative(table, id, c, unknownDefinition)
			if err == nil {
				native.Owner = location
			}
			return err
		})
	}
}

// correctionsOf reads again what loadLocal found.
func (s *source) correctionsOf(f streamFile) (corrections, error) {
	if !f.corrected {
		return corrections{}, nil
	}
	file, err := fileio.Stat(s.pathOf(f.location, localFile))
	if err != nil {
		return corrections{}, err
	}
	fix, err := readLocal(file, s.anchor.defChunk, func(uint8, *cursor) error { return nil })
	if s.salvage {
		return fix, nil // the damage is among the findings
	}
	return fix, err
}

// checkCount warns if a declared number is wrong.
func checkCount(ledger *model.Ledger, what string, declared, actual uint64) {
	if declared != actual {
		ledger.Warn(fault.WrongCount.Reason, 1, fmt.Sprintf("%s: %d declared, %d found", what, declared, actual))
	}
}
