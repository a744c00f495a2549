package read

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/sion"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// source is an open archive.
type source struct {
	anchorFile model.Part
	archive    wire.Archive
	anchor     wire.Anchor
	salvage    bool
	isShallow  bool       // see model.Input
	sion       *sion.View // nil for a plain archive
	// lacksAnchor says that the anchor is missing or damaged, so that its counts mean nothing.
	lacksAnchor bool

	defs     *model.Definitions
	findings model.Ledger
	indexes  [256]ids.Map[uint32] // by space
	ranks    *topology.Ranks
	events   *schema.Layouts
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

// Open reads the definitions of the archive whose anchor is given.
func Open(ctx context.Context, in model.Input) (model.Source, error) {
	if len(in.Parts) != 1 {
		return nil, errors.New("an OTF2 archive is named by one anchor file")
	}
	s := &source{anchorFile: in.Parts[0], archive: wire.ArchiveAt(in.Parts[0].Path), salvage: in.Salvage, isShallow: in.Shallow, defs: &model.Definitions{}, events: schema.EventLayouts}
	if err := s.readAnchor(); err != nil {
		return nil, err
	}
	if s.anchor.IsSION() {
		var err error
		s.sion, err = sion.Open(ctx, s.anchorFile, s.anchor.Snapshots > 0, s.tolerate)
		if err != nil {
			return nil, err
		}
	}
	s.defs.Header = schema.HeaderOf(&s.anchor)
	if s.anchor.HasExperimentalSampling() {
		s.events = schema.EventLayouts.Without(wire.IDContextSample)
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
		if l.State != model.Undefined && s.indexes[model.DefLocation].Find(l.ID) == uint32(ref) {
			locations = append(locations, ref)
		}
	}
	slices.SortFunc(locations, func(a, b model.Ref[model.Location]) int {
		return cmp.Compare(s.defs.Locations.At(a).ID, s.defs.Locations.At(b).ID)
	})
	return locations
}

func (s *source) pathOf(location model.Ref[model.Location], ending string) string {
	return s.archive.Location(s.defs.Locations.At(location).ID, ending)
}

func (s *source) fileOf(location model.Ref[model.Location], ending string) (model.Part, error) {
	if s.sion != nil {
		return s.sion.File(s.defs.Locations.At(location).ID, ending)
	}
	return fileio.Beside(s.anchorFile, s.pathOf(location, ending))
}

// locationFiles lists the archive's folder as it would be without SION.
func (s *source) locationFiles() ([]fs.DirEntry, error) {
	if s.sion != nil {
		return fs.ReadDir(s.sion.Folder.FS, ".")
	}
	return fileio.List(s.anchorFile, s.archive.Folder)
}

func (s *source) stat(f streamFile) (model.Part, error) {
	if f.snapshots {
		return s.fileOf(f.location, wire.SnapshotFile)
	}
	return s.fileOf(f.location, wire.EventFile)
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
		l.findings.Note(correctionsApplied.Note(model.Rewritten, model.DefNative, applied, ""))
		fault.Warn(&l.findings, repeatedTable, fix.repeatedTables, "")
		// The corrections are read again with the events, so that memory holds only those in use.
		l.addStream(streamFile{location: location, corrected: applied > 0}, fix.memory())
	}
	if l.anchor.Snapshots == 0 {
		return nil
	}
	for _, record := range schema.SnapshotLayouts {
		if record != nil {
			l.snapshotTypes[record.ID] = l.recordType(record.Name, record)
		}
	}
	for _, location := range locations {
		l.addStream(streamFile{location: location, snapshots: true}, 0)
	}
	return nil
}

func (l *loader) loadLocal(location model.Ref[model.Location]) (corrections, error) {
	path := l.pathOf(location, wire.LocalFile)
	file, err := l.fileOf(location, wire.LocalFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		fault.Warn(&l.findings, noLocalFile, 1, path)
		return corrections{}, nil
	case err != nil || file.Size == wire.EmptyFileSize:
		return corrections{}, err
	default:
		table := l.understood(schema.LocalLayouts)
		return readLocal(file, l.anchor.DefChunk, func(id uint8, c *wire.Cursor) error {
			native, err := l.addNative(table, id, c, schema.UnknownDefinition)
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
	file, err := s.fileOf(f.location, wire.LocalFile)
	if err != nil {
		return corrections{}, err
	}
	fix, err := readLocal(file, s.anchor.DefChunk, func(uint8, *wire.Cursor) error { return nil })
	if s.salvage {
		return fix, nil // the damage is among the findings
	}
	return fix, err
}

// checkCount warns if a declared number is wrong.
func checkCount(ledger *model.Ledger, what string, declared, actual uint64) {
	if declared != actual {
		fault.Warn(ledger, fault.WrongCount, 1, fmt.Sprintf("%s: %d declared, %d found", what, declared, actual))
	}
}
