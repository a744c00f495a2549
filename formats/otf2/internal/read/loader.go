package read

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const assumedResolution = 1_000_000

var errChanged = errors.New("the file changed while it was read")

// loader reads the definitions of an archive into its source.
type loader struct {
	*source
	record      schema.Record
	recordTypes map[string]model.Ref[model.RecordType]
	order       uint32 // of the last definition
	clocks      uint64 // how many records gave the clock
}

func newLoader(s *source) *loader {
	return &loader{source: s, recordTypes: map[string]model.Ref[model.RecordType]{}}
}

func (l *loader) load(ctx context.Context) error {
	damage := l.loadFile(l.archive.Definitions(), l.understood(schema.DefinitionLayouts), schema.UnknownDefinition)
	if err := l.tolerate(damage); err != nil {
		return err
	}
	// An archive that defines none of its locations has nothing to give but its files.
	isPartial := damage != nil || l.lacksAnchor || l.salvage && len(l.recorders()) == 0 && len(l.strayLocations()) > 0
	if !isPartial {
		checkCount(&l.findings, "global definitions", l.anchor.Definitions, uint64(l.order)+l.clocks)
		checkCount(&l.findings, "locations", l.anchor.Locations, uint64(len(l.recorders())))
		strays := l.strayLocations()
		if len(strays) > 0 {
			fault.Warn(&l.findings, strayFiles, int64(len(strays)), l.archive.Location(strays[0], wire.EventFile))
		}
	} else {
		l.defs.Header.IsCut = true // what is left of the definitions needs mending
		l.defineStrays()
	}
	if clock := &l.defs.Clock; clock.Resolution == 0 {
		clock.Resolution = assumedResolution
		clock.Assumed = true
		fault.Warn(&l.findings, fault.NoClock, 1, "")
	}
	l.link()
	err := l.loadFile(l.archive.Markers(), schema.MarkerLayouts, schema.UnknownMarker)
	if !errors.Is(err, fs.ErrNotExist) {
		err = l.tolerate(err)
		if err != nil {
			return err
		}
	}
	if err := l.tolerate(l.loadThumbnails()); err != nil {
		return err
	}
	l.ranks = topology.NewRanks(topology.New(l.defs))
	l.locateCoordinates()
	err = l.loadStreams(ctx)
	if err != nil || !isPartial {
		return err
	}
	return l.firstPass(ctx)
}

// understood returns the definitions of a table that this archive has in their known form.
func (l *loader) understood(table *schema.Layouts) *schema.Layouts {
	if l.anchor.HasExperimentalSampling() {
		return table.Without(wire.IDContext, wire.IDSampler)
	}
	return table
}

