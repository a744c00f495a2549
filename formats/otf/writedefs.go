package otf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// defWriter writes the definitions and the markers, all in stream 0.
type defWriter struct {
	*sink
	files [fileKindCount]fileio.Appender
	err   error
}

func (s *sink) writeDefinitions() error {
	w := &defWriter{sink: s}
	for _, kind := range []fileKind{defsFile, markerFile} {
		w.files[kind].Path = fileID{0, kind}.path(s.stem)
	}
	// Everything is defined before it is used.
	for _, write := range []func(){
		w.header, w.processes, w.groups, w.sourceCode, w.functions, w.collectives, w.counters,
		w.keys, w.natives, w.ioFiles, w.comments, w.markers,
	} {
		write()
	}
	for _, kind := range []fileKind{defsFile, markerFile} {
		if file := &w.files[kind]; w.err == nil && file.Size() > 0 {
			w.err = s.finish(file, kind)
		}
	}
	return w.err
}

// put writes the record of a definition, after the key-value pairs that were read with it.
func (w *defWriter) put(about model.Value, c code, n numbers, texts ...string) {
	r := record{code: c, numbers: n}
	for i, text := range texts {
		r.texts[i] = []byte(text)
	}
	kind := defsFile
	if c >= defMarkerClass {
		kind = markerFile
	}
	w.putRecord(kind, about, &r)
}

func (w *defWriter) putList(about model.Value, c code, first uint32, members []uint32, name string) {
	w.putRecord(defsFile, about, &record{code: c, numbers: numbers{uint64(first)}, list: members, texts: [2][]byte{[]byte(name)}})
}

func (w *defWriter) putRecord(kind fileKind, about model.Value, r *record) {
	if w.isOwn && about.Target != 0 && w.defs.At(about.Target, uint32(about.Bits)).Identity().State == model.Undefined && !neededByViewers[r.code] {
		return
	}
	file := &w.files[kind]
	for _, native := range w.notes.pairs[about] {
		value := native.Values[2]
		if value.Type == model.TypeNone {
			value.Type = model.TypeBytes
		}
		file.Buffer = w.appendPair(file.Buffer, w.token(native.Values[1]), value, native.Data)
	}
	if file.Buffer = w.append(file.Buffer, r, about.Target); w.err == nil {
		w.err = file.FlushOver(smallBuffer)
	}
}

// neededByViewers are defined even in a copy of a trace that lacks them: ViTE aborts otherwise.
var neededByViewers = [codeCount]bool{defProcess: true, defProcessGroup: true}

// id is token, widened for a field.
func (w *defWriter) id(ref model.Value) uint64 { return uint64(w.token(ref)) }

// codeOf prefers the number that a definition was read with, while that still says the same.
func (w *defWriter) codeOf(about model.Value, encoded uint64, normalise func(uint64) uint64) uint64 {
	if noted, ok := w.notes.find(noteCode, about); ok && normalise(noted.Bits) == encoded {
		return noted.Bits
	}
	return encoded
}

func (w *defWriter) header() {
	header, clock := &w.defs.Header, &w.defs.Clock
	put := func(c code, n numbers, texts ...string) { w.put(number(uint64(c)), c, n, texts...) }
	version, tag := numbers{1, 12, 5}, "salmon"
	if w.isOwn && header.Version != "" {
		var digits string
		digits, tag, _ = strings.Cut(header.Version, " ")
		_, _ = fmt.Sscanf(digits, "%d.%d.%d", &version[0], &version[1], &version[2]) // the rest keep their defaults
	}
	put(defVersion, version, tag)
	if header.TraceID != 0 {
		put(defUniqueID, numbers{header.TraceID})
	}
	if header.Creator != "" {
		put(defCreator, numbers{}, header.Creator)
	}
	put(defResolution, numbers{cmp.Or(clock.Resolution, defaultResolution)})
	if first, last, ok := w.timeRange(); ok {
		put(defTimeRange, numbers{first, last})
	}
}

