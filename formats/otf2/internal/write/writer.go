package write

import (
	"cmp"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

const minWriteBuffer = 1024

// writer writes the files of one location.
type writer struct {
	*sink
	route     route
	stream    int
	buffer    int
	events    *wire.ChunkFile // nil for the stream of records about the whole trace
	snapshots *wire.ChunkFile // nil before the first

	fields, attrs wire.Payload
	keys          []uint64 // of the attributes in attrs
	private       schema.DanglingIDs
	identifier    schema.Identifier
	remarks       model.Batch // the comments of the current batch
	joiner        *joiner     // nil if samples stay as they are
}

func (s *sink) Open(stream, buffer int) (model.Writer, error) {
	w := &writer{sink: s, stream: stream, buffer: max(buffer, minWriteBuffer)}
	w.route, w.identifier = route{router: s.router, at: s.streams[stream].Locations[0]}, w.identifyInEvent
	if w.route.at != 0 {
		w.events = wire.NewChunkFile(s.pathOf(stream, wire.EventFile), s.anchor.EventChunk, w.buffer)
	}
	if w.events != nil && !s.isOTF2 && s.defs.Metrics.Len() > 0 {
		w.joiner = &joiner{defs: s.defs}
	}
	s.results[stream].Earliest = math.MaxUint64
	return w, nil
}

func (w *writer) Write(b *model.Batch) error {
	if w.joiner != nil {
		w.joiner.arrange(b, false)
	}
	return w.encodeBatch(b)
}

// finishSamples writes what the joiner still holds.
func (w *writer) finishSamples() error {
	var rest model.Batch
	w.joiner.arrange(&rest, true)
	w.results[w.stream].Classes = w.joiner.classes
	w.ledger.Note(samplesJoined.Note(model.Rewritten, model.MetricSample, w.joiner.joined, ""))
	w.ledger.Note(sampleFirst.Note(model.Rewritten, model.MetricSample, w.joiner.moved, ""))
	return w.encodeBatch(&rest)
}

func (w *writer) encodeBatch(b *model.Batch) error {
	if result := &w.results[w.stream]; len(b.Events) > 0 {
		result.Earliest = min(result.Earliest, b.Events[0].Time)
		result.Latest = max(result.Latest, b.Events[len(b.Events)-1].Time)
	}
	for events := b.Events; len(events) > 0; events = events[1:] {
		if w.events != nil {
			events = events[w.encodeFast(b, events):]
			if len(events) == 0 {
				break
			}
		}
		if err := w.encode(b, &events[0]); err != nil {
			return err
		}
	}
	return w.comments.spill(w.stream, &w.remarks)
}

func (w *writer) Close() error {
	if w.events == nil {
		return nil
	}
	if w.joiner != nil {
		if err := w.finishSamples(); err != nil {
			return err
		}
	}
	result := &w.results[w.stream]
	result.Events = w.events.Events
	// Readers complain about a location without local definitions. End replaces the file if there are any.
	err := cmp.Or(w.events.Close(), w.writeEmpty(w.pathOf(w.stream, wire.LocalFile)))
	result.HasSnapshotFile = w.snapshots != nil
	if result.HasSnapshotFile {
		err = cmp.Or(err, w.snapshots.Close())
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
		w.ledger.Refuse(e, noLocation)
		return nil
	}
	if isWatched[e.Kind] && w.suitsConsumers {
		w.watch(b, e)
	}
	file, l := w.events, schema.LayoutsByKind[e.Kind]
	if e.Kind == model.Snapshot {
		file, l = w.snapshotFile(e), schema.SnapshotLayouts[uint8(e.Native().Code)]
	}
	w.private = b.Private(e)
	w.encodeAttributes(b, e)
	w.fields.Reset()
	if l != nil {
		w.encodeFields(b, e, l)
		return w.emit(file, e, l.ID, l.Bare)
	}
	code := e.Native().Code
	if !w.keepsUnknown || code <= wire.IDChunkHeader || code == wire.IDTimestamp || code == wire.IDAttributes || code > math.MaxUint8 ||
		e.Kind != model.Snapshot && schema.EventLayouts[code] != nil {
		w.ledger.Refuse(e, unknownRecord)
		return nil
	}
	w.fields.Data = append(w.fields.Data, b.Data(e)...)
	return w.emit(file, e, uint8(code), false)
}

func (w *writer) snapshotFile(e *model.Event) *wire.ChunkFile {
	if w.snapshots == nil {
		w.snapshots = wire.NewChunkFile(w.pathOf(w.stream, wire.SnapshotFile), w.anchor.EventChunk, w.buffer)
	}
	if e.Native().Code == wire.IDSnapshotStart {
		w.results[w.stream].Snapshots++
	}
	return w.snapshots
}

// identifyInEvent restores an id that the source did not define. The references of an event
// must be asked for in wire order.
func (w *writer) identifyInEvent(ref model.Value) uint64 {
	if ref.Bits != 0 && ref.Target == model.DefMetric {
		return w.metricID(metricRef(ref.Bits))
	}
	if ref.Bits != 0 {
		return w.identify(ref)
	}
	in, id := w.private.Next()
	if in == ref.Target && w.staysUndefined(in) {
		return id
	}
	return wire.Undefined
}

func (w *writer) encodeAttributes(b *model.Batch, e *model.Event) {
	w.attrs.Reset()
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
	switch _, ok := schema.CodeOf(attr.Value); {
	case !ok:
		w.ledger.Add(model.FieldLost, e.ReadAs(), attributeType)
	case len(w.keys) >= schema.MaxAttributes || slices.Contains(w.keys, key):
		w.ledger.Add(model.FieldLost, e.ReadAs(), repeatedKey)
	default:
		w.keys = append(w.keys, key)
		schema.WriteID(&w.attrs, model.DefAttribute, key)
		schema.WriteTyped(&w.attrs, attr.Value, w.identifier)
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
	args.Op = naming.CollectiveOp(w.defs.Text(operation.Name))
	if args.Op != model.OpOther {
		return
	}
	args.Op = standIns[operation.Role]
	w.ledger.Add(model.FieldLost, e.ReadAs(), otherOperation)
	if operation.Name != 0 && w.operationKey != 0 {
		w.addAttribute(e, model.Attr{Key: w.operationKey, Value: operation.Name.Value()})
	}
}

func (w *writer) encodeFields(b *model.Batch, e *model.Event, l *schema.Layout) {
	if l.Rank != nil {
		w.route.rank(e, l)
	}
	values := b.Values(e)
	for i := range l.Fields {
		switch f := &l.Fields[i]; {
		case f.Member != nil:
			schema.WriteScalar(&w.fields, f, f.Member.Get(e), w.identifier)
		case f.Count != 0:
			isWhole := schema.WriteList(&w.fields, f, values, w.identifier)
			if !isWhole {
				w.ledger.Add(model.FieldLost, e.ReadAs(), listCut)
			}
		case len(values) > 0:
			schema.WriteScalar(&w.fields, f, values[0], w.identifier)
			values = values[1:]
		default:
			schema.WriteScalar(&w.fields, f, schema.Number(0), w.identifier)
		}
	}
}

// emit writes the timestamp, the attributes and the fields of an event, all in one chunk.
func (w *writer) emit(file *wire.ChunkFile, e *model.Event, id uint8, bare bool) error {
	const countBound, attributeBound = 5, 15
	bound, attrsBound := w.fields.WorstCase(), countBound+attributeBound*len(w.keys)
	size := wire.TimestampSize + wire.FramedSize(bound)
	if bare {
		size--
	}
	if len(w.keys) > 0 {
		size += wire.FramedSize(attrsBound)
	}
	if !wire.FitsChunk(size, file.ChunkSize) {
		size -= w.fields.Saved
		if !wire.FitsChunk(size, file.ChunkSize) {
			w.ledger.Refuse(e, largeEvent)
			return nil
		}
	}
	err := file.Reserve(size)
	file.Stamp(e.Time)
	if len(w.keys) > 0 {
		// The count goes first, but is known last.
		entries := len(w.attrs.Data)
		w.attrs.Packed(uint64(len(w.keys)), 4)
		w.attrs.Data = append(w.attrs.Data, w.attrs.Data[:entries]...)
		file.Frame(wire.IDAttributes, w.attrs.Data[entries:], attrsBound)
	}
	file.Events++
	if bare {
		file.Buffer = append(append(file.Buffer, id), w.fields.Data...)
	} else {
		file.Frame(id, w.fields.Data, bound)
	}
	return err
}
