package otf2

import (
	"cmp"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

const (
	minWriteBuffer = 1024

	reasonNoLocation    = "OTF2 has no events outside a location"
	reasonLargeEvent    = "larger than an OTF2 chunk"
	reasonUnknownRecord = "an unknown record whose byte order or number OTF2 3 would misread"
	reasonAttributeType = "OTF2 has no type for the value of an attribute, such as a byte array"
	reasonAttributeKey  = "OTF2 allows an attribute only once for each event"
	reasonOtherOp       = "OTF2 has no code for the operation, so it has that of one with the same pattern"
)

// writer writes the files of one location.
type writer struct {
	*sink
	route     route
	stream    int
	buffer    int
	events    *chunkFile // nil for the stream of records about the whole trace
	snapshots *chunkFile // nil before the first

	fields, attrs payload
	keys          []uint64 // of the attributes in attrs
	note          danglingIDs
	identifier    identifier
	remarks       model.Batch // the comments of the current batch
}

func (s *sink) Open(stream, buffer int) (model.Writer, error) {
	w := &writer{sink: s, stream: stream, buffer: max(buffer, minWriteBuffer)}
	w.route, w.identifier = route{router: s.router, at: s.streams[stream].Locations[0]}, w.identifyInEvent
	if w.route.at != 0 {
		w.events = newChunkFile(s.pathOf(stream, eventFile), s.anchor.eventChunk, w.buffer)
	}
	s.results[stream].earliest = math.MaxUint64
	return w, nil
}

func (w *writer) Write(b *model.Batch) error {
	if result := &w.results[w.stream]; len(b.Events) > 0 {
		result.earliest = min(result.earliest, b.Events[0].Time)
		result.latest = max(result.latest, b.Events[len(b.Events)-1].Time)
	}
	for events := b.Events; len(events) > 0; events = events[1:] {
		if w.events != nil {
			if events = events[w.encodeFrequent(b, events):]; len(events) == 0 {
				break
			}
		}
		if err := w.encode(b, &events[0]); err != nil {
			return err
		}
	}
	return w.comments.park(w.stream, &w.remarks)
}

func (w *writer) Close() error {
	if w.events == nil {
		return nil
	}
	result := &w.results[w.stream]
	result.events = w.events.events
	// Readers complain about a location without local definitions. End replaces the file if there are any.
	err := cmp.Or(w.events.close(), w.writeEmpty(w.pathOf(w.stream, localFile)))
	if result.hasSnapshotFile = w.snapshots != nil; result.hasSnapshotFile {
		err = cmp.Or(err, w.snapshots.close())
	}
	return err
}

// encode writes an event of any kind.
func (w *writer) encode(b *model.Batch, e *model.Event) error {
	if e.Kind == model.Comment {
		w.remarks.Append(b, e)
		return nil
	}
	if w.events == nil {
		w.ledger.Drop(e, reasonNoLocation)
		return nil
	}
	file, l := w.events, layoutsByKind[e.Kind]
	if e.Kind == model.Snapshot {
		file, l = w.snapshotFile(e), snapshotLayouts[uint8(e.Native().Code)]
	}
	w.note = b.Private(e)
	w.encodeAttributes(b, e)
	w.fields.reset()
	if l != nil {
		w.encodeFields(b, e, l)
		return w.emit(file, e, l.id, l.bare)
	}
	code := e.Native().Code
	if !w.keepsUnknown || code <= idChunkHeader || code == idTimestamp || code == idAttributes || code > math.MaxUint8 ||
		e.Kind != model.Snapshot && eventLayouts[code] != nil {
		w.ledger.Drop(e, reasonUnknownRecord)
		return nil
	}
	w.fields.data = append(w.fields.data, b.Data(e)...)
	return w.emit(file, e, uint8(code), false)
}

func (w *writer) snapshotFile(e *model.Event) *chunkFile {
	if w.snapshots == nil {
		w.snapshots = newChunkFile(w.pathOf(w.stream, snapshotFile), w.anchor.eventChunk, w.buffer)
	}
	if e.Native().Code == idSnapshotStart {
		w.results[w.stream].snapshots++
	}
	return w.snapshots
}

// identifyInEvent restores an id that the source did not define. The references of an event
// must be asked for in wire order.
func (w *writer) identifyInEvent(ref model.Value) uint64 {
	if ref.Bits != 0 {
		return w.identify(ref)
	}
	if in, id := w.note.next(); in == ref.Target && w.staysUndefined(in) {
		return id
	}
	return undefined
}

func (w *writer) encodeAttributes(b *model.Batch, e *model.Event) {
	w.attrs.reset()
	w.keys = w.keys[:0]
	for _, attr := range b.Attrs(e) {
		w.addAttribute(e, attr)
	}
	if hasOtherOperation(e) {
		w.nameOperation(e)
	}
}

func hasOtherOperation(e *model.Event) bool {
	return (e.Kind == model.CollectiveEnd || e.Kind == model.CollectiveComplete) && e.Collective().Op == model.OpOther
}

func (w *writer) addAttribute(e *model.Event, attr model.Attr) {
	key := w.identifyInEvent(attr.Key.Value())
	switch _, ok := codeOf(attr.Value); {
	case !ok:
		w.ledger.Lose(e.ReadAs(), reasonAttributeType)
	case len(w.keys) >= maxAttributes || slices.Contains(w.keys, key):
		w.ledger.Lose(e.ReadAs(), reasonAttributeKey)
	default:
		w.keys = append(w.keys, key)
		w.attrs.id(model.DefAttribute, key)
		w.attrs.typed(attr.Value, w.identifier)
	}
}

// standIns are operations with each pattern of communication. Any other becomes a barrier.
var standIns = map[model.Role]model.CollectiveOp{
	model.RoleOneToAll: model.OpBcast, model.RoleAllToOne: model.OpGather, model.RoleAllToAll: model.OpAlltoall,
}

// nameOperation replaces an operation that OTF2 lacks, and keeps its name in an attribute.
func (w *writer) nameOperation(e *model.Event) {
	args := e.Collective()
	if w.isOTF2 && args.Name == 0 {
		return
	}
	operation := w.defs.Operations.At(args.Name)
	if args.Op = naming.CollectiveOp(w.defs.Text(operation.Name)); args.Op != model.OpOther {
		return
	}
	args.Op = standIns[operation.Role]
	w.ledger.Lose(e.ReadAs(), reasonOtherOp)
	if operation.Name != 0 && w.operationKey != 0 {
		w.addAttribute(e, model.Attr{Key: w.operationKey, Value: operation.Name.Value()})
	}
}

func (w *writer) encodeFields(b *model.Batch, e *model.Event, l *layout) {
	if l.rank != nil {
		w.route.rank(e, l)
	}
	values := b.Values(e)
	for i := range l.fields {
		switch f := &l.fields[i]; {
		case f.member != nil:
			w.fields.scalar(f, f.member.Get(e), w.identifier)
		case f.count != 0:
			if !w.fields.list(f, values, w.identifier) {
				w.ledger.Lose(e.ReadAs(), reasonListCut)
			}
		case len(values) > 0:
			w.fields.scalar(f, values[0], w.identifier)
			values = values[1:]
		default:
			w.fields.scalar(f, number(0), w.identifier)
		}
	}
}

// emit writes the timestamp, the attributes and the fields of an event, all in one chunk.
func (w *writer) emit(file *chunkFile, e *model.Event, id uint8, bare bool) error {
	const countBound, attributeBound = 5, 15
	bound, attrsBound := w.fields.worstCase(), countBound+attributeBound*len(w.keys)
	size := timestampSize + framedSize(bound)
	if bare {
		size--
	}
	if len(w.keys) > 0 {
		size += framedSize(attrsBound)
	}
	if !fitsChunk(size, file.chunkSize) {
		if size -= w.fields.saved; !fitsChunk(size, file.chunkSize) {
			w.ledger.Drop(e, reasonLargeEvent)
			return nil
		}
	}
	err := file.reserve(size)
	file.stamp(e.Time)
	if len(w.keys) > 0 {
		// The count goes first, but is known last.
		entries := len(w.attrs.data)
		w.attrs.packed(uint64(len(w.keys)), 4)
		w.attrs.data = append(w.attrs.data, w.attrs.data[:entries]...)
		file.frame(idAttributes, w.attrs.data[entries:], attrsBound)
	}
	if file.events++; bare {
		file.Buffer = append(append(file.Buffer, id), w.fields.data...)
	} else {
		file.frame(id, w.fields.data, bound)
	}
	return err
}
