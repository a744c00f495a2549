package otf2

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const (
	assumedResolution = 1_000_000

	reasonNewerFields = "fields that a newer OTF2 appended were skipped"
	reasonStrayFiles  = "event files of locations that are not defined, which are not read"
)

var errChanged = errors.New("the file changed while it was read")

// loader reads the definitions of an archive into its source.
type loader struct {
	*source
	record      record
	recordTypes map[string]model.Ref[model.RecordType]
	order       uint32 // of the last definition
	clocks      uint64 // how many records gave the clock
}

func newLoader(s *source) *loader {
	return &loader{source: s, recordTypes: map[string]model.Ref[model.RecordType]{}}
}

func (l *loader) load(ctx context.Context) error {
	damage := l.loadFile(l.archive.definitions(), l.understood(definitionLayouts), unknownDefinition)
	if err := l.tolerate(damage); err != nil {
		return err
	}
	if damage == nil {
		checkCount(&l.findings, "global definitions", l.anchor.definitions, uint64(l.order)+l.clocks)
		checkCount(&l.findings, "locations", l.anchor.locations, uint64(len(l.recorders())))
		if strays := l.strayLocations(); len(strays) > 0 {
			l.findings.Warn(reasonStrayFiles, int64(len(strays)), l.archive.location(strays[0], eventFile))
		}
	} else {
		l.defs.Header.IsCut = true // what is left of the definitions needs mending
		l.discoverLocations()
	}
	if clock := &l.defs.Clock; clock.Resolution == 0 {
		clock.Resolution, clock.Assumed = assumedResolution, true
		l.findings.Warn(fault.NoClock.Reason, 1, "")
	}
	l.link()
	if err := l.loadFile(l.archive.markers(), markerLayouts, unknownMarker); !errors.Is(err, fs.ErrNotExist) {
		if err = l.tolerate(err); err != nil {
			return err
		}
	}
	if err := l.tolerate(l.loadThumbnails()); err != nil {
		return err
	}
	l.ranks = topology.NewRanks(topology.New(l.defs))
	l.locateCoordinates()
	if err := l.loadStreams(ctx); err != nil || damage == nil {
		return err
	}
	return l.discoverDefinitions(ctx)
}

// understood returns the definitions of a table that this archive has in their known form.
func (l *loader) understood(table *layouts) *layouts {
	if l.anchor.hasExperimentalSampling() {
		return table.without(idContext, idSampler)
	}
	return table
}

// loadFile reads a file twice, since a definition may refer to one that follows it. It keeps
// the definitions before any damage.
func (l *loader) loadFile(path string, table *layouts, unknownName string) error {
	file, err := fileio.Stat(path)
	if err != nil {
		return err
	}
	var unfilled []model.Definition
	damage := eachRecord(file, l.anchor.defChunk, func(id uint8, c *cursor) error {
		switch {
		case table[id] != nil:
			def, err := l.declare(table[id], c)
			if err == nil {
				unfilled = append(unfilled, def)
			}
			return err
		case id == idClock:
			return l.readClock(c)
		default:
			_, err := l.addNative(table, id, c, unknownName)
			return err
		}
	})
	resolve := resolver(l.resolve)
	err = eachRecord(file, l.anchor.defChunk, func(id uint8, c *cursor) error {
		if table[id] == nil || len(unfilled) == 0 {
			return nil
		}
		if table[id].kind != unfilled[0].Kind() || l.record.read(table[id], c, resolve) != nil {
			return errChanged
		}
		l.fill(unfilled[0], &l.record)
		unfilled = unfilled[1:]
		return nil
	})
	if damage != nil {
		return damage
	}
	return err
}

