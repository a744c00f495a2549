package write

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// defWriter writes the definitions and the markers, all in stream 0, as otfmerge requires.
type defWriter struct {
	*sink
	files [wire.FileKindCount]fileio.Appender
	err   error
}

func (s *sink) writeDefinitions() error {
	w := &defWriter{sink: s}
	for _, kind := range []wire.FileKind{wire.DefsFile, wire.MarkerFile} {
		w.files[kind].Path = wire.FileID{Stream: 0, Kind: kind}.Path(s.stem)
	}
	// Everything is defined before it is used.
	for _, write := range []func(){
		w.header, w.processes, w.groups, w.sourceCode, w.functions, w.collectives, w.counters,
		w.keys, w.natives, w.ioFiles, w.comments, w.markers,
	} {
		write()
	}
	for _, kind := range []wire.FileKind{wire.DefsFile, wire.MarkerFile} {
		if file := &w.files[kind]; w.err == nil && file.Size() > 0 {
			w.err = s.finish(file, kind)
		}
	}
	return w.err
}

// put writes the record of a definition, after the key-value pairs that were read with it.
func (w *defWriter) put(about model.Value, c wire.Code, n wire.Numbers, texts ...string) {
	r := wire.Record{Code: c, Numbers: n}
	for i, text := range texts {
		r.Texts[i] = []byte(text)
	}
	kind := wire.DefsFile
	if c >= wire.DefMarkerClass {
		kind = wire.MarkerFile
	}
	w.putRecord(kind, about, &r)
}

func (w *defWriter) putList(about model.Value, c wire.Code, first uint32, members []uint32, name string) {
	w.putRecord(wire.DefsFile, about, &wire.Record{Code: c, Numbers: wire.Numbers{uint64(first)}, List: members, Texts: [2][]byte{[]byte(name)}})
}

func (w *defWriter) putRecord(kind wire.FileKind, about model.Value, r *wire.Record) {
	if w.isOwn && about.Target != 0 && w.defs.At(about.Target, uint32(about.Bits)).Identity().State == model.Undefined && !neededByViewers[r.Code] {
		return
	}
	file := &w.files[kind]
	for _, native := range w.details.pairs[about] {
		value := native.Values[2]
		if value.Type == model.TypeNone {
			value.Type = model.TypeBytes
		}
		file.Buffer = w.appendPair(file.Buffer, w.token(native.Values[1]), value, native.Data)
	}
	file.Buffer = w.Append(file.Buffer, r, about.Target)
	if w.err == nil {
		w.err = file.FlushOver(wire.SmallBuffer)
	}
}

// neededByViewers are defined even in a copy of a trace that lacks them: ViTE aborts otherwise.
var neededByViewers = [wire.CodeCount]bool{wire.DefProcess: true, wire.DefProcessGroup: true}

// id is token, widened for a field.
func (w *defWriter) id(ref model.Value) uint64 { return uint64(w.token(ref)) }

// codeOf prefers the number that a definition was read with, while that still says the same.
func (w *defWriter) codeOf(about model.Value, encoded uint64, normalise func(uint64) uint64) uint64 {
	if kept, ok := w.details.find(schema.DetailCode, about); ok && normalise(kept.Bits) == encoded {
		return kept.Bits
	}
	return encoded
}

func (w *defWriter) header() {
	header, clock := &w.defs.Header, &w.defs.Clock
	put := func(c wire.Code, n wire.Numbers, texts ...string) { w.put(schema.Number(uint64(c)), c, n, texts...) }
	version, tag := wire.Numbers{1, 12, 5}, "salmon"
	if w.isOwn && header.Version != "" {
		var digits string
		digits, tag, _ = strings.Cut(header.Version, " ")
		_, _ = fmt.Sscanf(digits, "%d.%d.%d", &version[0], &version[1], &version[2]) // the rest keep their defaults
	}
	put(wire.DefVersion, version, tag)
	if header.TraceID != 0 {
		put(wire.DefUniqueID, wire.Numbers{header.TraceID})
	}
	if header.Creator != "" {
		put(wire.DefCreator, wire.Numbers{}, header.Creator)
	}
	put(wire.DefResolution, wire.Numbers{cmp.Or(clock.Resolution, schema.DefaultResolution)})
	if first, last, ok := w.timeRange(); ok {
		put(wire.DefTimeRange, wire.Numbers{first, last})
	}
	if clock.HasRange && clock.Length > math.MaxUint64-clock.Start {
		w.Ledger.Add(model.FieldLost, 0, rangeClamped)
	}
}

// timeRange is what an OTF source declares. For any other it also covers the events.
func (w *defWriter) timeRange() (first, last uint64, ok bool) {
	clock := &w.defs.Clock
	first = clock.Start
	last = relate.Plus(clock.Start, clock.Length)
	switch {
	case w.isOwn || w.first > w.last:
		return first, last, clock.HasRange
	case clock.HasRange:
		return min(first, w.first), max(last, w.last), true
	default:
		return w.first, w.last, true
	}
}