// timeRange is what an OTF source declares. For any other it also covers the events.
func (w *defWriter) timeRange() (first, last uint64, ok bool) {
	clock := &w.defs.Clock
	first, last = clock.Start, max(clock.Start, clock.Start+clock.Length)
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
		if _, isGroup := w.notes.find(noteGroup, ref.Value()); isGroup {
			continue
		}
		parent, isNoted := w.notes.find(noteParent, ref.Value())
		if !isNoted {
			parent = usualParent(w.topology, ref).Value()
		}
		if own := w.defs.Text(w.defs.Locations.At(ref).Name); w.isOwn && own != "" {
			names[ref] = own
		}
		w.put(ref.Value(), defProcess, numbers{w.id(ref.Value()), w.id(parent)}, names[ref])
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
		if nested := w.notes.details[noteKey{noteMembers, group.about}]; nested != nil && slices.Equal(flatten(w.defs, nested), group.members) {
			members = members[:0]
			for _, member := range nested {
				members = append(members, w.token(member))
			}
		}
		name := group.name
		if group.isComm && !w.isOwn {
			name, comms = group.title(id), append(comms, id)
		}
		w.putList(group.about, defProcessGroup, id, members, name)
	}
	for rank := range w.selfGroups {
		if self := &w.selfGroups[rank]; self.used.Load() {
			comms = append(comms, self.token)
			w.putList(model.Value{}, defProcessGroup, self.token, w.tokensOf(w.topology.Processes[rank].Locations[:1]), fmt.Sprint("MPI_COMM_SELF ", rank))
		}
	}
	for ref, location := range w.defs.Locations.All() {
		if location.Type == model.LocationAccelerator {
			devices = append(devices, w.token(ref.Value()))
		}
	}
	if !w.isOwn { // a copy has the source's lists among its native records
		w.mark(comms, attributeCommunicator)
		w.mark(devices, attributeCudaThread)
	}
}

// mark gives processes or groups an attribute, in a list whose token is the attribute's number.
func (w *defWriter) mark(marked []uint32, attribute uint32) {
	if len(marked) > 0 {
		w.putList(model.Value{}, defAttributeList, attribute, []uint32{attribute}, "")
	}
	for _, owner := range marked {
		w.put(model.Value{}, defAttributes, numbers{uint64(owner), uint64(attribute)})
	}
}

func (w *defWriter) sourceCode() {
	for _, ref := range w.sclFiles {
		w.put(ref.Value(), defSclFile, numbers{w.id(ref.Value())}, w.defs.Text(ref))
	}
	for ref, line := range w.defs.SourceLines.All() {
		w.put(ref.Value(), defScl, numbers{w.id(ref.Value()), w.id(line.File.Value()), uint64(line.Line)})
	}
}

func (w *defWriter) categories(groupType model.GroupType) {
	for ref, group := range w.defs.Groups.All() {
		if group.Type == groupType {
			w.put(ref.Value(), spaces[categorySpaces[groupType]].definer, numbers{w.id(ref.Value())}, w.defs.Text(group.Name))
		}
	}
}

func (w *defWriter) functions() {
	w.categories(model.GroupRegions)
	for ref := range w.defs.Regions.All() {
		n := numbers{w.id(ref.Value()), w.id(w.categoryOf[ref].Value()), w.id(w.sclOf[ref].Value())}
		w.put(ref.Value(), defFunction, n, naming.Region(w.defs, ref))
	}
	if w.noFunction.used.Load() {
		w.put(model.Value{}, defFunction, numbers{uint64(w.noFunction.token)}, naming.Region(w.defs, 0))
	}
}

