package write

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxShortSample is how many values a metric event with a one-byte length can have.
	maxShortSample = 24
	// fastRoom is more than the fast path stores for any event, and than the library reserves.
	fastRoom = 288
)

// regionCode returns the packed id of a region in its low bytes and their number in its highest,
// or 0 if the id is undefined.
func regionCode(id uint64) uint64 {
	if id >= math.MaxUint32 {
		return 0
	}
	size := uint64(wire.SignificantBytes(id))
	return size | id<<8 | (1+size)<<56
}

// storePacked writes an integer at rec[i] with one wide store.
func storePacked(rec *[fastRoom]byte, i int, value uint64) (next int) {
	size := wire.SignificantBytes(value)
	rec[i] = uint8(size)
	le.PutUint64(rec[i+1:], value)
	return i + 1 + size
}

// encodeFast writes events straight into the buffer, and returns how many. It stops before
// attributes, anything unusual, and the end of the buffer or the chunk.
func (w *writer) encodeFast(b *model.Batch, events []model.Event) int {
	f := w.events
	pos := len(f.Buffer)
	time := f.Time
	codes := w.regionCodes
	// The buffer grows with the events, since most locations of a wide trace have few.
	if wanted := min(pos+16*len(events), f.FlushAt) + fastRoom; cap(f.Buffer) < wanted {
		f.Buffer = slices.Grow(f.Buffer, min(max(wanted, 4*pos), f.FlushAt+fastRoom)-pos)
	}
	buffer := f.Buffer[:cap(f.Buffer)]
	last := min(len(buffer), f.FlushAt+fastRoom, pos+int(f.LeftInChunk())) - fastRoom
	n := 0
	for ; n < len(events) && pos <= last; n++ {
		e, rec := &events[n], (*[fastRoom]byte)(buffer[pos:])
		start := 0
		rec[0] = wire.IDTimestamp
		le.PutUint64(rec[1:], e.Time)
		if e.Time != time || time == 0 {
			start = wire.TimestampSize
		}
		var end int
		if step := e.Kind - model.Enter; step <= model.Leave-model.Enter {
			region := int(e.Call().Region)
			if region >= len(codes) || codes[region] == 0 || e.HasPayload() {
				break
			}
			le.PutUint64(rec[start:], codes[region]<<8|uint64(wire.IDEnter+step))
			end = start + 1 + int(codes[region]>>56)
		} else {
			end = w.encodeLonger(b, e, rec, start)
			if end == 0 {
				break
			}
		}
		pos, time = pos+end, e.Time
	}
	f.Buffer = buffer[:pos]
	f.Time = time
	f.Events += uint64(n)
	return n
}

// encodeLonger writes a record at rec[start] and returns its end, or 0 to leave it to the general path.
func (w *writer) encodeLonger(b *model.Batch, e *model.Event, rec *[fastRoom]byte, start int) (end int) {
	switch e.Kind {
	case model.Send:
		rec[start], end = wire.IDSend, w.encodeMessage(e, rec, start+2)
	case model.Recv:
		rec[start], end = wire.IDRecv, w.encodeMessage(e, rec, start+2)
	case model.MetricSample:
		rec[start], end = wire.IDMetricSample, w.encodeSample(b, e, rec, start+2)
	default:
		return w.encodePacked(e, rec, start)
	}
	rec[start+1] = uint8(end - start - 2)
	return end
}

// encodePacked walks the layout of a rarer event, such as a collective or a non-blocking message.
func (w *writer) encodePacked(e *model.Event, rec *[fastRoom]byte, start int) int {
	l := schema.LayoutsByKind[e.Kind]
	if l == nil || !l.PackedOnly || e.HasPayload() || hasOtherOperation(e) || isWatched[e.Kind] {
		return 0
	}
	if l.Rank != nil {
		w.route.rank(e, l)
	}
	i := start + 2
	if l.Bare {
		i--
	}
	for n := range l.Fields {
		f := &l.Fields[n]
		v, ones := f.Member.Get(e), wire.LowBytes[f.Width()]
		if f.Encoding == schema.AsID {
			v.Bits = w.identify(v) & ones
		}
		switch {
		case f.Encoding == schema.AsByte:
			rec[i] = uint8(v.Bits)
			i++
		case v.Bits == ones && f.Encoding != schema.AsSigned64:
			rec[i], i = wire.AllOnes, i+1
		default:
			i = storePacked(rec, i, v.Bits)
		}
	}
	rec[start] = l.ID
	if !l.Bare {
		rec[start+1] = uint8(i - start - 2)
	}
	return i
}

func (w *writer) encodeMessage(e *model.Event, rec *[fastRoom]byte, i int) int {
	m := e.Message()
	if e.HasPayload() || m.Peer == 0 || m.Tag == math.MaxUint32 || m.Bytes == math.MaxUint64 {
		return 0
	}
	w.route.message(e)
	comm := w.ids[model.DefComm][m.Comm]
	if comm >= math.MaxUint32 || m.Rank == model.NoRank {
		// Routing it a second time would repeat its notes.
		m.Peer = 0
		return 0
	}
	i = storePacked(rec, i, uint64(m.Rank))
	i = storePacked(rec, i, comm)
	i = storePacked(rec, i, uint64(m.Tag))
	return storePacked(rec, i, m.Bytes)
}

func (w *writer) encodeSample(b *model.Batch, e *model.Event, rec *[fastRoom]byte, i int) int {
	metric, values := w.metricID(e.Metric().Metric), b.Values(e)
	if metric >= math.MaxUint32 || len(values) > maxShortSample || len(b.Attrs(e)) > 0 {
		return 0
	}
	i = storePacked(rec, i, metric)
	rec[i] = uint8(len(values))
	i++
	for _, v := range values {
		if !schema.IsSampleType(v.Type) || v.Bits == math.MaxUint64 {
			return 0
		}
		rec[i] = uint8(v.Type)
		i = storePacked(rec, i+1, v.Bits)
	}
	return i
}

var le = binary.LittleEndian
