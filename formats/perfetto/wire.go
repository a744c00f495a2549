package perfetto

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers of the messages in Perfetto's protos/perfetto/trace.
const (
	tracePacket = 1

	packetTimestamp = 8
	packetSequence  = 10
	packetEvent     = 11
	packetInterned  = 12
	packetFlags     = 13
	packetTrack     = 60

	trackUUID         = 1
	trackName         = 2
	trackProcess      = 3
	trackThread       = 4
	trackParent       = 5
	trackCounter      = 8
	trackOrder        = 12
	trackProcessOrder = 19
	trackThreadOrder  = 20

	processPID       = 1
	processSortIndex = 3
	processName      = 6
	processLabels    = 8

	threadPID       = 1
	threadTID       = 2
	threadSortIndex = 3
	threadName      = 5

	counterUnit = 6

	eventCategoryID = 3
	eventArgument   = 4
	eventType       = 9
	eventNameID     = 10
	eventTrack      = 11
	eventName       = 23
	eventInt        = 30
	eventDouble     = 44
	eventFlowStart  = 47
	eventFlowEnd    = 48

	argumentNameID   = 1
	argumentInt      = 4
	argumentDouble   = 5
	argumentString   = 6
	argumentStringID = 17

	internedCategory      = 1
	internedEventName     = 2
	internedArgumentName  = 3
	internedArgumentValue = 29

	entryID   = 1
	entryText = 2
)

// Values of enumerations and flags.
const (
	typeSliceBegin = 1
	typeSliceEnd   = 2
	typeInstant    = 3
	typeCounter    = 4

	stateCleared = 1
	stateNeeded  = 2

	orderExplicit = 1
)

// message is protobuf under construction. Its methods are small enough to be inlined, which
// turns the tags into constants.
type message []byte

func (m message) tag(field protowire.Number, kind protowire.Type) message {
	return binary.AppendUvarint(m, uint64(field)<<3|uint64(kind))
}

func (m message) uint(field protowire.Number, n uint64) message {
	return binary.AppendUvarint(m.tag(field, protowire.VarintType), n)
}

// long appends a varint that is likely to have several bytes, without a branch for each.
func (m message) long(n uint64) message {
	if n >= 1<<56 {
		return binary.AppendUvarint(m, n)
	}
	word, size := varint(n)
	return binary.LittleEndian.AppendUint64(m, word)[:len(m)+size]
}

// varint returns the bytes of n < 2^56 as a word, the first in the lowest.
func varint(n uint64) (word uint64, size int) {
	n = n&0xfffffff | n>>28<<32
	n = n&0x3fff_00003fff | n&0xfffc000_0fffc000<<2
	n = n&0x007f007f_007f007f | n&0x3f803f80_3f803f80<<1
	last := (bits.Len64(n|1) - 1) &^ 7
	return n | 0x80808080_80808080&(1<<(last&63)-1), last/8 + 1
}

func (m message) fixed(field protowire.Number, word uint64) message {
	return binary.LittleEndian.AppendUint64(m.tag(field, protowire.Fixed64Type), word)
}

func (m message) text(field protowire.Number, s string) message {
	return protowire.AppendString(m.tag(field, protowire.BytesType), s)
}

// open starts a nested message, and leaves one byte for its length: nearly all are that short.
func (m message) open(field protowire.Number) (_ message, start int) {
	m = append(m.tag(field, protowire.BytesType), 0)
	return m, len(m)
}

// close ends the nested message that begins at start.
func (m message) close(start int) message {
	if size := len(m) - start; size < 0x80 {
		m[start-1] = byte(size)
		return m
	}
	return m.closeLong(start)
}

func (m message) closeLong(start int) message {
	var size [binary.MaxVarintLen64]byte
	n := binary.PutUvarint(size[:], uint64(len(m)-start))
	return slices.Replace(m, start-1, start, size[:n]...)
}

// nested appends a message that is already complete.
func (m message) nested(field protowire.Number, inner message) message {
	return protowire.AppendBytes(m.tag(field, protowire.BytesType), inner)
}
