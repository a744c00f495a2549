package read

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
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

// add takes the record of a key-value line.
func (l *pairList) add(r *wire.Record) (err error) {
	p := pair{key: uint32(r.Numbers[0]), value: model.Value{Type: schema.PairTypes.Decode(r.Numbers[1])}}
	switch last := len(l.pairs) - 1; {
	case p.value.Type == model.TypeNone:
		return fmt.Errorf("key-value pair of unknown type %x", r.Numbers[1])
	case p.value.Type == model.TypeBytes && l.missing > 0 && l.pairs[last].key == p.key:
		return l.extendArray(r)
	case len(l.pairs) == schema.MaxPairs:
		return fmt.Errorf("record has more than the limit of %d key-value pairs", schema.MaxPairs)
	case p.value.Type == model.TypeBytes:
		p.start, p.end = len(l.bytes), len(l.bytes)
		l.pairs = append(l.pairs, p)
		return l.extendArray(r)
	}
	text := wire.Cursor(r.Texts[0])
	p.value.Bits, err = text.Number(math.MaxUint64)
	if err != nil {
		return fmt.Errorf("key-value pair: %w", err)
	}
	// A signed value is in two's complement of its own width.
	if unused := schema.UnusedBits[p.value.Type]; p.value.Type.IsSigned() {
		p.value.Bits = uint64(int64(p.value.Bits<<unused) >> unused)
	} else {
		p.value.Bits = p.value.Bits << unused >> unused
	}
	l.pairs = append(l.pairs, p)
	l.missing = 0
	return nil
}

func (l *pairList) extendArray(r *wire.Record) error {
	length, left := len(r.Texts[0])/2, r.Numbers[2]
	if len(l.bytes)+length > schema.MaxPairBytes {
		return fmt.Errorf("record has more than the limit of %d MiB in key-value pairs", schema.MaxPairBytes>>20)
	}
	bytes, err := hex.AppendDecode(l.bytes, r.Texts[0])
	if err != nil {
		return errors.New("byte array has an odd number of digits")
	}
	l.bytes = bytes
	l.pairs[len(l.pairs)-1].end = len(bytes)
	l.missing = left - min(left, uint64(length))
	return nil
}
