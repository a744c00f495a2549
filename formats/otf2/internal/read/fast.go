package read

import (
	"encoding/binary"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// fastReach is how far past the start of a record the fast path may load, whatever its bytes are.
const fastReach = 64

// loadPacked reads the packed integer at rec[i] with one wide load. It returns the size byte
// for the caller to check, since the value is wrong if that is too large.
func loadPacked(rec []byte, i int) (value uint64, size uint8, next int) {
	size = rec[i]
	return le.Uint64(rec[i+1:]) & wire.LowBytes[size], size, i + 1 + int(size&15)
}

func indexOf(folded []uint32, id uint64) uint32 {
	if id < uint64(len(folded)) {
		return folded[id]
	}
	return 0
}

// decodeFast decodes little-endian events straight from the window. It stops before
// anything unusual and the end of the window.
func (d *decoder) decodeFast(b *model.Batch, limit int) {
	window := d.Window
	pos := d.Pos
	time := d.time
	events, n := b.Events[:limit], len(b.Events)
	regions, at := d.regions, d.at
	for last := len(window) - wire.TimestampSize - fastReach; pos <= last && n < len(events); n++ {
		if stamp := (*[wire.TimestampSize]byte)(window[pos:]); stamp[0] == wire.IDTimestamp {
			time = le.Uint64(stamp[1:])
			pos += wire.TimestampSize
		}
		rec, e := (*[fastReach]byte)(window[pos:]), &events[n]
		*e = model.Event{}
		e.Time, e.Location = time, at
		if id := rec[0]; id == wire.IDEnter || id == wire.IDLeave {
			size := rec[1]
			region := indexOf(regions, le.Uint64(rec[2:])&wire.LowBytes[size])
			if size > 4 || region == 0 {
				break
			}
			e.Kind, e.Call().Region = model.Enter+model.Kind(id-wire.IDEnter), model.Ref[model.Region](region)
			pos += 2 + int(size)
		} else {
			size := d.decodeLonger(b, e, window[pos:])
			if size <= 0 {
				break
			}
			pos += size
		}
	}
	b.Events = events[:n]
	d.Pos = pos
	d.time = time
}

// decodeLonger returns the size of the record, or 0 if it is left to the general path.
func (d *decoder) decodeLonger(b *model.Batch, e *model.Event, rec []byte) int {
	switch rec[0] {
	case wire.IDEnter, wire.IDLeave: // after attributes
		id, size, end := loadPacked(rec, 1)
		region := indexOf(d.regions, id)
		if size > 4 || region == 0 {
			return 0
		}
		e.Kind, e.Call().Region = model.Enter+model.Kind(rec[0]-wire.IDEnter), model.Ref[model.Region](region)
		return end
	case wire.IDSend:
		e.Kind = model.Send
		return d.decodeMessage(e.Message(), rec)
	case wire.IDRecv:
		e.Kind = model.Recv
		return d.decodeMessage(e.Message(), rec)
	case wire.IDMetricSample:
		e.Kind = model.MetricSample
		return d.decodeSample(b, e, rec)
	case wire.IDAttributes:
		return d.decodeAttributed(b, e, rec)
	default:
		return d.decodePacked(e, rec)
	}
}

// decodePacked walks the layout of a rarer event, such as a collective or a non-blocking message.
func (d *decoder) decodePacked(e *model.Event, rec []byte) int {
	l, i := d.timed[rec[0]], 2
	if l == nil || !l.PackedOnly {
		return 0
	} else if l.Bare {
		i = 1
	}
	for n := range l.Fields {
		f := &l.Fields[n]
		value, size, next := loadPacked(rec, i)
		switch {
		case f.Encoding == schema.AsByte:
			value = uint64(size)
			next = i + 1
		case size == wire.AllOnes && f.Encoding != schema.AsID:
			value, next = wire.LowBytes[8], i+1
		case size > f.Width():
			return 0
		case f.Encoding == schema.AsID:
			value = uint64(d.source.indexes[f.Space].Find(d.tables.global(f.Space, value)))
			if value == 0 {
				return 0
			}
		}
		f.Member.Set(e, value)
		i = next
	}
	if !l.Bare && i != 2+int(rec[1]) {
		return 0
	}
	e.Kind = l.Kind
	d.locatePeer(e, l)
	return i
}

func (d *decoder) decodeMessage(m *model.MessageArgs, rec []byte) int {
	rank, rankSize, i := loadPacked(rec, 2)
	comm, commSize, i := loadPacked(rec, i)
	if max(rankSize, commSize) > 4 {
		return 0
	}
	tag, tagSize, i := loadPacked(rec, i)
	bytes, bytesSize, end := loadPacked(rec, i)
	m.Comm = model.Ref[model.Comm](indexOf(d.comms, comm))
	if tagSize > 4 || bytesSize > 8 || end != 2+int(rec[1]) || m.Comm == 0 {
		return 0
	}
	m.Rank = uint32(rank)
	m.Tag = uint32(tag)
	m.Bytes = bytes
	m.Peer = d.source.ranks.Peer(m.Comm, d.at, m.Rank)
	return end
}

func (d *decoder) decodeSample(b *model.Batch, e *model.Event, rec []byte) int {
	end := 2 + int(rec[1])
	id, size, i := loadPacked(rec, 2)
	metric := indexOf(d.metrics, id)
	if rec[1] == wire.LongLength || len(rec) < end+fastReach || size > 4 || metric == 0 || b.PayloadSize() >= d.ReadAhead {
		return 0
	}
	values, count := d.values[:0], int(rec[i])
	for i++; i < end; {
		v := model.Value{Type: model.Type(rec[i])}
		v.Bits, size, i = loadPacked(rec, i+1)
		if size > 8 || !schema.IsSampleType(v.Type) {
			return 0
		}
		values = append(values, v)
	}
	d.values = values
	if i != end || len(values) != count {
		return 0
	}
	e.Metric().Metric = model.Ref[model.Metric](metric)
	b.SetValues(e, values)
	return end
}

var le = binary.LittleEndian
