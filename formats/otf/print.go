package otf

import (
	"math"

	"github.com/tracecvt/tracecvt/model"
)

// printer spells records, and reports what their fields cannot hold.
type printer struct {
	form   form
	ledger *model.Ledger
}

// append adds the line of r, which stands for a record of the given kind.
func (p printer) append(out []byte, r *record, kind model.Kind) []byte {
	if r.code == recUnknown {
		return append(append(out, r.texts[0]...), '\n')
	}
	s := r.syntax()
	out = append(out, s.keyword[p.form]...)
	for i := range s.fields {
		if f := &s.fields[i]; !f.optional || !r.omits(f) {
			out = p.appendValue(append(out, f.lead[p.form]...), f, r, kind)
		}
	}
	return append(out, '\n')
}

// omits reports whether an optional field is left out.
func (r *record) omits(f *field) bool {
	switch {
	case !f.isNumber():
		return len(r.texts[f.slot]) == 0
	case f.spellings == nil: // without it, the next keyword would touch the record's own
		return r.numbers[f.slot] == 0 && r.numbers[f.slot+1] == 0
	default:
		return r.numbers[f.slot] == 0
	}
}

func (p printer) appendValue(out []byte, f *field, r *record, kind model.Kind) []byte {
	switch f.typ {
	case digits:
		return append(out, r.texts[f.slot]...)
	case quoted:
		return p.appendQuoted(out, r.texts[f.slot], kind)
	case list:
		for _, member := range r.list {
			out = append(appendHex(out, uint64(member)), ',')
		}
		return out
	}
	value := r.numbers[f.slot]
	if f.typ != number64 && value > math.MaxUint32 {
		p.ledger.Lose(kind, "size of 4 GiB or more clamped to the 32 bits that OTF has for it")
		value = math.MaxUint32
	}
	return appendHex(out, value)
}

// maxText keeps a line with two strings below the limit on lines.
const maxText = 4 << 20

// standIns replace the characters that a string cannot hold, since there are no escapes.
var standIns = [256]byte{'"': '\'', '\n': ' ', 0: ' '}

func (p printer) appendQuoted(out, text []byte, kind model.Kind) []byte {
	if len(text) > maxText {
		p.ledger.Lose(kind, "text cut at 4 MiB")
		text = text[:maxText]
	}
	out, changed := append(out, '"'), false
	for _, c := range text {
		if standIn := standIns[c]; standIn != 0 {
			c, changed = standIn, true
		}
		out = append(out, c)
	}
	if changed {
		p.ledger.Lose(kind, "quote or line break replaced: OTF strings cannot hold them")
	}
	return append(out, '"')
}
