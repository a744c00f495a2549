package read

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// What can be wrong with the records before an event.
var (
	errNoTimestamp    = errors.New("an event comes before the first timestamp of its chunk")
	ErrManyAttributes = fmt.Errorf("an event has more than %d attributes", schema.MaxAttributes)
)

// eventContext is what the decoders of one stream share.
type eventContext struct {
	source *source
	timed  *schema.Layouts // of events or of snapshots
	at     model.Ref[model.Location]
	corrections
	// Indexes by local id, for the fast path; see mappingTables.fold.
	regions, comms, metrics, attributes []uint32
}

// decoder turns the chunks of an event or snapshot file into batches.
type decoder struct {
	wire.Scanner
	*eventContext
	time    uint64 // as in the file
	hasTime bool   // the chunk has had a timestamp
	oddities

	resolve    schema.Resolver
	attrs      []model.Attr
	values     []model.Value
	private    schema.DanglingIDs
	isDangling bool
	// referred has indexes by local id for the kinds that attributes have referred to, in the order of RefKinds.
	referred [len(schema.RefKinds)][]uint32
}

// oddities are what a decoder noticed in the events of a batch.
type oddities struct {
	dangling      int64
	danglingSpace schema.Space // of the first
	danglingID    uint64
	unmapped      int64 // unknown events at a location that has mapping tables
	extended      []model.Kind
}

func newDecoder(s wire.Scanner, shared *eventContext) *decoder {
	d := &decoder{Scanner: s, eventContext: shared}
	d.resolve = d.resolveLocal
	return d
}

func (d *decoder) enter(chunk int64) error {
	d.hasTime = false
	return d.Enter(chunk)
}

// decode fills the empty batch b from the current chunk, and returns the scanner's error at its end.
func (d *decoder) decode(b *model.Batch, limit int) (err error) {
	// No event takes less than 2 bytes, so that short files need only short batches.
	limit = int(min(int64(limit), (d.File.Size-d.Offset())/2+1))
	b.Events = slices.Grow(b.Events, limit)
	isFast := d.timed != schema.SnapshotLayouts && !d.Fields.BigEndian
	for err == nil && len(b.Events) < limit && b.PayloadSize() < d.ReadAhead {
		if isFast && d.hasTime {
			d.decodeFast(b, limit)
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
	d.attrs = d.attrs[:0]
	d.private = d.private[:0]
	d.isDangling = false
	for {
		id, err := d.Next()
		switch {
		case err != nil:
			return err
		case id == wire.IDTimestamp:
			d.time = d.Fields.Fixed(8)
			d.hasTime = true
		case id == wire.IDAttributes:
			if err := d.decodeAttributes(); err != nil {
				return d.Damage(fmt.Errorf("attribute list: %w", err))
			}
		case !d.hasTime:
			return d.Damage(errNoTimestamp)
		default:
			return d.decodeEvent(b, id)
		}
	}
}

func (d *decoder) decodeAttributes() error {
	c := &d.Fields
	count := c.Packed(4)
	if count+uint64(len(d.attrs)) > schema.MaxAttributes {
		return ErrManyAttributes
	}
	for ; count > 0 && c.Err == nil; count-- {
		key := d.resolveLocal(model.DefAttribute, schema.ReadID(c, model.DefAttribute))
		d.attrs = append(d.attrs, model.Attr{Key: model.Ref[model.Attribute](key.Bits), Value: schema.ReadTyped(c, d.resolve)})
		d.expect(d.attrs[len(d.attrs)-1].Value)
	}
	return c.Err
}

func (d *decoder) decodeEvent(b *model.Batch, id uint8) error {
	e, l := b.Add(model.Unrecognised, d.at, d.time), d.timed[id]
	if l == nil {
		d.keepUnknown(b, e)
	} else if err := d.decodeFields(b, e, l); err != nil {
		b.Events = b.Events[:len(b.Events)-1]
		return d.Damage(fmt.Errorf("%s: %w", l.Name, err))
	}
	if d.timed == schema.SnapshotLayouts {
		e.Kind, e.Native().Type = model.Snapshot, d.source.snapshotTypes[id]
	}
	if e.Kind == model.Snapshot || e.Kind == model.Unrecognised {
		e.Native().Code = uint32(id)
	}
	if len(d.attrs) > 0 {
		b.SetAttrs(e, d.attrs)
	}
	if d.isDangling {
		b.SetPrivate(e, d.private)
	}
	return nil
}

func (d *decoder) keepUnknown(b *model.Batch, e *model.Event) {
	b.SetData(e, d.Fields.Data)
	if d.tables != nil {
		d.unmapped++
	}
}

func (d *decoder) decodeFields(b *model.Batch, e *model.Event, l *schema.Layout) error {
	c := &d.Fields
	e.Kind, d.values = l.Kind, d.values[:0]
	for i := range l.Fields {
		if f := &l.Fields[i]; f.Member != nil {
			f.Member.Set(e, schema.ReadScalar(c, f, d.resolve).Bits)
		} else {
			d.values = schema.ReadField(c, d.values, f, d.resolve)
		}
	}
	if c.Err != nil {
		return c.Err
	}
	d.locatePeer(e, l)
	if len(d.values) > 0 {
		b.SetValues(e, d.values)
	}
	if c.Left() > 0 {
		d.extended = append(d.extended, l.Kind)
	}
	return nil
}

func (d *decoder) locatePeer(e *model.Event, l *schema.Layout) {
	if l.Rank == nil {
		return
	}
	switch rank := uint32(l.Rank.Get(e).Bits); {
	case rank == model.RootSelf && l.HasRoot():
		l.Peer.Set(e, uint64(d.at)) // the rank stays, so that a copy says the same
	case rank != model.NoRank:
		l.Peer.Set(e, uint64(d.source.ranks.Peer(l.CommOf(e, d.source.defs), d.at, rank)))
	}
}

// resolveLocal gives 0 for an id without a definition, and keeps the id for a copy.
func (d *decoder) resolveLocal(in schema.Space, local uint64) model.Value {
	id := d.tables.global(in, local)
	index := d.source.indexes[in].Find(id)
	if index == 0 && d.Fields.Err == nil {
		d.private.Add(in, id)
		if id != wire.Undefined {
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
