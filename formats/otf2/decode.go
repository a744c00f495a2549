package otf2

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// maxAttributes bounds the attribute list of one event.
const maxAttributes = 4096

var (
	errNoTimestamp    = errors.New("an event comes before the first timestamp of its chunk")
	errManyAttributes = fmt.Errorf("an event has more than %d attributes", maxAttributes)
)

// eventContext is what the decoders of one stream share.
type eventContext struct {
	source *source
	at     model.Ref[model.Location]
	corrections
	// Indexes by local id, for the fast path; see mappingTables.fold.
	regions, comms, metrics []uint32
}

// decoder turns the chunks of an event or snapshot file into batches.
type decoder struct {
	scanner
	*eventContext
	time    uint64 // as in the file
	hasTime bool   // the chunk has had a timestamp
	oddities

	resolve    resolver
	attrs      []model.Attr
	values     []model.Value
	note       danglingIDs
	isDangling bool
}

// oddities are what a decoder noticed in the events of a batch.
type oddities struct {
	dangling      int64
	danglingSpace space // of the first
	danglingID    uint64
	unmapped      int64 // unknown events at a location that has mapping tables
	extended      []model.Kind
}

func newDecoder(s scanner, shared *eventContext) *decoder {
	d := &decoder{scanner: s, eventContext: shared}
	d.resolve = d.resolveLocal
	return d
}

func (d *decoder) enter(chunk int64) error {
	d.hasTime = false
	return d.scanner.enter(chunk)
}

// decode fills the empty batch b from the current chunk, and returns the scanner's error at its end.
func (d *decoder) decode(b *model.Batch, limit int) (err error) {
	// No event takes less than 2 bytes, so that short files need only short batches.
	limit = int(min(int64(limit), (d.file.Size-d.offset())/2+1))
	b.Events = slices.Grow(b.Events, limit)
	isFast := d.timed != snapshotLayouts && !d.fields.bigEndian
	for err == nil && len(b.Events) < limit && b.PayloadSize() < d.readAhead {
		if isFast && d.hasTime {
			d.decodeFrequent(b, limit)
		}
		if len(b.Events) < limit {
			err = d.decodeNext(b)
		}
	}
	if d.clock != nil {
		d.clock.correct(b.Events)
	}
	return err
}

// decodeNext decodes one event of any kind, with the timestamp and attributes before it.
func (d *decoder) decodeNext(b *model.Batch) error {
	d.attrs, d.note, d.isDangling = d.attrs[:0], d.note[:0], false
	for {
		id, err := d.next()
		switch {
		case err != nil:
			return err
		case id == idTimestamp:
			d.time, d.hasTime = d.fields.fixed(8), true
		case id == idAttributes:
			if err := d.decodeAttributes(); err != nil {
				return d.damage(fmt.Errorf("attribute list: %w", err))
			}
		case !d.hasTime:
			return d.damage(errNoTimestamp)
		default:
			return d.decodeEvent(b, id)
		}
	}
}

func (d *decoder) decodeAttributes() error {
	c := &d.fields
	count := c.packed(4)
	if count+uint64(len(d.attrs)) > maxAttributes {
		return errManyAttributes
	}
	for ; count > 0 && c.err == nil; count-- {
		key := d.resolveLocal(model.DefAttribute, c.id(model.DefAttribute))
		d.attrs = append(d.attrs, model.Attr{Key: model.Ref[model.Attribute](key.Bits), Value: c.typed(d.resolve)})
	}
	return c.err
}

func (d *decoder) decodeEvent(b *model.Batch, id uint8) error {
	e, l := b.Add(model.Unrecognised, d.at, d.time), d.timed[id]
	if l == nil {
		d.keepUnknown(b, e)
	} else if err := d.decodeFields(b, e, l); err != nil {
		b.Events = b.Events[:len(b.Events)-1]
		return d.damage(fmt.Errorf("%s: %w", l.name, err))
	}
	if d.timed == snapshotLayouts {
		e.Kind, e.Native().Type = model.Snapshot, d.source.snapshotTypes[id]
	}
	if e.Kind == model.Snapshot || e.Kind == model.Unrecognised {
		e.Native().Code = uint32(id)
	}
	if len(d.attrs) > 0 {
		b.SetAttrs(e, d.attrs)
	}
	if d.isDangling {
		b.SetPrivate(e, d.note)
	}
	return nil
}

func (d *decoder) keepUnknown(b *model.Batch, e *model.Event) {
	b.SetData(e, d.fields.data)
	if d.tables != nil {
		d.unmapped++
	}
}

func (d *decoder) decodeFields(b *model.Batch, e *model.Event, l *layout) error {
	c := &d.fields
	e.Kind, d.values = l.kind, d.values[:0]
	for i := range l.fields {
		if f := &l.fields[i]; f.member != nil {
			f.member.Set(e, c.scalar(f, d.resolve).Bits)
		} else {
			d.values = c.appendField(d.values, f, d.resolve)
		}
	}
	if c.err != nil {
		return c.err
	}
	d.locatePeer(e, l)
	if len(d.values) > 0 {
		b.SetValues(e, d.values)
	}
	if c.left() > 0 {
		d.extended = append(d.extended, l.kind)
	}
	return nil
}

func (d *decoder) locatePeer(e *model.Event, l *layout) {
	if l.rank == nil {
		return
	}
	if rank := uint32(l.rank.Get(e).Bits); rank != model.NoRank {
		l.peer.Set(e, uint64(d.source.ranks.Peer(l.commOf(e, d.source.defs), d.at, rank)))
	}
}

// resolveLocal gives 0 for an id without a definition, and notes the id for a copy.
func (d *decoder) resolveLocal(in space, local uint64) model.Value {
	id := d.tables.global(in, local)
	index := d.source.indexes[in].find(id)
	if index == 0 && d.fields.err == nil {
		d.note.add(in, id)
		if id != undefined {
			d.isDangling = true
			d.add(&oddities{dangling: 1, danglingSpace: in, danglingID: id})
		}
	}
	return model.Value{Type: model.TypeRef, Target: in, Bits: uint64(index)}
}

func (o *oddities) add(later *oddities) {
	if o.dangling == 0 {
		o.danglingID = later.danglingID
	}
	o.danglingSpace = cmp.Or(o.danglingSpace, later.danglingSpace)
	o.dangling, o.unmapped = o.dangling+later.dangling, o.unmapped+later.unmapped
}
