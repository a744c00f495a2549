package wire

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// maxTextName leaves a name's line within what a decoder accepts.
const maxTextName = fileio.MaxLine / 2

// textSpeller spells records as lines.
type textSpeller struct {
	lose func(model.Cause)
	// isCopy says that the names come from VTF3, whose writers let quotes stand inside names.
	isCopy     bool
	activities map[int32][]byte // quoted
	times      decimal.Series
}

// NewTextSpeller returns the speller of ASCII, which tells lose what does not fit.
func NewTextSpeller(lose func(model.Cause), isCopy bool) Speller {
	return &textSpeller{lose: lose, isCopy: isCopy, activities: map[int32][]byte{0: []byte(`"` + noActivity + `"`)}}
}

func (s *textSpeller) Fork(lose func(model.Cause)) Speller {
	return &textSpeller{lose: lose, isCopy: s.isCopy, activities: s.activities}
}

func (*textSpeller) Start(out []byte) []byte { return out }

func (s *textSpeller) Record(out []byte, r *Record) []byte {
	if r.Code == CodeActivity {
		s.nameActivity(r.To.Activity, r.Text)
		return out
	}
	if r.isBareMessage() {
		return s.message(out, r)
	}
	start := len(out)
	if r.IsEvent {
		out = s.times.Append(out, r.Time.Whole)
	}
	if r.IsUnread {
		out = append(append(out, ' '), r.Text...)
	} else {
		out = s.fields(out, layouts.of(r.Code).text, r)
	}
	// Every field has a blank in front. A comment that would pass for a header keeps its own.
	if line := out[start+1:]; !r.IsEvent && string(line) != standardHeader && string(line) != fastHeader {
		out = slices.Delete(out, start, start+1)
	}
	return append(out, '\n')
}

func (s *textSpeller) nameActivity(token int32, name []byte) {
	if string(name) == noActivity {
		s.lose(activityRenamed)
		name = []byte(noActivity + "_")
	}
	s.activities[token] = s.quoted(nil, name, false)
}

// cpuFields is the number of fields in an exchange's line up to its CPU.
const cpuFields = 4

func (s *textSpeller) CPUPart(r *Record) []byte {
	return s.fields(nil, layouts.of(CodeExchange).text[:cpuFields], r)
}

func (s *textSpeller) StatePart(r *Record) []byte {
	return append(s.fields(nil, layouts.of(CodeExchange).text[cpuFields:], r), '\n')
}

func (s *textSpeller) Call(out []byte, time uint64, cpuPart, statePart *Snippet) []byte {
	return statePart.appendTo(cpuPart.appendTo(s.times.Append(out, time)))
}

// message is a faster way to the same line as fields gives.
func (s *textSpeller) message(out []byte, r *Record) []byte {
	out = s.times.Append(out, r.Time.Whole)
	if r.Code == CodeSend {
		out = append(out, " SENDMSG"...)
	} else {
		out = append(out, " RECVMSG"...)
	}
	if r.Comm != NoComm {
		out = appendNumber(out, ' ', r.Comm)
	}
	out = appendNumber(out, ' ', r.Tag)
	if r.Code == CodeSend {
		out = append(appendNumber(append(out, " FROM"...), ' ', int64(r.CPU)+1), " TO"...)
	} else {
		out = append(appendNumber(append(out, " BY"...), ' ', int64(r.CPU)+1), " FROM"...)
	}
	out = appendNumber(out, ' ', int64(r.Peer)+1)
	return append(appendNumber(append(out, " LEN"...), ' ', r.Size), '\n')
}

func (s *textSpeller) fields(out []byte, fields []field, r *Record) []byte {
	for len(fields) > 0 {
		if n := absentAt(fields, r); n > 0 {
			fields = fields[n:]
			continue
		}
		if f := &fields[0]; f.form == formKeyword {
			out = append(append(out, ' '), f.word...)
		} else {
			out = s.field(out, f, r)
		}
		fields = fields[1:]
	}
	return out
}

func appendNumber[N int32 | int64](out []byte, separator byte, n N) []byte {
	return decimal.AppendInt(append(out, separator), int64(n))
}

func (s *textSpeller) field(out []byte, f *field, r *Record) []byte {
	switch f.form {
	case formNumber:
		out = appendNumber(out, ' ', *f.number(r))
	case formCPU:
		out = appendNumber(out, ' ', int64(*f.number(r))+1)
	case formSize:
		out = appendNumber(out, ' ', *f.size(r))
	case formZero:
		out = append(out, " 0"...)
	case formDuration:
		out = decimal.AppendUint(append(out, ' '), r.Duration.Whole)
	case formPeriod:
		out = strconv.AppendFloat(append(out, ' '), r.Period, 'e', -1, 64)
	case formKind:
		out = append(append(out, ' '), exchangeWords[r.Kind]...)
	case formDirection:
		out = append(append(out, ' '), directionWords[r.Direction]...)
	case formSource:
		out = appendNumber(appendNumber(out, ' ', r.Source.File), ':', r.Source.Line)
	case formActivity:
		out = append(append(out, ' '), s.activities[r.To.Activity]...)
	case formState:
		st := f.state(r)
		out = append(append(out, ' '), s.activities[st.Activity]...)
		if st.Number != NoNumber {
			out = appendNumber(out, ' ', st.Number)
		}
	case formName:
		out = s.quoted(append(out, ' '), r.Text, true)
	case formComment:
		if len(r.Text) > 0 {
			out = s.oneLine(append(out, ' '), r.Text)
		}
	default:
		out = s.list(out, f, r)
	}
	return out
}

func (s *textSpeller) list(out []byte, f *field, r *Record) []byte {
	for _, name := range r.Names {
		out = s.quoted(append(out, ' '), name, false)
	}
	for i, n := range r.List {
		if f.form == formTriplets && i%3 != 0 {
			out = appendNumber(out, ':', n)
		} else {
			out = appendNumber(out, ' ', n)
		}
	}
	return out
}

// oneLine appends text with blanks for what would end the line, or a string in C.
func (s *textSpeller) oneLine(out, text []byte) []byte {
	start := len(out)
	changed := false
	out = append(out, shorten(text, maxTextName, s.lose)...)
	for i := start; i < len(out); i++ {
		if c := out[i]; c == '\n' || c == 0 || c == '\r' && (!s.isCopy || i == len(out)-1) {
			out[i], changed = ' ', true
		}
	}
	if changed {
		s.lose(lineBreakReplaced)
	}
	return out
}

// quoted appends a name. The format has no escapes, and only the last name of a line can be
// read back with any quotes inside it.
func (s *textSpeller) quoted(out, name []byte, isLast bool) []byte {
	out = append(out, '"')
	start := len(out)
	out = s.oneLine(out, name)
	name = out[start:]
	canStand := s.isCopy && (isLast || closingQuote(name) < 0)
	if !canStand && bytes.IndexByte(name, '"') >= 0 {
		copy(name, bytes.ReplaceAll(name, []byte(`"`), []byte(`'`)))
		s.lose(quoteReplaced)
	}
	return append(out, '"')
}

// closingQuote returns the index of the first quote that ends a word, or -1.
func closingQuote(text []byte) int {
	for i, c := range text {
		if c == '"' && (i+1 == len(text) || isBlank(text[i+1])) {
			return i
		}
	}
	return -1
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