func (w *defWriter) processes() {
	names := w.topology.UniqueNames()
	for _, ref := range w.topology.MainsFirst() {
		if _, isGroup := w.details.find(schema.DetailGroup, ref.Value()); isGroup {
			continue
		}
		parent, isNoted := w.details.find(schema.DetailParent, ref.Value())
		if !isNoted {
			parent = schema.UsualParent(w.topology, ref).Value()
		}
		if own := w.defs.Text(w.defs.Locations.At(ref).Name); w.isOwn && own != "" {
			names[ref] = own
		}
		w.put(ref.Value(), wire.DefProcess, wire.Numbers{w.id(ref.Value()), w.id(parent)}, names[ref])
	}
}

func (w *defWriter) tokensOf(locations []loc) []uint32 {
	tokens := make([]uint32, 0, len(locations))
	for _, location := range locations {
		if location != 0 {
			tokens = append(tokens, w.tokens[model.DefLocation][location])
		}
	}
	return tokens
}

func (w *defWriter) groups() {
	var comms, devices []uint32
	for _, group := range w.processGroups {
		id, members := w.token(group.about), w.tokensOf(group.members)
		if nested := w.details.values[detailKey{schema.DetailMembers, group.about}]; nested != nil && slices.Equal(schema.Flatten(w.defs, nested), group.members) {
			members = members[:0]
			for _, member := range nested {
				members = append(members, w.token(member))
			}
		}
		name := group.name
		if group.isComm && !w.isOwn {
			name = group.title(id)
			comms = append(comms, id)
		}
		w.putList(group.about, wire.DefProcessGroup, id, members, name)
	}
	for rank := range w.selfGroups {
		if self := &w.selfGroups[rank]; self.used.Load() {
			comms = append(comms, self.token)
			w.putList(model.Value{}, wire.DefProcessGroup, self.token, w.tokensOf(w.topology.Processes[rank].Locations[:1]), fmt.Sprint(topology.SelfName, " ", rank))
		}
	}
	for ref, location := range w.defs.Locations.All() {
		if location.Type == model.LocationAccelerator {
			devices = append(devices, w.token(ref.Value()))
		}
	}
	if !w.isOwn { // a copy has the source's lists among its native records
		w.mark(comms, schema.AttributeCommunicator)
		w.mark(devices, schema.AttributeCudaThread)
	}
}

// mark gives processes or groups an attribute, in a list whose token is the attribute's number.
func (w *defWriter) mark(marked []uint32, attribute uint32) {
	if len(marked) > 0 {
		w.putList(model.Value{}, wire.DefAttributeList, attribute, []uint32{attribute}, "")
	}
	for _, owner := range marked {
		w.put(model.Value{}, wire.DefAttributes, wire.Numbers{uint64(owner), uint64(attribute)})
	}
}

func (w *defWriter) sourceCode() {
	for _, ref := range w.sclFiles {
		w.put(ref.Value(), wire.DefSclFile, wire.Numbers{w.id(ref.Value())}, w.defs.Text(ref))
	}
	for ref, line := range w.defs.SourceLines.All() {
		w.put(ref.Value(), wire.DefScl, wire.Numbers{w.id(ref.Value()), w.id(line.File.Value()), uint64(line.Line)})
	}
}

func (w *defWriter) categories(groupType model.GroupType) {
	for ref, group := range w.defs.Groups.All() {
		if group.Type == groupType {
			w.put(ref.Value(), schema.Spaces[categorySpaces[groupType]].Definer, wire.Numbers{w.id(ref.Value())}, w.defs.Text(group.Name))
		}
	}
}

func (w *defWriter) functions() {
	w.categories(model.GroupRegions)
	for ref := range w.defs.Regions.All() {
		n := wire.Numbers{w.id(ref.Value()), w.id(w.categoryOf[ref].Value()), w.id(w.sclOf[ref].Value())}
		w.put(ref.Value(), wire.DefFunction, n, naming.Region(w.defs, ref))
	}
	if w.noFunction.used.Load() {
		w.put(model.Value{}, wire.DefFunction, wire.Numbers{uint64(w.noFunction.token)}, naming.Region(w.defs, 0))
	}
}

func (w *defWriter) collectives() {
	for ref, operation := range w.defs.Operations.All() {
		typ := w.codeOf(ref.Value(), schema.CollectiveRoles.Encode(operation.Role), schema.CollectiveRoles.Normalise)
		w.put(ref.Value(), wire.DefCollective, wire.Numbers{w.id(ref.Value()), typ}, w.defs.Text(operation.Name))
	}
	for i := range w.operations {
		if op := model.CollectiveOp(i); w.operations[i].used.Load() {
			n := wire.Numbers{uint64(w.operations[i].token), schema.CollectiveRoles.Encode(naming.RoleOf(op))}
			w.put(model.Value{}, wire.DefCollective, n, naming.CollectiveName(op))
		}
	}
}

