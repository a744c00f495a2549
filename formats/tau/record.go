package tau

import (
	"encoding/binary"
	"math/bits"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// record is one entry of a .trc file.
type record struct {
	id           uint32
	node, thread uint16
	parameter    int64
	time         uint64 // in microseconds
}

// layout is one of the ways to spell a record. The wide one, which is older, has an id of 64 bits.
type layout struct {
	size        int
	isBigEndian bool
}

const (
	narrow = 24
	wide   = 32

	// Each file starts with EV_INIT, whose parameter is the only signature.
	initParameter = 3
	initID        = 60000 // until a merge renumbers it
)

// decodeUsual is decode for the layout of all recent traces, and small enough to be inlined.
func (r *record) decodeUsual(data []byte) {
	le, whole := binary.LittleEndian, (*[narrow]byte)(data)
	first := le.Uint64(whole[:])
	*r = record{uint32(first), uint16(first >> 32), uint16(first >> 48), int64(le.Uint64(whole[8:])), le.Uint64(whole[16:])}
}

// decode reads the record at the start of data.
func (l layout) decode(data []byte, r *record) {
	le := binary.LittleEndian
	id, place := data, data[4:]
	if l.size == wide {
		place = data[8:]
		if l.isBigEndian {
			id = data[4:]
		}
	}
	r.id, r.node, r.thread = le.Uint32(id), le.Uint16(place), le.Uint16(place[2:])
	r.parameter, r.time = int64(le.Uint64(data[l.size-16:])), le.Uint64(data[l.size-8:])
	if l.isBigEndian {
		r.id, r.node, r.thread = bits.ReverseBytes32(r.id), bits.ReverseBytes16(r.node), bits.ReverseBytes16(r.thread)
		r.parameter, r.time = int64(bits.ReverseBytes64(uint64(r.parameter))), bits.ReverseBytes64(r.time)
	}
}

// layoutOf returns the layout in which a file starts with EV_INIT, and that record.
func layoutOf(part model.Part) (l layout, first record, found bool) {
	head := fileio.Head(part, wide)
	for _, l := range []layout{{narrow, false}, {narrow, true}, {wide, false}, {wide, true}} {
		if len(head) < l.size {
			break
		}
		l.decode(head, &first)
		if first.parameter == initParameter {
			return l, first, true
		}
	}
	return layout{}, record{}, false
}

// probe asks for more than the signature, which many binary files have by chance.
func probe(part model.Part) bool {
	const mostEvents = 1 << 22
	_, first, found := layoutOf(part)
	return found && (first.id == initID || first.id > 0 && first.id < mostEvents && isDate(first.time))
}

// isDate reports whether a time counts from the epoch, and lies between 1987 and 2255.
func isDate(microseconds uint64) bool { return microseconds >= 1<<49 && microseconds < 1<<53 }

// message takes apart the parameter of a send or a receive.
func (r *record) message() (peer int, tag uint32, size uint64) {
	p := uint64(r.parameter)
	return int(p>>24&0xff | p>>56<<8), uint32(p>>16&0xff | p>>48&0xff<<8), p&0xffff | p>>32&0x3ff<<16
}