// loadFile reads a file twice, since a definition may refer to one that follows it. It keeps
// the definitions before any damage.
func (l *loader) loadFile(path string, table *schema.Layouts, unknownName string) error {
	file, err := fileio.Beside(l.anchorFile, path)
	if err != nil {
		return err
	}
	var unfilled []model.Definition
	damage := wire.EachRecord(file, l.anchor.DefChunk, func(id uint8, c *wire.Cursor) error {
		switch {
		case table[id] != nil:
			def, err := l.declare(table[id], c)
			if err == nil {
				unfilled = append(unfilled, def)
			}
			return err
		case id == wire.IDClock:
			return l.readClock(c)
		default:
			_, err := l.addNative(table, id, c, unknownName)
			return err
		}
	})
	resolve := schema.Resolver(l.resolve)
	err = wire.EachRecord(file, l.anchor.DefChunk, func(id uint8, c *wire.Cursor) error {
		if table[id] == nil || len(unfilled) == 0 {
			return nil
		}
		if table[id].Kind != unfilled[0].Kind() {
			return errChanged
		}
		if err := l.record.Read(table[id], c, resolve); err != nil {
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

func (l *loader) readClock(c *wire.Cursor) error {
	clock := model.Clock{Resolution: c.Packed(8), Start: c.Packed(8), Length: c.Packed(8), HasRange: true}
	if c.Err != nil {
		return c.Err
	}
	wall := c.Packed(8)
	if c.Err == nil && wall != wire.Undefined {
		clock.Wall = time.Unix(int64(wall/1e9), int64(wall%1e9)).UTC()
	}
	l.clocks++
	if l.clocks > 1 {
		fault.Warn(&l.findings, fault.Duplicate, 1, "the clock")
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
func (l *loader) parse(as *schema.Layout, c *wire.Cursor) error {
	if err := l.record.Read(as, c, nil); err != nil {
		return fmt.Errorf("%s: %w", as.Name, err)
	}
	if c.Left() > 0 {
		l.findings.Add(model.FieldLost, as.Kind, newerFields)
	}
	return nil
}

// declare adds an empty definition under the record's id. Of two with one id the later one is
// referred to.
func (l *loader) declare(as *schema.Layout, c *wire.Cursor) (model.Definition, error) {
	if err := l.parse(as, c); err != nil {
		return nil, err
	}
	def, index := l.add(as.Kind)
	if as.Space != 0 {
		id := l.record.Values[0][0].Bits
		if l.indexes[as.Space].Find(id) != 0 {
			fault.Warn(&l.findings, fault.Duplicate, 1, describeID(as.Space, id))
		}
		def.Identity().ID = id
		if id != wire.Undefined || as.Space == model.DefLocation {
			l.indexes[as.Space].Put(id, index)
		}
	}
	return def, nil
}

func describeID(in schema.Space, id uint64) string { return fmt.Sprint(schema.SpaceName(in), " ", id) }

// resolve makes a placeholder for an id that is not defined.
func (l *loader) resolve(in schema.Space, id uint64) model.Value {
	ref := model.Value{Type: model.TypeRef, Target: schema.KindIn(in)}
	if id == wire.Undefined {
		return ref
	}
	index := l.indexes[in].Find(id)
	if index == 0 {
		index = l.addPlaceholder(in, id)
		fault.Warn(&l.findings, fault.Undefined, 1, describeID(in, id))
	}
	ref.Bits = uint64(index)
	return ref
}

func (l *loader) addPlaceholder(in schema.Space, id uint64) uint32 {
	index := l.defs.New(schema.KindIn(in))
	def := l.defs.At(schema.KindIn(in), index)
	if native, ok := def.(*model.Native); ok {
		native.Code = uint32(slices.IndexFunc(schema.DefinitionLayouts[:], func(l *schema.Layout) bool { return l != nil && l.Space == in }))
	}
	*def.Identity() = model.Def{ID: id, State: model.Undefined}
	l.indexes[in].Put(id, index)
	return index
}

// addNative adds a record with its ids as numbers, or with its bytes if it is not in the table.
func (l *loader) addNative(table *schema.Layouts, id uint8, c *wire.Cursor, unknownName string) (*model.Native, error) {
	as := table[id]
	if as != nil {
		if err := l.parse(as, c); err != nil {
			return nil, err
		}
	}
	def, _ := l.add(model.DefNative)
	native := def.(*model.Native)
	if as == nil {
		native.Type = l.recordType(unknownName, nil)
		native.Code = uint32(id)
		native.Data = slices.Clone(c.Data)
	} else {
		l.fillNative(native, &l.record)
	}
	return native, nil
}

func (l *loader) fillNative(native *model.Native, r *schema.Record) {
	native.Type = l.recordType(r.Name, r.Layout)
	r.Store(native)
}

// recordType takes a nil layout for records that are not understood.
func (l *loader) recordType(name string, as *schema.Layout) model.Ref[model.RecordType] {
	if l.recordTypes[name] == 0 {
		recordType := model.RecordType{Name: name}
		if as != nil {
			recordType.Fields = as.ValueNames()
		}
		l.recordTypes[name] = l.defs.RecordTypes.Add(recordType)
	}
	return l.recordTypes[name]
}
