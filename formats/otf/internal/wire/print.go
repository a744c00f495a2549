package wire

import (
	"math"

	"github.com/tracecvt/tracecvt/model"
)

// Printer spells records, and reports what their fields cannot hold.
type Printer struct {
	Form   form
	Ledger *model.Ledger
}

// Append adds the line of r, which stands for a record of the given kind.
func (p Printer) Append(out []byte, r *Record, kind model.Kind) []byte {
	if r.Code == RecUnknown {
		return append(append(out, r.Texts[0]...), '\n')
	}
	s := r.Syntax()
	out = append(out, s.Keyword[p.Form]...)
	for i := range s.Fields {
		if f := &s.Fields[i]; !f.optional || !r.omits(f) {
			out = p.appendValue(append(out, f.lead[p.Form]...), f, r, kind)
		}
	}
	return append(out, '\n')
}

// omits reports whether an optional field is left out.
func (r *Record) omits(f *Field) bool {
	switch {
	case !f.IsNumber():
		return len(r.Texts[f.Slot]) == 0
	case f.spellings == nil: // without it, the next keyword would touch the record's own
		return r.Numbers[f.Slot] == 0 && r.Numbers[f.Slot+1] == 0
	default:
		return r.Numbers[f.Slot] == 0
	}
}

func (p Printer) appendValue(out []byte, f *Field, r *Record, kind model.Kind) []byte {
	switch f.Typ {
	case AsDigits:
		return append(out, r.Texts[f.Slot]...)
	case AsQuoted:
		return p.appendQuoted(out, r.Texts[f.Slot], kind)
	case AsList:
		for _, member := range r.List {
			out = append(AppendHex(out, uint64(member)), ',')
		}
		return out
	}
	value := r.Numbers[f.Slot]
	if f.Typ != AsNumber64 && value > math.MaxUint32 {
		p.Ledger.Add(model.FieldLost, kind, sizeClamped)
		value = math.MaxUint32
	}
	return AppendHex(out, value)
}

// MaxText keeps a line with two strings below the limit on lines.
const MaxText = 4 << 20

// standIns replace the characters that a string cannot hold, since there are no escapes.
var standIns = [256]byte{'"': '\'', '\n': ' ', 0: ' '}

func (p Printer) appendQuoted(out, text []byte, kind model.Kind) []byte {
	if len(text) > MaxText {
		p.Ledger.Add(model.FieldLost, kind, TextCut)
		text = text[:MaxText]
	}
	out, changed := append(out, '"'), false
	for _, c := range text {
		if standIn := standIns[c]; standIn != 0 {
			c = standIn
			changed = true
		}
		out = append(out, c)
	}
	if changed {
		p.Ledger.Add(model.FieldLost, kind, textChanged)
	}
	return append(out, '"')
}
