package dump

import (
	"encoding/hex"
	"math"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// style is the punctuation that sets plain text and JSON Lines apart.
type style struct {
	time, end, values, comma, colon, none string

	record, eventKind, key, quote, word func(string) string
	location, element                   func(name) string
	reference                           func(field string, n name) string
}

var textStyle = style{
	end: "\n", values: " values=", comma: " ", colon: "=", none: "none",
	record:    func(kind string) string { return kind },
	eventKind: func(kind string) string { return " " + kind },
	key:       func(field string) string { return " " + field + "=" },
	quote:     strconv.QuoteToGraphic,
	word:      text.Printable,
	location:  func(n name) string { return " " + n.String() },
	element:   name.String,
	reference: func(field string, n name) string { return " " + field + "=" + n.String() },
}

var jsonStyle = style{
	time: `{"time":`, end: "}\n", values: `,"values":`, comma: ",", colon: ":", none: "null",
	record:    func(kind string) string { return `{"kind":"` + kind + `"` },
	eventKind: func(kind string) string { return `,"kind":"` + kind + `"` },
	key:       func(field string) string { return `,"` + field + `":` },
	quote:     text.JSON,
	word:      text.JSON,
	location:  func(n name) string { return n.json("location") },
	element:   name.jsonText,
	reference: func(field string, n name) string { return n.json(field) },
}

func (n name) String() string {
	switch {
	case n.isNone:
		return "none"
	case n.isString:
		return strconv.QuoteToGraphic(n.text)
	default:
		return strconv.QuoteToGraphic(n.text) + "<" + strconv.FormatUint(n.id, 10) + ">"
	}
}

func (n name) jsonText() string {
	if n.isNone {
		return "null"
	}
	return text.JSON(n.text)
}

func (n name) json(field string) string {
	if n.isNone || n.isString {
		return `,"` + field + `":` + n.jsonText()
	}
	return `,"` + field + `":` + n.jsonText() + `,"` + field + `_id":` + strconv.FormatUint(n.id, 10)
}

func (p *printer) value(v model.Value) {
	switch {
	case v.Type == model.TypeRef:
		p.add(p.element(p.names.of(v)))
	case v.Type == model.TypeNone && v.Bits == 0:
		p.add(p.none)
	case v.Type == model.TypeChar:
		p.add(p.quote(string([]byte{byte(v.Bits)})))
	case v.Type.IsSigned():
		p.Out = decimal.AppendInt(p.Out, int64(v.Bits))
	case !v.Type.IsFloat():
		p.Out = decimal.AppendUint(p.Out, v.Bits)
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0): // JSON has no such numbers
		p.add(p.word(strconv.FormatFloat(v.Float(), 'g', -1, 64)))
	case v.Type == model.TypeFloat32:
		p.Out = strconv.AppendFloat(p.Out, v.Float(), 'g', -1, 32)
	default:
		p.Out = strconv.AppendFloat(p.Out, v.Float(), 'g', -1, 64)
	}
}

func (p *printer) bytes(data []byte) { p.add(p.word("0x" + hex.EncodeToString(data))) }