func (w *defWriter) counters() {
	w.categories(model.GroupCounters)
	groupOf := make([]groupRef, w.defs.Counters.Len()+1)
	for ref, group := range w.defs.Groups.All() {
		for _, counter := range group.Counters {
			groupOf[counter] = cmp.Or(groupOf[counter], ref)
		}
	}
	for ref, counter := range w.defs.Counters.All() {
		properties := w.codeOf(ref.Value(), uint64(schema.PropertiesOf(counter)), func(read uint64) uint64 {
			p := schema.CounterProperties(read)
			return uint64(schema.PropertiesOf(&model.Counter{Mode: p.Mode(), Type: p.ValueType()}))
		})
		w.put(ref.Value(), wire.DefCounter, wire.Numbers{w.id(ref.Value()), w.id(groupOf[ref].Value()), properties}, w.defs.Text(counter.Name), relate.RecordedUnit(w.defs, counter))
	}
	for _, scoped := range w.scopedCounters {
		counter := w.defs.Counters.At(scoped.of)
		n := wire.Numbers{uint64(scoped.token), w.id(groupOf[scoped.of].Value()), uint64(schema.PropertiesOf(counter))}
		w.put(model.Value{}, wire.DefCounter, n, scoped.name, relate.RecordedUnit(w.defs, counter))
	}
}

func (w *defWriter) keys() {
	for ref, key := range w.defs.Attributes.All() {
		if key.Target != model.DefSourceLine {
			typ := w.codeOf(ref.Value(), schema.PairTypes.Encode(schema.PairTypeOf(key.Type, key.Target)), func(read uint64) uint64 {
				return schema.PairTypes.Encode(schema.PairTypeOf(schema.PairTypes.Decode(read), 0))
			})
			w.put(ref.Value(), wire.DefKey, wire.Numbers{w.id(ref.Value()), typ}, w.defs.Text(key.Name), w.defs.Text(key.Description))
		}
	}
}

func (w *defWriter) natives() {
	for ref, native := range w.defs.Natives.All() {
		if !w.isOwn || native.Code >= uint32(wire.CodeCount) || native.Code == uint32(wire.RecPair) {
			continue
		}
		r, kind := w.nativeRecord(wire.Code(native.Code), native.Values, native.Data), wire.DefsFile
		if r.Code == wire.RecUnknown && slices.Contains(native.Values, schema.Number(uint64(wire.MarkerFile))) {
			kind = wire.MarkerFile
		} else if schema.DefinedSpace(r.Code) != wire.NoSpace {
			r.Numbers[0] = w.id(ref.Value())
		}
		w.putRecord(kind, ref.Value(), &r)
	}
}

func (w *defWriter) ioFiles() {
	names := naming.Files(w.defs)
	for ref := range w.defs.Files.All() {
		n := wire.Numbers{w.id(ref.Value())}
		if group, ok := w.details.find(schema.DetailFileGroup, ref.Value()); ok {
			n[1] = w.id(group)
		}
		w.put(ref.Value(), wire.DefFile, n, names[ref])
	}
}

// comments also hold the date, and what another format's header says.
func (w *defWriter) comments() {
	first, _, _ := w.timeRange()
	wall := w.defs.Clock.WallAt(first)
	dateIsDue := wall.Unix() >= 0
	if !dateIsDue && !wall.IsZero() {
		w.Ledger.Add(model.FieldLost, 0, earlyDate)
	}
	for ref, remark := range w.defs.Remarks.All() {
		text := remark.Text
		if stated := schema.ParseStart(text); dateIsDue && !stated.IsZero() {
			dateIsDue = false
			if !stated.Equal(wall) {
				text = schema.FormatStart(wall)
			}
		}
		w.put(ref.Value(), wire.DefComment, wire.Numbers{}, text)
	}
	var more []string
	if dateIsDue {
		more = []string{schema.TimesHeading, schema.FormatStart(wall)}
	}
	header := &w.defs.Header
	for _, s := range append([]model.Setting{{Name: "Description", Value: header.Description}, {Name: "Machine", Value: header.Machine}}, header.Properties...) {
		if s.Value != "" {
			more = append(more, s.Name+": "+s.Value)
		}
	}
	for _, text := range more {
		w.put(model.Value{}, wire.DefComment, wire.Numbers{}, text)
	}
}

func (w *defWriter) markers() {
	for ref, class := range w.defs.MarkerClasses.All() {
		name := class.Category
		if class.Group != "" {
			name = class.Group + ": " + name
		}
		typ := w.codeOf(ref.Value(), schema.MarkerSeverities.Encode(class.Severity), schema.MarkerSeverities.Normalise)
		w.put(ref.Value(), wire.DefMarkerClass, wire.Numbers{w.id(ref.Value()), typ}, name)
	}
	for ref, marker := range w.defs.Markers.All() {
		w.put(ref.Value(), wire.DefMarker, wire.Numbers{w.id(marker.Class.Value()), marker.Time, uint64(w.ownerToken(marker.Scope))}, marker.Text)
	}
}