func (w *defWriter) collectives() {
	for ref, operation := range w.defs.Operations.All() {
		typ := w.codeOf(ref.Value(), collectiveRoles.encode(operation.Role), collectiveRoles.normalise)
		w.put(ref.Value(), defCollective, numbers{w.id(ref.Value()), typ}, w.defs.Text(operation.Name))
	}
	for i := range w.operations {
		if op := model.CollectiveOp(i); w.operations[i].used.Load() {
			n := numbers{uint64(w.operations[i].token), collectiveRoles.encode(naming.RoleOf(op))}
			w.put(model.Value{}, defCollective, n, naming.CollectiveName(op))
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
		properties := w.codeOf(ref.Value(), uint64(propertiesOf(counter)), func(read uint64) uint64 {
			p := counterProperties(read)
			return uint64(propertiesOf(&model.Counter{Mode: p.mode(), Type: p.valueType()}))
		})
		w.put(ref.Value(), defCounter, numbers{w.id(ref.Value()), w.id(groupOf[ref].Value()), properties}, w.defs.Text(counter.Name), w.unitOf(counter))
	}
}

// unitOf includes the scale of the values, for which OTF has no field.
func (w *defWriter) unitOf(counter *model.Counter) string {
	if counter.Exponent == 0 {
		return w.defs.Text(counter.Unit)
	}
	base := 10
	if counter.Base == baseBinary {
		base = 2
	}
	return strings.TrimSpace(fmt.Sprintf("%d^%d %s", base, counter.Exponent, w.defs.Text(counter.Unit)))
}

func (w *defWriter) keys() {
	for ref, key := range w.defs.Attributes.All() {
		if key.Target != model.DefSourceLine {
			typ := w.codeOf(ref.Value(), pairTypes.encode(pairTypeOf(key.Type, key.Target)), func(read uint64) uint64 {
				return pairTypes.encode(pairTypeOf(pairTypes.decode(read), 0))
			})
			w.put(ref.Value(), defKey, numbers{w.id(ref.Value()), typ}, w.defs.Text(key.Name), w.defs.Text(key.Description))
		}
	}
}

func (w *defWriter) natives() {
	for ref, native := range w.defs.Natives.All() {
		if !w.isOwn || native.Code >= uint32(codeCount) || native.Code == uint32(recPair) {
			continue
		}
		r, kind := w.nativeRecord(code(native.Code), native.Values, native.Data), defsFile
		if r.code == recUnknown && slices.Contains(native.Values, number(uint64(markerFile))) {
			kind = markerFile
		} else if definedSpace(r.code) != noSpace {
			r.numbers[0] = w.id(ref.Value())
		}
		w.putRecord(kind, ref.Value(), &r)
	}
}

func (w *defWriter) ioFiles() {
	for ref, file := range w.defs.Files.All() {
		n := numbers{w.id(ref.Value())}
		if group, ok := w.notes.find(noteFileGroup, ref.Value()); ok {
			n[1] = w.id(group)
		}
		w.put(ref.Value(), defFile, n, w.defs.Text(file.Name))
	}
}

// comments also hold the date, and what another format's header says.
func (w *defWriter) comments() {
	first, _, _ := w.timeRange()
	wall := w.defs.Clock.WallAt(first)
	dateIsDue := wall.Unix() >= 0
	for ref, remark := range w.defs.Remarks.All() {
		text := remark.Text
		if stated := parseStart(text); dateIsDue && !stated.IsZero() {
			if dateIsDue = false; !stated.Equal(wall) {
				text = formatStart(wall)
			}
		}
		w.put(ref.Value(), defComment, numbers{}, text)
	}
	var more []string
	if dateIsDue {
		more = []string{timesHeading, formatStart(wall)}
	}
	header := &w.defs.Header
	for _, s := range append([]model.Setting{{Name: "Description", Value: header.Description}, {Name: "Machine", Value: header.Machine}}, header.Properties...) {
		if s.Value != "" {
			more = append(more, s.Name+": "+s.Value)
		}
	}
	for _, text := range more {
		w.put(model.Value{}, defComment, numbers{}, text)
	}
}

func (w *defWriter) markers() {
	for ref, class := range w.defs.MarkerClasses.All() {
		name := class.Category
		if class.Group != "" {
			name = class.Group + ": " + name
		}
		typ := w.codeOf(ref.Value(), markerSeverities.encode(class.Severity), markerSeverities.normalise)
		w.put(ref.Value(), defMarkerClass, numbers{w.id(ref.Value()), typ}, name)
	}
	for ref, marker := range w.defs.Markers.All() {
		w.put(ref.Value(), defMarker, numbers{w.id(marker.Class.Value()), marker.Time, uint64(w.ownerToken(marker.Scope))}, marker.Text)
	}
}
