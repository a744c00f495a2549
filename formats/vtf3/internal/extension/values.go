package extension

import (
	"bytes"
	"fmt"
	"math"
	"net/url"
	"strconv"

	"github.com/tracecvt/tracecvt/model"
)

// escape leaves only printable ASCII in a text, without blanks, quotes, commas or backslashes.
func escape(text string) string { return url.PathEscape(text) }

func unescape(word []byte) (string, error) { return url.PathUnescape(string(word)) }

// nextWord splits off the first word.
func nextWord(text []byte) (word, rest []byte) {
	word, rest, _ = bytes.Cut(text, []byte{' '})
	return word, rest
}

// IsNumber reports whether a value can be spelled. Others refer to something outside it.
func IsNumber(v model.Value) bool { return v.Type <= model.TypeFloat64 }

// AppendSample spells the values of a metric on a CPU, which counts from 0. They must be numbers.
func AppendSample(record []byte, cpu int32, metric uint32, values []model.Value) []byte {
	record = strconv.AppendInt(append(record, sampleWord+" "...), int64(cpu)+1, 10)
	record = strconv.AppendUint(append(record, ' '), uint64(metric), 10)
	for _, v := range values {
		record = appendValue(append(record, ' '), v)
	}
	return record
}

func appendValue(record []byte, v model.Value) []byte {
	if v.Type != model.TypeUint64 {
		record = append(append(record, v.Type.String()...), ':')
	}
	switch {
	case v.Type.IsSigned():
		return strconv.AppendInt(record, int64(v.Bits), 10)
	case !v.Type.IsFloat():
		return strconv.AppendUint(record, v.Bits, 10)
	case math.IsNaN(v.Float()): // it has many forms
		return strconv.AppendUint(append(record, nanPrefix...), v.Bits, 16)
	case v.Type == model.TypeFloat32:
		return strconv.AppendFloat(record, v.Float(), 'g', -1, 32)
	default:
		return strconv.AppendFloat(record, v.Float(), 'g', -1, 64)
	}
}

// nanPrefix precedes the bits of a NaN.
const nanPrefix = "nan"

func parseValue(word []byte) (v model.Value, err error) {
	v.Type = model.TypeUint64
	name, number, isTyped := bytes.Cut(word, []byte{':'})
	if isTyped {
		v.Type = typeNamed(name)
	} else {
		number = word
	}
	var float float64
	var signed int64
	switch {
	case !IsNumber(v):
		return v, fmt.Errorf("%.40q is not a type of number", name)
	case v.Type.IsSigned():
		signed, err = strconv.ParseInt(string(number), 10, 64)
		v.Bits = uint64(signed)
	case !v.Type.IsFloat():
		v.Bits, err = strconv.ParseUint(string(number), 10, 64)
	case bytes.HasPrefix(number, []byte(nanPrefix)):
		v.Bits, err = strconv.ParseUint(string(number[len(nanPrefix):]), 16, 64)
	case v.Type == model.TypeFloat32:
		float, err = strconv.ParseFloat(string(number), 32)
		v.Bits = uint64(math.Float32bits(float32(float)))
	default:
		float, err = strconv.ParseFloat(string(number), 64)
		v.Bits = math.Float64bits(float)
	}
	if err != nil {
		return v, fmt.Errorf("%.40q is not a value", word)
	}
	return v, nil
}

// typeNamed returns a type that is no number if no number has the name.
func typeNamed(name []byte) model.Type {
	t := model.TypeNone
	for t <= model.TypeFloat64 && t.String() != string(name) {
		t++
	}
	return t
}

// parseNumber reads a whole number of so many bits.
func parseNumber(word []byte, bits int) (uint64, error) {
	n, err := strconv.ParseUint(string(word), 10, bits)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a number of %d bits", word, bits)
	}
	return n, nil
}

// AppendRange spells the range of times that a trace declares.
func AppendRange(record []byte, start, length uint64) []byte {
	return fmt.Append(record, rangeWord+" ", start, length)
}