func (l *loader) readClock(c *cursor) error {
	clock := model.Clock{Resolution: c.packed(8), Start: c.packed(8), Length: c.packed(8), HasRange: true}
	if c.err != nil {
		return c.err
	}
	if wall := c.packed(8); c.err == nil && wall != undefined {
		clock.Wall = time.Unix(int64(wall/1e9), int64(wall%1e9)).UTC()
	}
	if l.clocks++; l.clocks > 1 {
		l.findings.Warn(fault.Duplicate.Reason, 1, "the clock")
	}
	l.defs.Clock = clock
	return nil
}

// add makes the next definition of the archive.
func (l *loader) add(kind model.Kind) (model.Definition, uint32) {
	index := l.defs.New(kind)
	def := l.defs.At(kind, index)
	l.order++
	*def.Identity() = model.Def{Order: l.order, State: model.Declared}
	return def, index
}

// parse reads a record without resolving its ids.
func (l *loader) parse(as *layout, c *cursor) error {
	if err := l.record.read(as, c, nil); err != nil {
		return fmt.Errorf("%s: %w", as.name, err)
	}
	if c.left() > 0 {
		l.findings.Lose(as.kind, reasonNewerFields)
	}
	return nil
}

// declare adds an empty definition under the record's id. Of two with one id the later one is
// referred to.
func (l *loader) declare(as *layout, c *cursor) (model.Definition, error) {
	if err := l.parse(as, c); err != nil {
		return nil, err
	}
	def, index := l.add(as.kind)
	if as.space != 0 {
		id := l.record.values[0][0].Bits
		if l.indexes[as.space].find(id) != 0 {
			l.findings.Warn(fault.Duplicate.Reason, 1, describeID(as.space, id))
		}
		if def.Identity().ID = id; id != undefined || as.space == model.DefLocation {
			l.indexes[as.space].put(id, index)
		}
	}
	return def, nil
}

func describeID(in space, id uint64) string { return fmt.Sprint(spaceName(in), " ", id) }

// resolve makes a placeholder for an id that is not defined.
func (l *loader) resolve(in space, id uint64) model.Value {
	ref := model.Value{Type: model.TypeRef, Target: kindIn(in)}
	if id == undefined {
		return ref
	}
	index := l.indexes[in].find(id)
	if index == 0 {
		index = l.addPlaceholder(in, id)
		l.findings.Warn(fault.Undefined.Reason, 1, describeID(in, id))
	}
	ref.Bits = uint64(index)
	return ref
}

func (l *loader) addPlaceholder(in space, id uint64) uint32 {
	index := l.defs.New(kindIn(in))
	def := l.defs.At(kindIn(in), index)
	if native, ok := def.(*model.Native); ok {
		native.Code = uint32(slices.IndexFunc(definitionLayouts[:], func(l *layout) bool { return l != nil && l.space == in }))
	}
	*def.Identity() = model.Def{ID: id, State: model.Undefined}
	l.indexes[in].put(id, index)
	return index
}

// addNative adds a record with its ids as numbers, or with its bytes if it is not in the table.
func (l *loader) addNative(table *layouts, id uint8, c *cursor, unknownName string) (*model.Native, error) {
	as := table[id]
	if as != nil {
		if err := l.parse(as, c); err != nil {
			return nil, err
		}
	}
	def, _ := l.add(model.DefNative)
	native := def.(*model.Native)
	if as == nil {
		native.Type, native.Code, native.Data = l.recordType(unknownName, nil), uint32(id), slices.Clone(c.data)
	} else {
		l.fillNative(native, &l.record)
	}
	return native, nil
}

func (l *loader) fillNative(native *model.Native, r *record) {
	native.Type = l.recordType(r.name, r.layout)
	r.store(native)
}

// recordType takes a nil layout for records that are not understood.
func (l *loader) recordType(name string, as *layout) model.Ref[model.RecordType] {
	if l.recordTypes[name] == 0 {
		recordType := model.RecordType{Name: name}
		if as != nil {
			recordType.Fields = as.valueNames()
		}
		l.recordTypes[name] = l.defs.RecordTypes.Add(recordType)
	}
	return l.recordTypes[name]
}
