package wire

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/model"
)

// An extension record is an event that EZTrace never writes and its converter skips. It keeps
// what the format has no place for. Its data is the signature, a tag, a body and a NUL.
// Files have this spelling for good, so a change takes a new signature.
//
// Numbers are unsigned LEB128, and a text or list follows its length. Definitions count from 1 in
// each kind, and kindRows fixes the number and the fields of each kind.
//   - An event is its kind and its fields. Its list of values, its text and its list of attributes
//     follow, unless all are empty.
//   - A value is its type, as numbered in model/value.go, then for a reference its kind, then its bits
//     or bytes. An attribute is a key and a value.
//   - The definitions start with the kinds' names, ended by an empty one; the creator, description,
//     machine, trace id and list of properties; and the clock (assumed, has a range, start, length, and
//     the date in seconds and nanoseconds). Each kind then has its number and a list, and a 0 ends them.
//     A definition is its state and, unless that is 3 (removed), its id, order, texts and other fields.
//     A field is a number, a list, or a value if its type varies. Their checksum is CRC-32 (IEEE).
//   - A user region's data is its name, a NUL, its region's index and a NUL. The index is left out if
//     an extension record gives the call.
const (
	CodeExtension = ModulePthread | 0x0040
	signature     = "tcvt1\x00"
	maxBody       = litl.MaxPortableData - len(signature) - 2
)

// The tags of extension records.
const (
	TagSystem      = 'S' // the uname of a process in an archive
	TagDefinitions = 'D' // a piece of the definitions, in the first thread of the trace
	TagThread      = 'T' // the checksum of the definitions, and the thread's location
	TagRecord      = 'R' // a record of the thread's location
	TagGlobal      = 'G' // a record of no location
	TagLeave       = 'L' // what stands in for the next leave of a named region: a record, or nothing
	TagStart       = '+' // the start of a body that is too long for one event
)

// ParseExtension returns the tag 0 for an event that is not ours.
func ParseExtension(data []byte) (tag byte, body []byte) {
	if rest, ok := bytes.CutPrefix(data, []byte(signature)); ok && len(rest) >= 2 {
		return rest[0], rest[1 : len(rest)-1]
	}
	return 0, nil
}

// AppendExtension encodes the events of an extension record.
func AppendExtension(to []byte, time uint64, tag byte, body []byte) []byte {
	for ; len(body) > maxBody; body = body[maxBody:] {
		pieceTag := byte(TagStart)
		if tag == TagDefinitions {
			pieceTag = tag
		}
		to = AppendExtension(to, time, pieceTag, body[:maxBody])
	}
	to = litl.AppendHead(to, time, CodeExtension, litl.Raw, len(signature)+len(body)+2)
	return append(append(append(append(to, signature...), tag), body...), 0)
}

// Pieces divides encoded definitions into the bodies of their records, so that they need not be copied whole.
func Pieces(definitions []byte) iter.Seq[[]byte] { return slices.Chunk(definitions, maxBody) }

// ThreadBody is the body of a [TagThread] record.
func ThreadBody(checksum uint32, at model.Ref[model.Location]) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(checksum)), uint64(at))
}

// ParseThread is the inverse of [ThreadBody].
func ParseThread(body []byte) (checksum uint32, at model.Ref[model.Location]) {
	w := parser{data: body}
	return uint32(w.number()), model.Ref[model.Location](w.number())
}

// Checksum ties the files of one trace to its encoded definitions.
func Checksum(definitions []byte) uint32 { return crc32.ChecksumIEEE(definitions) }

// Origin says where a thread comes from. It starts the private data of the thread's first
// record, as an event with the code that no real one can have.
type Origin struct {
	Slot, ID            uint64 // in the table of threads
	Name, System, Label string // of the process
	HasSystemRecord     bool
}

// Append encodes the origin.
func (o Origin) Append(to []byte) []byte {
	body := binary.AppendUvarint(binary.AppendUvarint(nil, o.Slot), o.ID)
	body = appendText(appendText(appendText(body, o.Name), o.System), o.Label)
	return litl.Append(to, &litl.Event{Time: bit(o.HasSystemRecord), Code: litl.LinkCode, Type: litl.Packed, Data: body})
}

// CutOrigin is the inverse of [Origin.Append]. It also returns what follows.
func CutOrigin(private []byte) (o Origin, rest []byte, ok bool) {
	var e litl.Event
	rest, ok = litl.Cut(private, &e)
	w := parser{data: e.Data}
	o = Origin{w.number(), w.number(), w.text(), w.text(), w.text(), e.Time != 0}
	return o, rest, ok && e.Code == litl.LinkCode
}
