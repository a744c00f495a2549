package otf

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const (
	maxPairs     = 1024           // before one record
	maxPairBytes = fileio.MaxLine // in all their arrays
	bytesPerLine = 100
)

var errLonePairs = errors.New("file ends with key-value pairs that lack their record")

// pair is a key with its value. The bytes of an array are pairList.bytes[start:end].
type pair struct {
	key        uint32
	value      model.Value
	start, end int
}

// pairList collects the key-value lines that come before a record.
type pairList struct {
	pairs   []pair
	bytes   []byte
	missing uint64 // how many bytes the last array still lacks
}

func (l *pairList) reset() { *l = pairList{pairs: l.pairs[:0], bytes: l.bytes[:0]} }

func (l *pairList) array(p pair) []byte { return l.bytes[p.start:p.end] }

// unusedBits says how much narrower than 64 bits a type is.
var unusedBits = [model.TypeBytes + 1]uint8{
	model.TypeChar: 56, model.TypeInt8: 56, model.TypeUint8: 56, model.TypeInt16: 48, model.TypeUint16: 48,
	model.TypeInt32: 32, model.TypeUint32: 32, model.TypeFloat32: 32,
}

// add takes the record of a key-value line.
func (l *pairList) add(r *record) (err error) {
	p := pair{key: uint32(r.numbers[0]), value: model.Value{Type: pairTypes.decode(r.numbers[1])}}
	switch last := len(l.pairs) - 1; {
	case p.value.Type == model.TypeNone:
		return fmt.Errorf("key-value pair of unknown type %x", r.numbers[1])
	case p.value.Type == model.TypeBytes && l.missing > 0 && l.pairs[last].key == p.key:
		return l.extendArray(r)
	case len(l.pairs) == maxPairs:
		return fmt.Errorf("record has more than the limit of %d key-value pairs", maxPairs)
	case p.value.Type == model.TypeBytes:
		p.start, p.end = len(l.bytes), len(l.bytes)
		l.pairs = append(l.pairs, p)
		return l.extendArray(r)
	}
	text := cursor(r.texts[0])
	if p.value.Bits, err = text.number(math.MaxUint64); err != nil {
		return fmt.Errorf("key-value pair: %w", err)
	}
	// A signed value is in two's complement of its own width.
	if unused := unusedBits[p.value.Type]; p.value.Type.IsSigned() {
		p.value.Bits = uint64(int64(p.value.Bits<<unused) >> unused)
	} else {
		p.value.Bits = p.value.Bits << unused >> unused
	}
	l.pairs, l.missing = append(l.pairs, p), 0
	return nil
}

func (l *pairList) extendArray(r *record) error {
	length, left := len(r.texts[0])/2, r.numbers[2]
	if len(l.bytes)+length > maxPairBytes {
		return fmt.Errorf("record has more than the limit of %d MiB in key-value pairs", maxPairBytes>>20)
	}
	bytes, err := hex.AppendDecode(l.bytes, r.texts[0])
	if err != nil {
		return errors.New("byte array has an odd number of digits")
	}
	l.bytes, l.pairs[len(l.pairs)-1].end = bytes, len(bytes)
	l.missing = left - min(left, uint64(length))
	return nil
}

// appendPair adds the lines of a key with a number, or with the bytes in array.
func (p printer) appendPair(out []byte, key uint32, v model.Value, array []byte) []byte {
	var text [2 * bytesPerLine]byte
	r := record{code: recPair, numbers: numbers{uint64(key), pairTypes.encode(v.Type)}}
	switch unused := unusedBits[v.Type]; {
	case v.Type == model.TypeChar: // the library misreads a single digit
		r.texts[0] = hex.AppendEncode(text[:0], []byte{byte(v.Bits)})
	case v.Type != model.TypeBytes:
		r.texts[0] = appendHex(text[:0], v.Bits<<unused>>unused)
	}
	for {
		line := array[:min(len(array), bytesPerLine)]
		if len(line) > 0 {
			r.texts[0], r.numbers[2] = hex.AppendEncode(text[:0], line), uint64(len(array))
		}
		if out, array = p.append(out, &r, 0), array[len(line):]; len(array) == 0 {
			return out
		}
	}
}
