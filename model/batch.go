package model

// Batch is a run of events together with their payloads. Batches are reused: events and the
// slices that the methods return are valid only until the batch is handed on or reset.
type Batch struct {
	Events []Event

	extras []extra
	attrs  []Attr
	values []Value
	bytes  []byte
}

type extra struct{ attrs, values, data, private span }

type span struct{ start, end uint32 }

func push[T any](arena *[]T, items []T) span {
	start := len(*arena)
	*arena = append(*arena, items...)
	return span{uint32(start), uint32(len(*arena))}
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Events, b.extras = b.Events[:0], b.extras[:0]
	b.attrs, b.values, b.bytes = b.attrs[:0], b.values[:0], b.bytes[:0]
}

// Add appends an event with zero arguments. The pointer is valid until the next event is added.
func (b *Batch) Add(kind Kind, at Ref[Location], time uint64) *Event {
	n := len(b.Events)
	if n < cap(b.Events) {
		b.Events = b.Events[:n+1]
	} else {
		b.Events = append(b.Events, Event{})
	}
	e := &b.Events[n]
	*e = Event{}
	e.Time, e.Location, e.Kind = time, at, kind
	return e
}

// Append adds a copy of e, an event of the batch from, with its payload.
func (b *Batch) Append(from *Batch, e *Event) {
	b.Events = append(b.Events, *e)
	if e.extra != 0 {
		b.adoptLast(from)
	}
}

func (b *Batch) adoptLast(from *Batch) {
	e := &b.Events[len(b.Events)-1]
	old := &from.extras[e.extra-1]
	adopted := extra{values: push(&b.values, from.values[old.values.start:old.values.end])}
	if old.attrs != (span{}) || old.data != (span{}) || old.private != (span{}) {
		adopted.attrs = push(&b.attrs, from.Attrs(e))
		adopted.data, adopted.private = push(&b.bytes, from.Data(e)), push(&b.bytes, from.Private(e))
		for i := adopted.attrs.start; i < adopted.attrs.end; i++ {
			if v := &b.attrs[i].Value; v.Type == TypeBytes {
				*v = b.AddBytes(from.Bytes(*v))
			}
		}
	}
	b.extras = append(b.extras, adopted)
	e.extra = uint32(len(b.extras))
}

// PayloadSize returns roughly how many bytes the payloads take. A reader whose records can be
// large ends a batch early once this passes its buffer size.
func (b *Batch) PayloadSize() int { return 24*len(b.attrs) + 16*len(b.values) + len(b.bytes) }

var noExtra extra

func (b *Batch) extraOf(e *Event) *extra {
	if e.extra == 0 {
		return &noExtra
	}
	return &b.extras[e.extra-1]
}

// ownExtra gives e an entry of its own, since copies of an event share theirs.
func (b *Batch) ownExtra(e *Event) *extra {
	b.extras = append(b.extras, *b.extraOf(e))
	e.extra = uint32(len(b.extras))
	return &b.extras[e.extra-1]
}

// Attrs returns the attributes of e.
func (b *Batch) Attrs(e *Event) []Attr {
	s := b.extraOf(e).attrs
	return b.attrs[s.start:s.end:s.end]
}

// Values returns the list of values of e, for the kinds that have one.
func (b *Batch) Values(e *Event) []Value {
	s := b.extraOf(e).values
	return b.values[s.start:s.end:s.end]
}

// Data returns the text or bytes of e, for the kinds that have some.
func (b *Batch) Data(e *Event) []byte {
	s := b.extraOf(e).data
	return b.bytes[s.start:s.end:s.end]
}

// Private returns what the decoder noted on e for the encoder of its own format, so that a
// copy loses nothing. Other formats ignore it.
func (b *Batch) Private(e *Event) []byte {
	s := b.extraOf(e).private
	return b.bytes[s.start:s.end:s.end]
}

// SetAttrs replaces the attributes of e by a copy of attrs.
func (b *Batch) SetAttrs(e *Event, attrs []Attr) { b.ownExtra(e).attrs = push(&b.attrs, attrs) }

// SetValues replaces the values of e by a copy of values.
func (b *Batch) SetValues(e *Event, values []Value) { b.ownExtra(e).values = push(&b.values, values) }

// SetData replaces the text or bytes of e by a copy of data.
func (b *Batch) SetData(e *Event, data []byte) { b.ownExtra(e).data = push(&b.bytes, data) }

// SetPrivate replaces the decoder's note on e by a copy of note.
func (b *Batch) SetPrivate(e *Event, note []byte) { b.ownExtra(e).private = push(&b.bytes, note) }

// AddBytes stores a copy of data and returns a TypeBytes value for an attribute in this batch.
func (b *Batch) AddBytes(data []byte) Value {
	s := push(&b.bytes, data)
	return Value{Type: TypeBytes, Bits: uint64(s.start)<<32 | uint64(s.end)}
}

// Bytes returns the content of a TypeBytes value of this batch.
func (b *Batch) Bytes(v Value) []byte { return b.bytes[v.Bits>>32 : uint32(v.Bits)] }
